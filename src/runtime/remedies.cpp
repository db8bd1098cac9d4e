#include "runtime/remedies.hpp"

#include <array>

namespace clstats::runtime {
namespace {

/// How to get the driver of a vendor, or the one that has a library.
std::string package_for(const std::string& vendor_or_library) {
  constexpr const char* kIntel = "apt install intel-opencl-icd";
  constexpr const char* kMesa = "apt install mesa-opencl-icd";
  constexpr std::array<std::pair<const char*, const char*>, 7> kPackages{{
      {"nvidia", "apt install nvidia-opencl-icd; on Ubuntu, the libnvidia-compute package of the driver's version"},
      {"pocl", "apt install pocl-opencl-icd"},
      {"amd", "apt install rocm-opencl-icd where there is one, or mesa-opencl-icd"},
      {"intel", kIntel},
      {"igdrcl", kIntel},
      {"Mesa", kMesa},
      {"Rusticl", kMesa},
  }};
  for (const auto& [word, package] : kPackages)
    if (vendor_or_library.find(word) != std::string::npos) return std::string(" (Debian and Ubuntu: ") + package + ")";
  return " (Debian and Ubuntu: a package that provides opencl-icd)";
}

}  // namespace

std::string loader_remedy() {
  return "Install a loader, and your GPU's OpenCL driver or PoCL to run on the CPU (Debian and Ubuntu: apt install "
         "ocl-icd-libopencl1 pocl-opencl-icd, which provide libopencl1 and opencl-icd).";
}

std::string driver_remedy() {
  return "Install your GPU's OpenCL driver, or PoCL to run on the CPU (Debian and Ubuntu: apt install pocl-opencl-icd, "
         "or another package that provides opencl-icd).";
}

std::string remedy_for(const Problem& problem, const Driver& driver) {
  const std::filesystem::path library(driver.library);
  const std::string name = library.filename().string();
  const std::string reinstall = "Reinstall or update the driver" + package_for(name) +
                                (driver.file.ends_with(".icd") ? ", or remove this file." : ".");
  switch (problem.kind) {
    case Problem::Kind::StrayBytes:
      return "Rewrite the file as the one line " + driver.library + ", with a Unix line ending.";
    case Problem::Kind::Unregistered:
      return "For other programs' sake, write the line " + driver.library + " to /etc/OpenCL/vendors/nvidia.icd.";
    case Problem::Kind::NotListed:
      return "To use it, unset OCL_ICD_VENDORS, or add a file nvidia.icd there with the line " + driver.library + ".";
    case Problem::Kind::Duplicate: return "Remove one of the two, or other programs will list each device twice.";
    case Problem::Kind::NoDevices:
      return "Nothing is needed if this machine has no device for this driver. If it has, check that the kernel's "
             "driver "
             "is loaded and of the same version, and that this user is in the groups render and video.";
    case Problem::Kind::Hang: return reinstall + " If it is only slow, set CLSTATS_PROBE_TIMEOUT to more seconds.";
    default: return reinstall;
  }
}

std::string remedy_for(const DeviceInfo& device) {
  if (device.fault.empty())
    return "It can run float tensors. For doubles, use another GPU, or PoCL on the CPU" + package_for("pocl") + ".";
  if (device.fault.find("needs OpenCL") != std::string::npos)
    return "Update its driver" + package_for("") + ", or use another device.";
  return "Check that no other program holds the device or its memory, and update its driver" + package_for("") + ".";
}

std::string remedy_for(const Gpu& gpu, const Host& host) {
  if (host.environment == "wsl" && gpu.vendor != "intel")
    return "WSL has no OpenCL driver for it. Run clstats on Windows itself, or use PoCL on the CPU" +
           package_for("pocl") + ".";
  if (host.container)
    return gpu.vendor == "nvidia"
               ? "Start the container with the GPU and its compute libraries (Docker: --gpus all -e "
                 "NVIDIA_DRIVER_CAPABILITIES=compute,utility)."
               : "Start the container with /dev/dri, and /dev/kfd for AMD, and install the GPU's OpenCL driver in it" +
                     package_for(gpu.vendor) + ".";
  return "Install its OpenCL driver" + (host.environment == "linux" ? package_for(gpu.vendor) : " from its vendor") +
         ".";
}

}  // namespace clstats::runtime
