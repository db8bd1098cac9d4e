// Finds the machine's devices once, and opens each when it is first chosen.
#include <mutex>

#include "runtime/choice.hpp"
#include "runtime/device.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

/// Calls one of the clGet...IDs functions. "None found" is an error to them, and a normal state to us.
template <class Handle, class Function, class... Arguments>
std::vector<Handle> enumerate(Function function, Arguments... arguments) {
  cl::Uint count = 0;
  if (function(arguments..., 0, nullptr, &count) != cl::kSuccess) return {};
  std::vector<Handle> handles(count);
  if (function(arguments..., count, handles.data(), nullptr) != cl::kSuccess) return {};
  return handles;
}

DeviceInfo inspect(cl::Platform platform, cl::Device id) {
  const auto text = [&](cl::Uint name) { return cl::query_text(cl::api().GetDeviceInfo, id, name); };
  const auto uint = [&](cl::Uint name) { return cl::query<cl::Uint>(cl::api().GetDeviceInfo, id, name); };
  const auto ulong = [&](cl::Uint name) { return cl::query<cl::Ulong>(cl::api().GetDeviceInfo, id, name); };

  DeviceInfo info;
  info.name = text(cl::kDeviceName);
  info.vendor = text(cl::kDeviceVendor);
  info.version = text(cl::kDeviceVersion);
  info.driver = text(cl::kDriverVersion);
  info.platform = cl::query_text(cl::api().GetPlatformInfo, platform, cl::kPlatformName);
  info.platform_version = cl::query_text(cl::api().GetPlatformInfo, platform, cl::kPlatformVersion);
  const cl::Ulong type = ulong(cl::kDeviceType) & (cl::kTypeGpu | cl::kTypeCpu);
  info.type = type == cl::kTypeGpu ? DeviceType::Gpu : type == cl::kTypeCpu ? DeviceType::Cpu : DeviceType::Other;
  info.fp64 = ulong(cl::kDeviceDoubleConfig) != 0;
  info.usable = info.fp64 && uint(cl::kDeviceAvailable) && uint(cl::kDeviceCompilerAvailable) &&
                !info.version.starts_with("OpenCL 1.0") && !info.version.starts_with("OpenCL 1.1");
  info.compute_units = static_cast<int>(uint(cl::kDeviceComputeUnits));
  info.global_memory = ulong(cl::kDeviceGlobalMemory);
  info.max_allocation = ulong(cl::kDeviceMaxAllocation);
  info.local_memory = ulong(cl::kDeviceLocalMemory);
  info.max_group_size = cl::query<cl::Size>(cl::api().GetDeviceInfo, id, cl::kDeviceMaxGroupSize);
  info.double_vector_width = static_cast<int>(uint(cl::kDeviceDoubleVectorWidth));
  info.shares_host_memory = uint(cl::kDeviceSharesHostMemory);
  return info;
}

class Machine {
 public:
  Machine() {
    if (!cl::loader_fault().empty()) return;
    claim_drivers();
    keeping_signal_handlers([this] {
      for (cl::Platform platform : enumerate<cl::Platform>(cl::api().GetPlatformIDs)) {
        for (cl::Device id : enumerate<cl::Device>(cl::api().GetDeviceIDs, platform, cl::kTypeAll)) {
          ids_.push_back(id);
          devices_.push_back(inspect(platform, id));
        }
      }
    });
    opened_.resize(ids_.size());
  }

  const std::vector<DeviceInfo>& devices() const { return devices_; }

  Device& open(std::size_t index) {
    refuse_forked_child();
    const std::scoped_lock lock(mutex_);
    if (!opened_[index])
      keeping_signal_handlers([&] { opened_[index] = std::make_unique<Device>(ids_[index], devices_[index]); });
    return *opened_[index];
  }

 private:
  std::vector<cl::Device> ids_;
  std::vector<DeviceInfo> devices_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Device>> opened_;
};

Machine& machine() {
  static auto* const instance = new Machine;  // Never destroyed: by then the driver may be gone.
  return *instance;
}

}  // namespace

std::vector<DeviceInfo> list_devices() { return machine().devices(); }

Device* choose_device(std::string_view request) {
  const auto& devices = machine().devices();
  if (const auto index = best_match(devices, request)) return &machine().open(*index);
  if (request.empty()) return nullptr;
  const std::string problem = "No usable OpenCL device matches \"" + std::string(request) + "\". ";
  if (!best_match(devices, "")) throw Error(problem + why_no_device());
  throw Error(problem + "Ask for the type, or part of the name, of one of these: " + describe_devices(devices) + ".");
}

std::string why_no_device() {
  const auto& devices = machine().devices();
  if (best_match(devices, "")) return {};
  const std::string drivers = "your GPU's OpenCL driver, or PoCL to run on the CPU (Debian and Ubuntu: ";
  if (!cl::loader_fault().empty())
    return "OpenCL is missing, as " + cl::loader_fault() + ": install a loader and " + drivers +
           "apt install ocl-icd-libopencl1 pocl-opencl-icd).";
  const std::string remedy = ": install " + drivers + "apt install pocl-opencl-icd).";
  if (devices.empty()) return "No OpenCL driver offers a device" + remedy;
  return "No device has both double precision and OpenCL 1.2, among " + describe_devices(devices) + remedy;
}

}  // namespace clstats::runtime
