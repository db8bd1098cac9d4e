#include "link/known_failures.hpp"

#include <algorithm>
#include <clstats/error.hpp>
#include <set>

#include "link/json.hpp"

namespace clstats::link {
namespace {

Json read_entries(const Path& file) {
  const Json list = Json::parse(read_text(file), file.string());
  if (const std::string& version = list["schema_version"].text; version != "1" && version != "1.0")
    throw Error(file.string() + " has the schema_version \"" + version + "\", and this release reads only 1.");
  return list["entries"];
}

/// R's JSON writers give an array of one string as the string.
Strings strings_of(const Json& value) {
  Strings strings;
  for (const Json& item : value.items) strings.push_back(item.text);
  if (!value.text.empty() && value.text != "null") strings.push_back(value.text);
  return strings;
}

bool applies(const Json& entry, const Strings& launchers, const Strings& stems) {
  for (const std::string& kernel : strings_of(entry["entry_kernels_package_relative"]))
    for (const std::string& launcher : launchers)
      if (Path(kernel).filename() == Path(launcher).filename()) return true;
  const Strings failing = strings_of(entry["nmath_stems"]);
  return std::find_first_of(failing.begin(), failing.end(), stems.begin(), stems.end()) != failing.end();
}

}  // namespace

std::vector<Path> known_failure_files(const Folder& folder) {
  constexpr std::string_view kName = "opencl_known_failures.json";
  if (folder.path().empty()) return {};
  std::vector<Path> files = {folder.path() / kName};
  if (const Path root = folder.package_root(); !root.empty()) files.push_back(root.parent_path() / "extdata" / kName);
  std::erase_if(files, [](const Path& file) { return !std::filesystem::exists(file); });
  return files;
}

Strings check_known_failures(std::span<const Path> files, const Strings& launchers, const Strings& stems) {
  Strings warnings;
  std::set<std::string> wrappers, causes;
  for (const Path& file : std::set<Path>(files.begin(), files.end())) {
    try {
      const Json entries = read_entries(file);
      for (const Json& entry : entries.items) {
        if (!applies(entry, launchers, stems)) continue;
        for (const std::string& wrapper : strings_of(entry["r_wrappers"])) wrappers.insert(wrapper);
        causes.insert(entry["id"].text + ": " + entry["typical_symptom"].text + " " + entry["cause_summary"].text);
      }
    } catch (const Error& error) {
      warnings.push_back(std::string(error.what()) + " Its known failures were not checked.");
    }
  }
  if (causes.empty()) return warnings;
  const std::string affected =
      wrappers.empty() ? "" : ", which affect " + join(Strings(wrappers.begin(), wrappers.end()));
  warnings.push_back("This code has known failures" + affected + ".\n" +
                     join(Strings(causes.begin(), causes.end()), "\n"));
  return warnings;
}

}  // namespace clstats::link
