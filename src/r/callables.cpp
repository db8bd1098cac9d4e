// What packages with `LinkingTo: clstats` find through R_GetCCallable(): the runner of <clstats/kernel.h>, and the
// functions of <opencltools/opencltools_capi.h>, which R/callables.R carries out.
#include <cpp11/function.hpp>
#include <cstdlib>
#include <cstring>

#include "kernel/c_interface.hpp"
#include "r/link_values.hpp"
#include "runtime/device.hpp"
#include "runtime/discovery.hpp"

namespace clstats::r {
namespace {

/// Runs an entry of `c_functions`, and throws its error.
link::Strings call_in_r(const char* name, std::initializer_list<const char*> arguments = {}) {
  link::Strings strings;
  for (const char* argument : arguments) {
    if (argument == nullptr) throw Error(std::string(name) + "() was given a null pointer.");
    strings.emplace_back(argument);
  }
  const cpp11::sexp result = cpp11::package("clstats")["call_from_c"](name, strings);
  if (Rf_inherits(result, "clstats_c_error")) throw Error(string_from(result));
  return strings_from(result);
}

/// For the caller to free. Null after a failure.
template <class Make>
const char* owned_text(Make make) {
  const char* text = nullptr;
  kernel::attempt([&] { text = strdup(make().c_str()); });
  return text;
}

const char* text_from_r(const char* name, std::initializer_list<const char*> arguments) {
  return owned_text([&] { return call_in_r(name, arguments).at(0); });
}

int number_from_r(const char* name, std::initializer_list<const char*> arguments = {}) {
  int number = 0;
  kernel::attempt([&] { number = std::stoi(call_in_r(name, arguments).at(0)); });
  return number;
}

const char* spell_flag(int flag) { return flag != 0 ? "TRUE" : "FALSE"; }

int has_fp64_device(int force) { return number_from_r("opencl_fp64_available", {spell_flag(force)}); }

int selected_handles(void** platform, void** device) {
  return kernel::attempt([&] {
    const int row = std::stoi(call_in_r("selected_row").at(0));
    if (row == 0) throw Error(runtime::why_no_device());
    const runtime::Handles handles = runtime::open_device(row - 1).handles();
    *platform = handles.platform;
    *device = handles.device;
  });
}

const char* probe_build_options(void* context, void* device) {
  return owned_text([&] {
    if (context == nullptr || device == nullptr) throw Error("configureOpenCL() needs a context and a device.");
    return runtime::probed_options(static_cast<runtime::cl::Context>(context),
                                   static_cast<runtime::cl::Device>(device));
  });
}

/// Takes a function, or a lambda that captures nothing.
template <class Function>
void offer(const char* name, Function function) {
  R_RegisterCCallable("clstats", name, reinterpret_cast<DL_FUNC>(reinterpret_cast<void (*)()>(+function)));
}

bool offer_all() noexcept {
  using Text = const char*;
  kernel::defaults() = {[] { return call_in_r("device_request").at(0); },
                        [] {
                          const link::Strings trees = call_in_r("package_trees");
                          return std::vector<link::Path>(trees.begin(), trees.end());
                        }};
  offer("clstats_api", clstats_linked_api);

  offer("opencltools_api_version", [] { return 1; });
  offer("opencltools_last_error", clstats_linked_api()->last_error);
  offer("opencltools_free_cstr", [](Text text) { std::free(const_cast<char*>(text)); });
  offer("opencltools_has_opencl", [] { return number_from_r("has_opencl"); });
  offer("opencltools_get_opencl_core_count", [] { return number_from_r("get_opencl_core_count"); });
  offer("opencltools_opencl_ensure_fp64_selection", has_fp64_device);
  offer("opencltools_opencl_fp64_available", has_fp64_device);
  offer("opencltools_opencl_reset_fp64_selection", [] { kernel::attempt([] { call_in_r("reset_selection"); }); });
  offer("opencltools_selected_handles", selected_handles);
  offer("opencltools_probe_build_options", probe_build_options);
  offer("opencltools_load_kernel_source", [](Text path, Text package) {
    return text_from_r("load_kernel_source", {path, package});
  });
  offer("opencltools_load_kernel_library", [](Text subdir, Text package, int verbose) {
    return text_from_r("load_kernel_library", {subdir, package, spell_flag(verbose)});
  });
  offer("opencltools_load_library_for_kernel", [](Text kernel, Text subdir, Text package, Text tag) {
    return text_from_r("load_library_for_kernel", {kernel, subdir, package, tag});
  });
  offer("opencltools_load_library_for_kernel_cross_package", [](Text kernel, Text kernel_package, Text subdir,
                                                                Text library_package, Text tag) {
    return text_from_r("load_library_for_kernel_cross_package", {kernel, kernel_package, subdir, library_package, tag});
  });
  offer("opencltools_load_program_preload", [](Text manifest, Text package, int verbose) {
    return text_from_r("load_program_preload", {manifest, package, spell_flag(verbose)});
  });
  return true;
}

[[maybe_unused]] const bool kAreOffered = offer_all();

}  // namespace
}  // namespace clstats::r
