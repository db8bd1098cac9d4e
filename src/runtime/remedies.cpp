#include "runtime/remedies.hpp"

#include <algorithm>
#include <array>

#include "runtime/choice.hpp"
#include "runtime/probe_protocol.hpp"

namespace clstats::runtime {
namespace {

/// Who makes a driver. It numbers the packages below.
enum class Maker { Pocl, Nvidia, Amd, Intel, Mesa, Unknown };

struct Distribution {
  const char *id, *install, *loader;
  std::array<const char*, 5> drivers;
};

// Ubuntu says that it is like Debian, so it comes first.
constexpr std::array<Distribution, 4> kDistributions{{
    {"ubuntu",
     "apt install",
     "ocl-icd-libopencl1",
     {"pocl-opencl-icd", "libnvidia-compute-N, for driver version N", "rocm-opencl-icd", "intel-opencl-icd",
      "mesa-opencl-icd"}},
    {"debian",
     "apt install",
     "ocl-icd-libopencl1",
     {"pocl-opencl-icd", "nvidia-opencl-icd", "rocm-opencl-icd", "intel-opencl-icd", "mesa-opencl-icd"}},
    {"fedora",
     "dnf install",
     "ocl-icd",
     {"pocl", "xorg-x11-drv-nvidia-cuda, from RPM Fusion", "rocm-opencl", "intel-opencl", "mesa-libOpenCL"}},
    {"arch",
     "pacman -S",
     "ocl-icd",
     {"pocl", "opencl-nvidia", "rocm-opencl-runtime", "intel-compute-runtime", "opencl-mesa"}},
}};

const Distribution* distribution_of(const Host& host) {
  const std::vector<std::string> ids = split_list(host.distribution, ' ');
  for (const Distribution& distribution : kDistributions)
    if (std::ranges::count(ids, distribution.id) > 0) return &distribution;
  return nullptr;
}

/// From the name of a vendor, a platform or a library.
Maker maker_in(const std::string& name) {
  using enum Maker;
  constexpr std::array<std::pair<const char*, Maker>, 10> kWords{{{"pocl", Pocl},
                                                                  {"portable computing", Pocl},
                                                                  {"mesa", Mesa},
                                                                  {"rusticl", Mesa},
                                                                  {"clover", Mesa},
                                                                  {"nvidia", Nvidia},
                                                                  {"nvopencl", Nvidia},
                                                                  {"amd", Amd},
                                                                  {"intel", Intel},
                                                                  {"igdrcl", Intel}}};
  for (const auto& [word, maker] : kWords)
    if (lower_case(name).find(word) != std::string::npos) return maker;
  return Unknown;
}

/// Where a driver comes from, in brackets after a space. Empty if we cannot say.
std::string source_of(Maker maker, const Host& host) {
  if (host.environment == "macos")
    return maker == Maker::Pocl ? " (brew install pocl, or conda install -c conda-forge pocl)" : "";
  if (host.environment == "windows")
    return maker == Maker::Nvidia  ? " (from nvidia.com/drivers)"
           : maker == Maker::Amd   ? " (from amd.com/support)"
           : maker == Maker::Intel ? " (from intel.com/support)"
                                   : "";
  const Distribution* distribution = distribution_of(host);
  if (!distribution || maker == Maker::Unknown) return "";
  return " (" + std::string(distribution->install) + " " + distribution->drivers[static_cast<int>(maker)] + ")";
}

bool is_rusticl(const std::string& name) { return lower_case(name).find("rusticl") != std::string::npos; }

std::string for_doubles(const Host& host) { return "For double precision on the CPU, " + cpu_remedy(host) + "."; }

std::string remedy_for_no_devices(const Driver& driver, const Host& host) {
  const std::string needless = "Nothing is needed if this machine has no device for this driver. If it has, ";
  if (is_rusticl(driver.library))
    return needless +
           "set RUSTICL_ENABLE to Mesa's name for it (radeonsi for AMD's GPUs, iris for Intel's), and "
           "RUSTICL_FEATURES=fp64 for double precision.";
  if (host.environment == "windows")
    return needless + "check in Device Manager that the device is enabled and has no fault.";
  if (host.environment == "macos")
    return needless + "reinstall the driver" + source_of(maker_in(driver.library), host) + ".";
  return needless +
         "check that the kernel's driver is loaded and of the same version, and that this user is in the groups render "
         "and video.";
}

}  // namespace

std::string cpu_remedy(const Host& host) {
  if (host.environment == "windows") return "install Intel's \"CPU Runtime for OpenCL Applications\" (from intel.com)";
  return "install PoCL" + source_of(Maker::Pocl, host);
}

std::string loader_remedy(const Host& host) {
  if (host.environment == "windows") return "A driver brings the loader with it. " + driver_remedy(host);
  if (host.environment == "macos") return "The loader is a part of macOS, so reinstall or update the system.";
  const Distribution* distribution = distribution_of(host);
  return "Install the loader (" +
         (distribution ? std::string(distribution->install) + " " + distribution->loader : "usually named ocl-icd") +
         "). " + driver_remedy(host);
}

std::string driver_remedy(const Host& host) {
  std::string text;
  for (const Gpu& gpu : host.gpus) {
    const Maker maker = maker_in(gpu.vendor);
    if (text.empty() && maker != Maker::Unknown && host.environment != "wsl" && host.environment != "macos")
      text = "For " + gpu.name + ", install its vendor's latest OpenCL driver" + source_of(maker, host) + ". ";
  }
  return text + for_doubles(host);
}

std::string remedy_for(const Problem& problem, const Driver& driver, const Host& host) {
  const Maker maker = maker_in(std::filesystem::path(driver.library).filename().string());
  const std::string reinstall = "Reinstall or update the driver" + source_of(maker, host) +
                                (driver.file.ends_with(".icd") ? ", or remove this file." : ".");
  switch (problem.kind) {
    case Problem::Kind::StrayBytes:
      return "Rewrite the file as the one line " + driver.library + ", with a Unix line ending.";
    case Problem::Kind::Unregistered:
      return "For other programs' sake, write the line " + driver.library + " to /etc/OpenCL/vendors/nvidia.icd.";
    case Problem::Kind::NotListed:
      return "To use it, unset OCL_ICD_VENDORS, or add a file nvidia.icd there with the line " + driver.library + ".";
    case Problem::Kind::Duplicate: return "Remove one of the two, or other programs will list each device twice.";
    case Problem::Kind::NoDevices: return remedy_for_no_devices(driver, host);
    case Problem::Kind::Hang: return reinstall + " If it is only slow, set CLSTATS_PROBE_TIMEOUT to more seconds.";
    default: return reinstall;
  }
}

std::string remedy_for(const DeviceInfo& device, const Host& host) {
  const std::string update = "its driver" + source_of(maker_in(device.platform), host);
  if (device.fault.empty()) {
    const char* trial =
        is_rusticl(device.platform) ? "Set RUSTICL_FEATURES=fp64 to try its doubles, which may fail the probe. " : "";
    return "It can run float tensors. " + (trial + for_doubles(host));
  }
  if (device.fault.starts_with(kArithmeticFault) && is_rusticl(device.platform))
    return "Use the GPU vendor's own OpenCL driver, or unset RUSTICL_FEATURES to keep this one for float tensors. " +
           for_doubles(host);
  if (device.fault.starts_with(kArithmeticFault) || device.fault.find("needs OpenCL") != std::string::npos)
    return "Update " + update + ". " + for_doubles(host);
  return "Check that no other program holds the device or its memory, and update " + update + ".";
}

std::string remedy_for(const Gpu& gpu, const Host& host) {
  const std::string source = source_of(maker_in(gpu.vendor), host);
  if (host.environment == "macos") return "Only macOS itself can offer it. " + for_doubles(host);
  if (host.environment == "wsl" && gpu.vendor != "intel")
    return "WSL has no OpenCL driver for it, so run clstats on Windows itself. " + for_doubles(host);
  if (host.container)
    return gpu.vendor == "nvidia"
               ? "Start the container with the GPU and its compute libraries (Docker: --gpus all -e "
                 "NVIDIA_DRIVER_CAPABILITIES=compute,utility)."
               : "Start the container with /dev/dri, and /dev/kfd for AMD, and install the GPU's OpenCL driver in it" +
                     source + ".";
  return "Install its OpenCL driver" + source + "." +
         (gpu.vendor == "intel" ? " Many of Intel's GPUs lack double precision. " + for_doubles(host) : "");
}

}  // namespace clstats::runtime
