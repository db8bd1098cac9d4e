/* Builds and runs your own OpenCL C, from C. <clstats/kernel.hpp> wraps it for C++, and says what each step does.
 *
 * A program links clstats::clstats. An R package links nothing: it has `LinkingTo: clstats` and imports from clstats,
 * so that R has loaded it. Later releases only add to the end of clstats_api, so neither needs compiling again. */
#ifndef CLSTATS_KERNEL_H
#define CLSTATS_KERNEL_H

/* NOLINTBEGIN: this is C. */
#include <stddef.h>

#if !defined(CLSTATS_LINKED) && defined(__has_include)
#if __has_include(<R_ext/Rdynload.h>)
#include <R_ext/Rdynload.h>
#define CLSTATS_THROUGH_R
#endif
#endif

#ifdef __cplusplus
#define CLSTATS_INLINE inline
extern "C" {
#else
#define CLSTATS_INLINE static inline
#endif

typedef struct clstats_kernel clstats_kernel;
typedef struct clstats_array clstats_array;

typedef enum {
  CLSTATS_NUMBER,      /* One number. For a __local pointer, it is the count of items. */
  CLSTATS_READ_ONLY,   /* An array, or a value of a vector type. */
  CLSTATS_WRITABLE,    /* An array that receives what the kernel writes. */
  CLSTATS_DEVICE_ARRAY /* `data` is a clstats_array. */
} clstats_role;

typedef struct {
  clstats_role role;
  char kind;    /* 'i' for signed integers, 'u' for unsigned ones, 'f' for floating point. */
  size_t bytes; /* Of one number. */
  void* data;
  size_t count;
} clstats_argument;

/* A function that fails returns 0 or NULL, and last_error() then has the message, in the same thread. A NULL `device`
 * is the default one, a NULL `name` is the only kernel, and a NULL `group` leaves its size to clstats. */
typedef struct {
  int version;
  const char* (*last_error)(void);
  int (*has_device)(const char* device);

  clstats_kernel* (*create_kernel)(const char* source, const char* name, const char* const* library_paths,
                                   size_t path_count, const char* device);
  const char* (*kernel_warnings)(const clstats_kernel* kernel);
  int (*run_kernel)(const clstats_kernel* kernel, const clstats_argument* arguments, size_t count, const size_t* items,
                    const size_t* group, size_t dimensions);
  void (*destroy_kernel)(clstats_kernel* kernel);

  clstats_array* (*create_array)(const void* values, size_t bytes, const char* device);
  int (*read_array)(const clstats_array* array, void* values);
  void (*destroy_array)(clstats_array* array);
} clstats_api;

const clstats_api* clstats_linked_api(void);

CLSTATS_INLINE const clstats_api* clstats_get_api(void) {
#ifdef CLSTATS_THROUGH_R
  static const clstats_api* api = NULL;
  if (api == NULL) api = ((const clstats_api* (*)(void))(void (*)(void))R_GetCCallable("clstats", "clstats_api"))();
  return api;
#else
  return clstats_linked_api();
#endif
}

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
