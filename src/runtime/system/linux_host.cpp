// Describes a Linux machine from its files alone: the tools that do so are often missing, and nvidia-smi can hang.
#if !defined(_WIN32) && !defined(__APPLE__)

#include <algorithm>
#include <cstdlib>

#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

/// The rest of the first line that starts with `key`, without the spaces or quotes around it.
std::string value_after(const std::string& key, const std::string& text) {
  const std::size_t line = ("\n" + text).find("\n" + key);
  if (line == std::string::npos) return {};
  const std::size_t start = line + key.size();
  std::string value = text.substr(start, text.find('\n', start) - start);
  value.erase(value.find_last_not_of("\" ") + 1);
  return value.erase(0, value.find_first_not_of("\" \t"));
}

bool is_present(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

/// From the PCI ID database, where a vendor's line is followed by its models' lines, each after a tab.
std::string model_name(const std::filesystem::path& root, const std::string& vendor, const std::string& model) {
  for (const char* file : {"usr/share/misc/pci.ids", "usr/share/hwdata/pci.ids"}) {
    const std::string database = read_file(root / file);
    const std::size_t start = database.find("\n" + vendor + "  ");
    if (start == std::string::npos) continue;
    std::size_t end = start;
    do {
      end = database.find('\n', end + 1);
    } while (end != std::string::npos && (database[end + 1] == '\t' || database[end + 1] == '#'));
    if (auto name = value_after("\t" + model + "  ", database.substr(start, end - start)); !name.empty()) return name;
  }
  return "PCI device " + vendor + ":" + model;
}

std::vector<Gpu> find_gpus(const std::filesystem::path& root) {
  std::vector<Gpu> gpus;
  for (const std::filesystem::path& device : files_in(root / "sys/bus/pci/devices")) {
    const auto hex = [&](const char* file) { return value_after("0x", read_file(device / file)); };
    const std::string vendor = gpu_vendor_of(std::strtoul(hex("vendor").c_str(), nullptr, 16));
    // Displays, and AMD's accelerators.
    if (!hex("class").starts_with("03") && !(hex("class").starts_with("12") && vendor == "amd")) continue;
    const auto name =
        value_after("Model:", read_file(root / "proc/driver/nvidia/gpus" / device.filename() / "information"));
    gpus.push_back({vendor, name.empty() ? model_name(root, hex("vendor"), hex("device")) : name});
  }
  // A sandbox may show the device files and hide the bus.
  const auto add_unless_known = [&](const std::string& vendor, const std::string& file) {
    if (is_present(root / file) && std::ranges::count(gpus, vendor, &Gpu::vendor) == 0)
      gpus.push_back({vendor, "a GPU behind /" + file});
  };
  add_unless_known("nvidia", "dev/nvidiactl");
  add_unless_known("amd", "dev/kfd");
  return gpus;
}

std::vector<std::string> find_forbidden_files(const std::filesystem::path& root) {
  std::vector<std::filesystem::path> files{root / "dev/kfd", root / "dev/nvidiactl"};
  for (const std::filesystem::path& file : files_in(root / "dev/dri"))
    if (file.filename().string().starts_with("renderD")) files.push_back(file);
  std::erase_if(files, [](const std::filesystem::path& file) { return !is_present(file) || may_write(file); });
  return {files.begin(), files.end()};
}

}  // namespace

Host describe_host(const std::filesystem::path& root) {
  Host host;
  const std::string kernel = read_file(root / "proc/sys/kernel/osrelease");
  host.environment = kernel.find("icrosoft") != std::string::npos ? "wsl" : "linux";  // WSL 1 has a capital M.
  const std::string release = read_file(root / "etc/os-release");
  host.system = value_after("PRETTY_NAME=", release);
  host.distribution = value_after("ID=", release) + " " + value_after("ID_LIKE=", release);
  host.container =
      std::ranges::any_of(std::initializer_list<const char*>{".dockerenv", "run/.containerenv", "run/systemd/container",
                                                             ".singularity.d", "var/run/secrets/kubernetes.io"},
                          [&](const char* marker) { return is_present(root / marker); });
  host.gpus = find_gpus(root);
  host.forbidden_files = find_forbidden_files(root);
  add_runtime(host, "cuda", find_libraries("libcuda.so.1"));
  add_runtime(host, "cuda",
              {variable("CUDA_HOME"), variable("CUDA_PATH"), root / "usr/local/cuda", root / "usr/lib/cuda"});
  add_runtime(host, "rocm", find_libraries("libhsa-runtime64.so.1"));
  add_runtime(host, "rocm", {variable("ROCM_PATH"), root / "opt/rocm"});
  for (const char* folder :
       {"usr/include/CL", "usr/local/include/CL", "usr/local/cuda/include/CL", "opt/rocm/include/CL"})
    if (host.opencl_headers.empty() && is_present(root / folder / "cl.h")) host.opencl_headers = root / folder;
  return host;
}

}  // namespace clstats::runtime

#endif
