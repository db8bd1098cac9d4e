// The C++ interface of the package opencltools, served by clstats. It needs `LinkingTo: clstats, Rcpp`, an import from
// clstats, and nothing on the link line. Failures throw std::runtime_error. Keep these calls on R's own thread.
//
// To build and launch a kernel as well, use <clstats/kernel.hpp>.
#pragma once

#if __has_include(<RcppArmadillo.h>)
#include <RcppArmadillo.h>
#else
#include <Rcpp.h>
#endif

#ifdef USE_OPENCL
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#if __has_include(<OpenCL/cl.h>)
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif
#endif

#include <opencltools/opencltools_capi.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

// NOLINTBEGIN: the names and signatures are opencltools'.
namespace openclPort {
namespace detail {

inline std::string take(const char* text) {
  if (text == nullptr) throw std::runtime_error(opencltools_last_error());
  return std::unique_ptr<const char, void (*)(const char*)>(text, opencltools_free_cstr).get();
}

template <class... Arguments>
Rcpp::RObject call(const char* function, const Arguments&... arguments) {
  try {
    return Rcpp::Rcpp_eval(Rcpp::Language(function, arguments...), Rcpp::Environment::namespace_env("clstats"));
  } catch (const Rcpp::eval_error& error) {
    throw std::runtime_error(error.what());
  }
}

}  // namespace detail

// Loading

inline std::string load_kernel_source(const std::string& relative_path, const std::string& package = "clstats") {
  return detail::take(opencltools_load_kernel_source(relative_path.c_str(), package.c_str()));
}

inline std::string load_kernel_library(const std::string& subdir, const std::string& package = "clstats",
                                       bool verbose = false) {
  return detail::take(opencltools_load_kernel_library(subdir.c_str(), package.c_str(), verbose));
}

inline std::string load_library_for_kernel(const std::string& kernel_relative_path, const std::string& library_subdir,
                                           const std::string& package, const std::string& depends_tag) {
  return detail::take(opencltools_load_library_for_kernel(kernel_relative_path.c_str(), library_subdir.c_str(),
                                                          package.c_str(), depends_tag.c_str()));
}

inline std::string load_library_for_kernel_cross_package(const std::string& kernel_relative_path,
                                                         const std::string& kernel_package,
                                                         const std::string& library_subdir,
                                                         const std::string& library_package,
                                                         const std::string& depends_tag) {
  return detail::take(opencltools_load_library_for_kernel_cross_package(kernel_relative_path.c_str(),
                                                                        kernel_package.c_str(), library_subdir.c_str(),
                                                                        library_package.c_str(), depends_tag.c_str()));
}

inline std::string load_program_preload(const std::string& manifest_relative_path = "program_preload_manifest.tsv",
                                        const std::string& source_package = "clstats", bool verbose = false) {
  return detail::take(
      opencltools_load_program_preload(manifest_relative_path.c_str(), source_package.c_str(), verbose));
}

inline std::string load_kernel_source_wrapper(std::string relative_path, std::string package = "clstats") {
  return load_kernel_source(relative_path, package);
}

inline std::string load_kernel_library_wrapper(std::string subdir, std::string package = "clstats",
                                               bool verbose = false) {
  return load_kernel_library(subdir, package, verbose);
}

inline std::string load_library_for_kernel_cross_package_wrapper(std::string kernel_relative_path,
                                                                 std::string kernel_package, std::string library_subdir,
                                                                 std::string library_package, std::string depends_tag) {
  return load_library_for_kernel_cross_package(kernel_relative_path, kernel_package, library_subdir, library_package,
                                               depends_tag);
}

inline std::string load_program_preload_wrapper(std::string manifest_relative_path = "program_preload_manifest.tsv",
                                                std::string source_package = "clstats", bool verbose = false) {
  return load_program_preload(manifest_relative_path, source_package, verbose);
}

enum class ProgramPreloadKind { file, library };

struct ProgramPreloadEntry {
  int rank;
  ProgramPreloadKind kind;
  std::string rel_path;
};

inline std::vector<ProgramPreloadEntry> read_program_preload_manifest(
    const std::string& manifest_relative_path = "program_preload_manifest.tsv",
    const std::string& source_package = "clstats") {
  const Rcpp::List table(detail::call("read_program_preload_manifest", manifest_relative_path, source_package));
  const auto ranks = Rcpp::as<std::vector<int>>(table["rank"]);
  const auto kinds = Rcpp::as<std::vector<std::string>>(table["kind"]);
  const auto paths = Rcpp::as<std::vector<std::string>>(table["rel_path"]);
  std::vector<ProgramPreloadEntry> entries;
  for (std::size_t i = 0; i < ranks.size(); ++i)
    entries.push_back(
        {ranks[i], kinds[i] == "file" ? ProgramPreloadKind::file : ProgramPreloadKind::library, paths[i]});
  return entries;
}

inline std::string load_program_preload_entries(const std::vector<ProgramPreloadEntry>& entries,
                                                const std::string& source_package, bool verbose = false) {
  std::vector<int> ranks;
  std::vector<std::string> kinds, paths;
  for (const ProgramPreloadEntry& entry : entries) {
    ranks.push_back(entry.rank);
    kinds.push_back(entry.kind == ProgramPreloadKind::file ? "file" : "library");
    paths.push_back(entry.rel_path);
  }
  const Rcpp::List table =
      Rcpp::List::create(Rcpp::Named("rank") = ranks, Rcpp::Named("kind") = kinds, Rcpp::Named("rel_path") = paths);
  return Rcpp::as<std::string>(
      detail::call("load_program_preload", "program_preload_manifest.tsv", source_package, verbose, table));
}

// R's data as plain vectors

/// By columns.
inline std::vector<double> flattenMatrix(const Rcpp::NumericMatrix& matrix) { return {matrix.begin(), matrix.end()}; }
inline std::vector<double> copyVector(const Rcpp::NumericVector& vector) { return {vector.begin(), vector.end()}; }

// Devices

inline bool has_opencl() { return opencltools_has_opencl() != 0; }
inline int get_opencl_core_count() { return opencltools_get_opencl_core_count(); }
inline Rcpp::CharacterVector gpu_names() { return Rcpp::CharacterVector(detail::call("gpu_names")); }
inline int detect_num_gpus_internal() { return static_cast<int>(gpu_names().size()); }

inline bool opencl_ensure_fp64_selection(bool force) { return opencltools_opencl_ensure_fp64_selection(force) != 0; }
inline bool opencl_fp64_available_impl(bool force = false) { return opencltools_opencl_fp64_available(force) != 0; }
inline void opencl_reset_fp64_selection() { opencltools_opencl_reset_fp64_selection(); }

inline Rcpp::List opencl_device_info_rcpp(bool force = false, bool details = false) {
  return Rcpp::List(detail::call("opencl_device_info", force, details));
}

struct OpenCLFp64DeviceCache {
  bool valid = false, extension_cl_khr_fp64 = false, probe_fp64_ok = false;
  int platform_index = -1, device_index = -1;
  std::string reason, platform_vendor, platform_name, device_vendor, device_name, device_version, driver_version,
      device_type_label, selection_policy, probe_failure_log;
  void* platform = nullptr;
  void* device = nullptr;
};

inline const OpenCLFp64DeviceCache& opencl_fp64_selection() {
  static OpenCLFp64DeviceCache cache;
  const Rcpp::List info = opencl_device_info_rcpp();
  const auto number = [&](const char* name) { return Rcpp::as<int>(info[name]); };
  const auto text = [&](const char* name) { return Rcpp::as<std::string>(info[name]); };
  cache = {number("ok") != 0,
           number("extension_cl_khr_fp64") != 0,
           number("probe_fp64_ok") != 0,
           number("platform_index"),
           number("device_index"),
           text("reason"),
           text("platform_vendor"),
           text("platform_name"),
           text("device_vendor"),
           text("device_name"),
           text("device_version"),
           text("driver_version"),
           text("device_type"),
           text("selection_policy"),
           text("probe_failure_log")};
  if (cache.valid && !opencltools_selected_handles(&cache.platform, &cache.device))
    throw std::runtime_error(opencltools_last_error());
  return cache;
}

#ifdef USE_OPENCL

struct OpenCLConfig {
  bool have_expm1, have_log1p;
  std::string buildOptions;
};

inline OpenCLConfig configureOpenCL(cl_context context, cl_device_id device) {
  const std::string options = detail::take(opencltools_probe_build_options(context, device));
  return {options.find("HAVE_EXPM1=1") != std::string::npos, options.find("HAVE_LOG1P=1") != std::string::npos,
          options};
}

namespace detail {

template <class Query, class Handle>
std::string read_info(Query query, Handle handle, cl_uint name) {
  std::size_t size = 0;
  if (query(handle, name, 0, nullptr, &size) != CL_SUCCESS) return "unknown";
  std::vector<char> text(size + 1);
  return query(handle, name, size, text.data(), nullptr) == CL_SUCCESS ? text.data() : "unknown";
}

}  // namespace detail

inline std::string opencl_read_platform_info_str(cl_platform_id platform, cl_platform_info param) {
  return detail::read_info(clGetPlatformInfo, platform, param);
}

inline std::string opencl_read_device_info_str(cl_device_id device, cl_device_info param) {
  return detail::read_info(clGetDeviceInfo, device, param);
}

#endif

}  // namespace openclPort
// NOLINTEND
