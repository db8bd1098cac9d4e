// A device's profile: what its driver says of it, and whether clstats can use it.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/opencl.hpp"

namespace clstats::runtime {

/// Other covers accelerators, and simulators that claim to be every type at once.
enum class DeviceType { Gpu, Cpu, Other };

/// "gpu", "cpu" or "other".
const char* name_of(DeviceType type);

struct DeviceInfo {
  std::string name, vendor, platform, version, driver;
  DeviceType type = DeviceType::Other;
  bool fp64 = false;
  bool usable = false;  ///< Has double precision and no fault.
  int compute_units = 0;
  std::size_t global_memory = 0, max_allocation = 0, local_memory = 0, max_group_size = 0;
  int double_vector_width = 0;
  bool shares_host_memory = false;
  std::string platform_version, platform_vendor;
  std::string extensions;  ///< Separated by spaces.
  bool fp16 = false;       ///< Arithmetic on halves. Every device can store them.
  bool sub_groups = false;
  std::size_t constant_memory = 0;
  int float_vector_width = 0;
  int megahertz = 0;
  int cuda_capability = 0;        ///< The major number of an NVIDIA card's compute capability, under its own driver.
  std::size_t max_arguments = 0;  ///< The bytes of one kernel's arguments.
  /// What keeps the device from any use, such as "needs OpenCL 1.2". One that only lacks fp64 has no fault.
  std::string fault;

  bool has_extension(std::string_view extension) const;
  void set_fault(std::string what);
};

/// Calls `visit(name, field)` on each field of a profile.
template <class Info, class Visit>
void for_each_field(Info& info, Visit visit) {
  visit("name", info.name);
  visit("type", info.type);
  visit("fp64", info.fp64);
  visit("usable", info.usable);
  visit("compute_units", info.compute_units);
  visit("memory", info.global_memory);
  visit("vendor", info.vendor);
  visit("platform", info.platform);
  visit("version", info.version);
  visit("driver", info.driver);
  visit("fault", info.fault);
  visit("fp16", info.fp16);
  visit("sub_groups", info.sub_groups);
  visit("local_memory", info.local_memory);
  visit("constant_memory", info.constant_memory);
  visit("max_allocation", info.max_allocation);
  visit("max_group_size", info.max_group_size);
  visit("shares_host_memory", info.shares_host_memory);
  visit("float_vector_width", info.float_vector_width);
  visit("double_vector_width", info.double_vector_width);
  visit("megahertz", info.megahertz);
  visit("platform_vendor", info.platform_vendor);
  visit("platform_version", info.platform_version);
  visit("extensions", info.extensions);
  visit("cuda_capability", info.cuda_capability);
  visit("max_arguments", info.max_arguments);
}

cl::Platform platform_of(cl::Device id);
/// The most work-items that a group may have along each of its first three dimensions.
std::array<std::size_t, 3> max_group_sides(cl::Device id);
DeviceInfo inspect(cl::Platform platform, cl::Device id);

struct ListedDevice {
  cl::Device id;
  DeviceInfo info;
};

/// Asks a platform for its devices, with calls that OpenCL 1.0 has.
std::vector<ListedDevice> devices_of(cl::Platform platform);

}  // namespace clstats::runtime
