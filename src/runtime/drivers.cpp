#include "runtime/drivers.hpp"

#include <algorithm>
#include <fstream>

#include "runtime/loader.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

namespace fs = std::filesystem;

/// The user's choice: a folder or, as ocl-icd allows, one .icd file or one library.
std::string chosen_vendors() {
  const std::string chosen = variable("OCL_ICD_VENDORS");
  return chosen.empty() ? variable("OPENCL_VENDOR_PATH") : chosen;
}

Driver driver_for(std::string file, std::string library) {
  Driver driver;
  driver.file = std::move(file);
  driver.library = std::move(library);
  if (const auto files = find_libraries(driver.library); !driver.library.empty() && !files.empty())
    driver.path = files.front().string();
  return driver;
}

Driver read_icd(const fs::path& file) {
  constexpr std::string_view kSpace = " \t\r\n", kByteOrderMark = "\xEF\xBB\xBF";
  const std::string text = read_file(file);
  std::string name = text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0, 4096);
  name.erase(0, name.find_first_not_of(kSpace));
  name = name.substr(0, name.find('\n'));
  name.erase(name.find_last_not_of(kSpace) + 1);
  const bool is_text = std::ranges::none_of(name, [](unsigned char c) { return c < ' '; });

  Driver driver = driver_for(file.string(), is_text ? name : "");
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored) || !std::ifstream(file))
    driver.problems.push_back({Problem::Kind::NoLibrary, "it cannot be read"});
  else if (driver.library.empty())
    driver.problems.push_back({Problem::Kind::NoLibrary,
                               is_text ? "it is empty, and names no library" : "it is not text, and names no library"});
  else if (text.find('\r') != std::string::npos)
    driver.problems.push_back(
        {Problem::Kind::StrayBytes, "it has a Windows line ending (CRLF), for which loaders skip it"});
  else if (text != name && text != name + "\n")
    driver.problems.push_back(
        {Problem::Kind::StrayBytes, "it has more than the library's name, for which loaders may skip it"});
  return driver;
}

std::vector<Driver> listed_drivers(const fs::path& loader) {
  std::vector<Driver> drivers;
  for (const fs::path& folder : vendor_folders(loader))
    for (const fs::path& file : files_in(folder))
      if (file.extension() == ".icd") drivers.push_back(read_icd(file));

  std::error_code ignored;
  const fs::path chosen = chosen_vendors();
  if (chosen.empty()) {
    for (const auto& [key, library] : drivers_in_registry()) drivers.push_back(driver_for(key, library));
  } else if (!fs::is_directory(chosen, ignored)) {
    const fs::path in_system_folder = fs::path("/etc/OpenCL/vendors") / chosen;
    drivers.push_back(chosen.extension() != ".icd"
                          ? driver_for("OCL_ICD_VENDORS", chosen.string())
                          : read_icd(fs::exists(in_system_folder, ignored) ? in_system_folder : chosen));
  }
  for (const std::string& library : split_list(variable("OCL_ICD_FILENAMES"), opencl_places().list_separator))
    drivers.push_back(driver_for("OCL_ICD_FILENAMES", library));
  return drivers;
}

bool have_same_library(const Driver& a, const Driver& b) {
  std::error_code ignored;
  return !a.library.empty() && (a.library == b.library || fs::equivalent(a.path, b.path, ignored));
}

void mark_duplicates(std::vector<Driver>& drivers) {
  for (auto driver = drivers.begin(); driver != drivers.end(); ++driver) {
    const auto first =
        std::find_if(drivers.begin(), driver, [&](const Driver& d) { return have_same_library(d, *driver); });
    if (first != driver)
      driver->problems.push_back(
          {Problem::Kind::Duplicate, "it is a duplicate of " + first->file + ", which names the same library"});
  }
}

/// Containers are given NVIDIA's library without its .icd file. A user who has chosen the drivers is only told of it.
void add_unregistered(std::vector<Driver>& drivers) {
  for (const char* library : opencl_places().unregistered_drivers) {
    Driver found = driver_for("", library);
    if (found.path.empty()) continue;
    if (std::ranges::any_of(drivers, [&](const Driver& driver) { return have_same_library(driver, found); })) return;
    found.file = found.path;
    found.problems.push_back(
        chosen_vendors().empty()
            ? Problem{Problem::Kind::Unregistered, "it has no .icd file, so loaders do not find it"}
            : Problem{Problem::Kind::NotListed, "it has no .icd file among the chosen drivers, " + chosen_vendors()});
    return drivers.push_back(found);
  }
}

}  // namespace

void Driver::forget_probe() {
  evidence = Evidence::None;
  platforms.clear();
  devices.clear();
}

bool Driver::is_left_out() const { return std::ranges::any_of(problems, &Problem::leaves_out); }

bool Driver::is_admitted() const {
  const auto works = [](const DeviceInfo& device) { return device.fault.empty(); };
  return !is_left_out() && (evidence == Evidence::None || std::ranges::any_of(devices, works));
}

std::vector<fs::path> vendor_folders(const fs::path& loader) {
  std::vector<fs::path> folders{chosen_vendors()};
  if (folders.front().empty()) {
    folders = opencl_places().folders;
    // A loader from conda, or one built by hand, reads its own prefix.
    const fs::path prefix = loader.lexically_normal().parent_path().parent_path();
    if (!folders.empty() && prefix.has_relative_path()) folders.push_back(prefix / "etc/OpenCL/vendors");
  }
  std::error_code ignored;
  std::erase_if(folders, [&](const fs::path& folder) { return !fs::is_directory(folder, ignored); });
  return folders;
}

std::vector<Driver> installed_drivers(const Loader& loader) {
  std::vector<Driver> drivers;
  if (!loader.is_driver) {
    drivers = listed_drivers(loader.path);
    mark_duplicates(drivers);
    add_unregistered(drivers);
  }
  const bool has_others = drivers.empty() || opencl_places().loader_is_framework;
  if (loader.is_driver || (has_others && !loader.path.empty() && chosen_vendors().empty()))
    drivers.emplace_back(driver_for(loader.path, loader.path)).is_loader = true;
  return drivers;
}

fs::path blocked_pocl_cache(const std::vector<Driver>& drivers) {
  const auto is_pocl = [](const Driver& driver) { return driver.library.find("pocl") != std::string::npos; };
  fs::path folder = variable("POCL_CACHE_DIR");
  if (folder.empty() && !user_cache_folder().empty()) folder = user_cache_folder() / "pocl" / "kcache";
  return std::ranges::any_of(drivers, is_pocl) && !is_writable(folder) ? folder : "";
}

}  // namespace clstats::runtime
