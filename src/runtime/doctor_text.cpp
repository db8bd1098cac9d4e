// A diagnosis, for people.
#include <algorithm>
#include <iomanip>
#include <sstream>

#include "runtime/choice.hpp"
#include "runtime/doctor.hpp"

namespace clstats::runtime {
namespace {

std::string in_binary_units(std::size_t bytes) {
  if (bytes >= std::size_t{10} << 30) return std::to_string(bytes >> 30) + " GiB";
  return bytes >= 10 << 20 ? std::to_string(bytes >> 20) + " MiB" : std::to_string(bytes >> 10) + " KiB";
}

std::string status_of(const DeviceInfo& device) {
  return device.usable ? "usable" : device.fault.empty() ? "floats only" : "unusable: " + device.fault;
}

std::vector<std::string> profile_of(const DeviceInfo& device) {
  const auto feature = [](bool has, const std::string& name) { return (has ? "" : "no ") + name; };
  return {device.name + " (" + name_of(device.type) + "): " + status_of(device),
          "  " + device.platform + ", driver " + device.driver + ", " + device.version,
          "  " + feature(device.fp64, "fp64") + ", " + feature(device.fp16, "fp16") + ", " +
              feature(device.sub_groups, "sub-groups") + ", " + std::to_string(device.compute_units) +
              " compute units, work-groups up to " + std::to_string(device.max_group_size),
          "  " + in_binary_units(device.global_memory) + " of memory, " + in_binary_units(device.max_allocation) +
              " in one buffer, " + in_binary_units(device.local_memory) + " local"};
}

/// `describe` gives one line or several for each item.
template <class Item, class Describe>
void write_section(std::ostream& out, const char* title, const std::vector<Item>& items, Describe describe) {
  std::vector<std::string> lines;
  for (const Item& item : items)
    for (const std::string& line : std::vector<std::string>{describe(item)}) lines.push_back(line);
  if (lines.empty()) lines = {"none"};
  for (const std::string& line : lines) out << std::left << std::setw(13) << std::exchange(title, "") << line << '\n';
}

}  // namespace

std::string to_text(const Diagnosis& diagnosis) {
  std::ostringstream out;
  const auto write_line = [&](const char* title, const std::string& text) {
    write_section(out, title, std::vector{text}, std::identity());
  };
  write_line("Environment", diagnosis.environment + (diagnosis.container ? ", in a container" : "") +
                                (diagnosis.system.empty() ? "" : ": " + diagnosis.system));
  write_section(out, "GPUs", diagnosis.gpus, [](const Gpu& gpu) { return gpu.name + " (" + gpu.vendor + ")"; });
  write_section(out, "CUDA, ROCm", diagnosis.runtimes,
                [](const ComputeRuntime& runtime) { return runtime.name + ": " + runtime.path; });
  write_line("Loader",
             diagnosis.loader.fault.empty() ? diagnosis.loader.path + ", OpenCL " + diagnosis.loader.level : "none");
  write_line("Headers",
             diagnosis.opencl_headers.empty() ? "none found, and clstats needs none" : diagnosis.opencl_headers);
  write_section(out, "ICD folders", diagnosis.vendor_folders, std::identity());
  write_section(out, "Drivers", diagnosis.drivers, [](const DriverReport& driver) {
    const std::string& library = driver.path.empty() ? driver.library : driver.path;
    return driver.file + (library.empty() || library == driver.file ? "" : " (" + library + ")") + ": " +
           driver.verdict;
  });
  write_section(out, "Devices", diagnosis.devices, profile_of);
  write_line("Cache", diagnosis.cache.empty() ? "none" : diagnosis.cache);
  write_line("Chosen", (diagnosis.chosen.empty() ? "none" : diagnosis.chosen) + ": " + diagnosis.reason);
  write_section(out, "Faults", diagnosis.findings, [](const Finding& finding) {
    return std::vector<std::string>{finding.subject + ": " + finding.fault + ".", "  Remedy: " + finding.remedy};
  });
  return out.str();
}

std::string to_text(const std::vector<DeviceInfo>& devices, std::string_view request) {
  const auto chosen = best_match(devices, request);
  std::vector<std::vector<std::string>> rows{{" ", "name", "type", "fp64", "units", "memory", "platform", "status"}};
  for (const DeviceInfo& device : devices)
    rows.push_back({chosen == rows.size() - 1 ? "*" : " ", device.name, name_of(device.type),
                    device.fp64 ? "yes" : "no", std::to_string(device.compute_units),
                    in_binary_units(device.global_memory), device.platform, status_of(device)});
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      const auto width_in = [&](const auto& any) { return any[column].size(); };
      text += row[column] + std::string(width_in(std::ranges::max(rows, {}, width_in)) + 2 - row[column].size(), ' ');
    }
    text += row.back() + "\n";
  }
  return text;
}

}  // namespace clstats::runtime
