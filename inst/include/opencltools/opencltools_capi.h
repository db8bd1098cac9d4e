/* The C interface of the package opencltools, served by clstats. Use `LinkingTo: clstats`, and import from clstats so
 * that R has loaded it. There is nothing to link. These functions call R, so keep them on R's own thread.
 *
 * A function that gives text gives NULL when it fails, and opencltools_last_error() then says why. Release any other
 * text with opencltools_free_cstr(). */
#ifndef CLSTATS_OPENCLTOOLS_CAPI_H
#define CLSTATS_OPENCLTOOLS_CAPI_H

/* NOLINTBEGIN: this is C. */
#include <R_ext/Rdynload.h>
#include <stddef.h>

/* Defines opencltools_<name>, which looks up its namesake in clstats once. `give` is `return`, or nothing. */
#define OPENCLTOOLS_FORWARD(give, result, name, parameters, arguments)                                           \
  static inline result opencltools_##name parameters {                                                           \
    static result(*target) parameters = NULL;                                                                    \
    if (!target) target = (result(*) parameters)(void (*)(void))R_GetCCallable("clstats", "opencltools_" #name); \
    give target arguments;                                                                                       \
  }

/* clang-format off */
OPENCLTOOLS_FORWARD(return, int, api_version, (void), ())
OPENCLTOOLS_FORWARD(return, const char*, last_error, (void), ())
OPENCLTOOLS_FORWARD(, void, free_cstr, (const char* text), (text))

OPENCLTOOLS_FORWARD(return, int, has_opencl, (void), ())
OPENCLTOOLS_FORWARD(return, int, get_opencl_core_count, (void), ())
OPENCLTOOLS_FORWARD(return, int, opencl_ensure_fp64_selection, (int force), (force))
OPENCLTOOLS_FORWARD(return, int, opencl_fp64_available, (int force), (force))
OPENCLTOOLS_FORWARD(, void, opencl_reset_fp64_selection, (void), ())
/* The cl_platform_id and cl_device_id of the selected device. Gives 0 if there is none. */
OPENCLTOOLS_FORWARD(return, int, selected_handles, (void** platform, void** device), (platform, device))
/* "-DHAVE_EXPM1=1 -DHAVE_LOG1P=1" or its like, from trial builds for a cl_context and a cl_device_id. */
OPENCLTOOLS_FORWARD(return, const char*, probe_build_options, (void* context, void* device), (context, device))

OPENCLTOOLS_FORWARD(return, const char*, load_kernel_source,
  (const char* relative_path, const char* package),
  (relative_path, package))
OPENCLTOOLS_FORWARD(return, const char*, load_kernel_library,
  (const char* subdir, const char* package, int verbose),
  (subdir, package, verbose))
OPENCLTOOLS_FORWARD(return, const char*, load_library_for_kernel,
  (const char* kernel_relative_path, const char* library_subdir, const char* package, const char* depends_tag),
  (kernel_relative_path, library_subdir, package, depends_tag))
OPENCLTOOLS_FORWARD(return, const char*, load_library_for_kernel_cross_package,
  (const char* kernel_relative_path, const char* kernel_package, const char* library_subdir,
   const char* library_package, const char* depends_tag),
  (kernel_relative_path, kernel_package, library_subdir, library_package, depends_tag))
OPENCLTOOLS_FORWARD(return, const char*, load_program_preload,
  (const char* manifest_relative_path, const char* source_package, int verbose),
  (manifest_relative_path, source_package, verbose))
/* clang-format on */

#undef OPENCLTOOLS_FORWARD
/* NOLINTEND */

#endif
