#ifdef __APPLE__

#include <mach-o/dyld.h>
#include <sys/sysctl.h>

#include <algorithm>
#include <array>

#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

std::string system_fact(const char* name) {
  std::array<char, 256> text{};
  std::size_t size = text.size() - 1;
  sysctlbyname(name, text.data(), &size, nullptr, 0);
  return text.data();
}

}  // namespace

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> files;
  for (std::uint32_t i = 1; i < _dyld_image_count(); ++i) files.emplace_back(_dyld_get_image_name(i));  // 0 is us.
  return files;
}

std::vector<std::filesystem::path> find_libraries(const std::string& name) {
  std::error_code ignored;
  if (std::filesystem::exists(name, ignored)) return {name};
  return {};
}

OpenClPlaces opencl_places() {
#ifdef __aarch64__
  const std::string homebrew = "/opt/homebrew";
  const char* const clblast = "/opt/homebrew/lib/libclblast.1.dylib";
#else
  const std::string homebrew = "/usr/local";
  const char* const clblast = "/usr/local/lib/libclblast.1.dylib";
#endif
  // Homebrew's CLBlast calls the framework, which has the GPUs. Conda's calls a loader that knows nothing of them.
  OpenClPlaces places{.loaders = {"/System/Library/Frameworks/OpenCL.framework/OpenCL"},
                      .folders = {},
                      .unregistered_drivers = {},
                      .list_separator = ':',
                      .clblast = {clblast},
                      .loader_is_framework = true};
  for (const std::filesystem::path prefix : {homebrew, variable("HOMEBREW_PREFIX"), variable("CONDA_PREFIX")}) {
    const std::filesystem::path folder = prefix / "etc/OpenCL/vendors";
    if (!prefix.empty() && std::ranges::count(places.folders, folder) == 0) places.folders.push_back(folder);
  }
  return places;
}

Host describe_host(const std::filesystem::path& /*root*/) {
  Host host;
  host.environment = "macos";
  host.system = "macOS " + system_fact("kern.osproductversion");
  if (const std::string chip = system_fact("machdep.cpu.brand_string"); chip.starts_with("Apple"))
    host.gpus.push_back({"apple", chip});
  return host;
}

}  // namespace clstats::runtime

#endif
