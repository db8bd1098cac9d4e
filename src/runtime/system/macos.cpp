// Apple's framework is its own and only driver.
#ifdef __APPLE__

#include <mach-o/dyld.h>
#include <sys/sysctl.h>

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

OpenClPlaces opencl_places() { return {{"/System/Library/Frameworks/OpenCL.framework/OpenCL"}, {}, {}, ':'}; }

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
