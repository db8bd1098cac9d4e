// What the test drivers share. Each is built once, and copied to lib<variant>.so to choose what it does.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  cl_icd_dispatch* table;
} Object;

static char variant[64];
static cl_icd_dispatch real;

static cl_int platform_ids(cl_uint room, cl_platform_id* out, cl_uint* count);

static bool has(const char* name) { return strcmp(variant, name) == 0; }

__attribute__((constructor(101))) static void read_variant(void) {
  Dl_info self;
  dladdr(variant, &self);
  sscanf(strrchr(self.dli_fname, '/'), "/lib%63[^.]", variant);
}

static cl_int answer(const void* value, size_t size, size_t room, void* out, size_t* size_out) {
  if (out && room < size) return CL_INVALID_VALUE;
  if (out) memcpy(out, value, size);
  if (size_out) *size_out = size;
  return CL_SUCCESS;
}

#define TEXT(text) answer(text, strlen(text) + 1, room, out, size)
#define NUMBER(type, value) answer(&(type){value}, sizeof(type), room, out, size)

// The platform of the driver that REAL_DRIVER names, with its table changed by `patch`. `real` keeps the old entries.
static cl_platform_id real_platform(void (*patch)(cl_icd_dispatch*)) {
  static cl_platform_id id;
  if (id) return id;
  void* (*extension)(const char*) = dlsym(dlopen(getenv("REAL_DRIVER"), RTLD_LAZY), "clGetExtensionFunctionAddress");
  ((clIcdGetPlatformIDsKHR_fn)extension("clIcdGetPlatformIDsKHR"))(1, &id, NULL);
  cl_icd_dispatch* table = ((Object*)id)->table;
  memcpy(&real, table, offsetof(cl_icd_dispatch, clCreateSubDevices));
  const size_t into_page = (size_t)table % getpagesize();
  mprotect((char*)table - into_page, into_page + sizeof *table, PROT_READ | PROT_WRITE);
  patch(table);
  return id;
}

static cl_int any_platform_info(cl_platform_id self, cl_platform_info name, size_t room, void* out, size_t* size) {
  return ((Object*)self)->table->clGetPlatformInfo(self, name, room, out, size);
}

void* clGetExtensionFunctionAddress(const char* name) {
  if (strcmp(name, "clGetPlatformInfo") == 0) return any_platform_info;
  return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 && !has("not_icd") ? platform_ids : NULL;
}
