#include "runtime/loader.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "runtime/dispatch.hpp"
#include "runtime/scratch.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

/// Asking the loader itself would start every driver.
std::string level_of(void* library) {
  constexpr std::array<std::pair<const char*, const char*>, 6> kNewIn{{{"3.0", "clCreateBufferWithProperties"},
                                                                       {"2.2", "clSetProgramSpecializationConstant"},
                                                                       {"2.1", "clCloneKernel"},
                                                                       {"2.0", "clSVMAlloc"},
                                                                       {"1.2", "clRetainDevice"},
                                                                       {"1.1", "clCreateSubBuffer"}}};
  for (const auto& [level, function] : kNewIn)
    if (find_own_symbol(library, function)) return level;
  return "1.0";
}

Loader open_loader() {
  const OpenClPlaces places = opencl_places();
  Loader found;
  for (const char* name : places.loaders) {
    void* library = open_library(name);
    if (!library) {
      const std::string error = library_error();
      if (!find_libraries(name).empty()) found.rejected.push_back(name + (" cannot be loaded (" + error + ")"));
      continue;
    }
    std::vector<std::string> lacking;
    found.api = exported_functions(library, lacking);
    const std::string path = library_holding(reinterpret_cast<void*>(found.api.GetPlatformIDs));
    if (lacking.empty()) {
      found.path = path;
      found.is_preloaded = find_symbol(library, "clGetPlatformIDs") != find_own_symbol(library, "clGetPlatformIDs");
      found.is_driver = library_holding(find_symbol(library, "clIcdGetPlatformIDsKHR")) == path;
      found.level = level_of(library);
      return found;
    }
    found.rejected.push_back(
        (path.empty() ? name : path) + " lacks " + lacking.front() +
        (lacking.size() > 1 ? " and " + std::to_string(lacking.size() - 1) + " other functions" : ""));
  }
  found.fault = found.rejected.empty()
                    ? "the OpenCL loader (" + std::string(places.loaders.front()) + ") is not installed"
                    : "the OpenCL loader " + found.rejected.front();
  return found;
}

/// Whether the loader, left to itself, would load just these drivers. `strings` is its file.
bool finds_exactly(const std::vector<Driver>& drivers, const std::string& strings) {
  const auto folders = vendor_folders(loader().path);
  const auto is_plain = [](const Driver& driver) {
    return driver.is_admitted() && driver.problems.empty() && driver.file != "OCL_ICD_FILENAMES";
  };
  if (!std::ranges::all_of(drivers, is_plain) || folders.size() > 1) return false;
  if (folders.empty()) return true;
  const bool is_chosen = folders.front() == variable("OCL_ICD_VENDORS");
  return strings.find('\0' + (is_chosen ? "OCL_ICD_VENDORS" : folders.front().string())) != std::string::npos;
}

const std::string& name_to_load(const Driver& driver) {
  return driver.evidence == Driver::Evidence::None || driver.path.empty() ? driver.library : driver.path;
}

bool write_icd_files(const std::vector<Driver>& drivers, const std::filesystem::path& folder) {
  int count = 0;
  return !folder.empty() && std::ranges::all_of(drivers, [&](const Driver& driver) {
    if (!driver.is_admitted()) return true;
    std::ofstream file(folder / (std::to_string(++count) + ".icd"), std::ios::binary);
    return static_cast<bool>(file << name_to_load(driver) << '\n' << std::flush);
  });
}

std::vector<cl::Platform> start_through_loader() {
  cl::use(loader().api);
  return cl::enumerate<cl::Platform>(cl::api().GetPlatformIDs);
}

std::vector<cl::Platform> start_directly(const std::vector<Driver>& drivers) {
  std::vector<cl::Platform> platforms;
  for (const Driver& driver : drivers) {
    void* library = driver.is_admitted() && !driver.is_loader ? open_library(name_to_load(driver).c_str()) : nullptr;
    if (const auto list = library ? platform_lister_of(library) : nullptr)
      for (cl::Platform platform : cl::enumerate<cl::Platform>(list)) platforms.push_back(platform);
  }
  if (drivers.empty() || !drivers.back().is_loader || !drivers.back().is_admitted()) {
    cl::use(dispatching_functions());
    return platforms;
  }
  cl::use(functions_beside(loader().api, platforms));
  for (cl::Platform platform : cl::enumerate<cl::Platform>(loader().api.GetPlatformIDs)) platforms.push_back(platform);
  return platforms;
}

}  // namespace

const Loader& loader() {
  static const auto* const instance = new Loader(open_loader());
  return *instance;
}

std::vector<cl::Platform> start_drivers(const std::vector<Driver>& drivers) {
  // The user has chosen none, which the loaders of Windows and macOS would not heed.
  if (drivers.empty()) return start_directly(drivers);
  if (drivers.front().is_loader)
    return drivers.front().is_admitted() ? start_through_loader() : std::vector<cl::Platform>();
  if (opencl_places().loader_is_framework) return start_directly(drivers);
  // Loaders do not say which folder or variables they read, but their files hold the names.
  const std::string strings = read_file(loader().path);
  if (finds_exactly(drivers, strings)) return start_through_loader();

  // The loader reads these once, so other libraries in this process are spared the faulty drivers too.
  const ScratchFolder folder;
  if ((loader().is_preloaded || strings.find("OCL_ICD_VENDORS") != std::string::npos) &&
      write_icd_files(drivers, folder.path())) {
    const ScopedVariable vendors("OCL_ICD_VENDORS", (folder.path() / "").string());  // Some need the last slash.
    const ScopedVariable extra_drivers("OCL_ICD_FILENAMES", "");
    return start_through_loader();
  }
  // The loader cannot be steered, as on Windows or with no temporary folder.
  return start_directly(drivers);
}

}  // namespace clstats::runtime
