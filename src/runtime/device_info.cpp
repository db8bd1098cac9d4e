#include "runtime/device_info.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace clstats::runtime {
namespace {

/// Reads "OpenCL <major>.<minor> <anything>".
bool is_at_least_1_2(const std::string& version) {
  int major = 0;
  int minor = 0;
  std::sscanf(version.c_str(), "OpenCL %3d.%3d", &major, &minor);
  return std::pair(major, minor) >= std::pair(1, 2);
}

}  // namespace

cl::Platform platform_of(cl::Device id) {
  return cl::query<cl::Platform>(cl::api().GetDeviceInfo, id, cl::kDevicePlatform);
}

std::array<std::size_t, 3> max_group_sides(cl::Device id) {
  const auto sides = cl::query<std::array<cl::Size, 16>>(cl::api().GetDeviceInfo, id, cl::kDeviceMaxGroupSides);
  const auto side = [&](int k) { return sides[k] == 0 ? SIZE_MAX : sides[k]; };
  return {side(0), side(1), side(2)};
}

DeviceInfo inspect(cl::Platform platform, cl::Device id) {
  const auto platform_text = [&](cl::Uint name) { return cl::query_text(cl::api().GetPlatformInfo, platform, name); };
  const auto text = [&](cl::Uint name) { return cl::query_text(cl::api().GetDeviceInfo, id, name); };
  const auto number = [&](cl::Uint name) { return cl::query<cl::Status>(cl::api().GetDeviceInfo, id, name); };
  const auto wide = [&](cl::Uint name) { return cl::query<cl::Ulong>(cl::api().GetDeviceInfo, id, name); };
  const auto size = [&](cl::Uint name) { return cl::query<cl::Size>(cl::api().GetDeviceInfo, id, name); };

  DeviceInfo info;
  info.name = text(cl::kDeviceName);
  info.vendor = text(cl::kDeviceVendor);
  info.version = text(cl::kDeviceVersion);
  info.driver = text(cl::kDriverVersion);
  info.extensions = text(cl::kDeviceExtensions);
  info.platform = platform_text(cl::kPlatformName);
  info.platform_vendor = platform_text(cl::kPlatformVendor);
  info.platform_version = platform_text(cl::kPlatformVersion);
  const cl::Ulong type = wide(cl::kDeviceType) & (cl::kTypeGpu | cl::kTypeCpu);
  info.type = type == cl::kTypeGpu ? DeviceType::Gpu : type == cl::kTypeCpu ? DeviceType::Cpu : DeviceType::Other;
  info.usable = info.fp64 = wide(cl::kDeviceDoubleConfig) != 0;
  info.fp16 = info.has_extension("cl_khr_fp16");
  info.sub_groups = info.has_extension("cl_khr_subgroups") || info.has_extension("cl_intel_subgroups");
  info.compute_units = number(cl::kDeviceComputeUnits);
  info.megahertz = number(cl::kDeviceMegahertz);
  if (info.platform == "NVIDIA CUDA") info.cuda_capability = number(cl::kDeviceCudaCapability);
  info.global_memory = wide(cl::kDeviceGlobalMemory);
  info.max_allocation = wide(cl::kDeviceMaxAllocation);
  info.local_memory = wide(cl::kDeviceLocalMemory);
  info.constant_memory = wide(cl::kDeviceConstantMemory);
  info.max_group_size = std::min(size(cl::kDeviceMaxGroupSize), max_group_sides(id)[0]);
  info.max_arguments = size(cl::kDeviceMaxArgumentBytes);
  info.float_vector_width = number(cl::kDeviceFloatVectorWidth);
  info.double_vector_width = number(cl::kDeviceDoubleVectorWidth);
  info.shares_host_memory = number(cl::kDeviceSharesHostMemory) != 0;

  if (!is_at_least_1_2(info.version) || !is_at_least_1_2(info.platform_version))
    info.set_fault("it has only " + (is_at_least_1_2(info.version) ? info.platform_version : info.version) +
                   ", and clstats needs OpenCL 1.2");
  else if (!number(cl::kDeviceAvailable))
    info.set_fault("it is not available");
  else if (!number(cl::kDeviceCompilerAvailable))
    info.set_fault("it has no compiler");
  return info;
}

const char* name_of(DeviceType type) {
  return type == DeviceType::Gpu ? "gpu" : type == DeviceType::Cpu ? "cpu" : "other";
}

bool DeviceInfo::has_extension(std::string_view extension) const {
  return (" " + extensions + " ").find(" " + std::string(extension) + " ") != std::string::npos;
}

void DeviceInfo::set_fault(std::string what) {
  fault = std::move(what);
  usable = false;
}

std::vector<ListedDevice> devices_of(cl::Platform platform) {
  std::vector<ListedDevice> devices;
  for (cl::Device id : cl::enumerate<cl::Device>(cl::api().GetDeviceIDs, platform, cl::kTypeAll))
    devices.push_back({id, inspect(platform, id)});
  return devices;
}

}  // namespace clstats::runtime
