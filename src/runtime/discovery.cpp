// Finds the machine's devices once, and opens each when it is first chosen.
#include <mutex>

#include "runtime/choice.hpp"
#include "runtime/device.hpp"
#include "runtime/loader.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

class Machine {
 public:
  Machine() {
    if (!loader().fault.empty()) return;
    cl::use(loader().api);
    claim_drivers();
    keeping_signal_handlers([this] {
      for (cl::Platform platform : cl::enumerate<cl::Platform>(cl::api().GetPlatformIDs)) {
        for (const auto& [id, info] : devices_of(platform)) {
          ids_.push_back(id);
          devices_.push_back(info);
        }
      }
    });
    opened_.resize(ids_.size());
  }

  const std::vector<DeviceInfo>& devices() const { return devices_; }

  Device& open(std::size_t index) {
    refuse_forked_child();
    const std::scoped_lock lock(mutex_);
    if (!opened_[index] || opened_[index]->is_lost())
      keeping_signal_handlers([&] { opened_[index] = new Device(ids_[index], devices_[index]); });
    return *opened_[index];
  }

 private:
  std::vector<cl::Device> ids_;
  std::vector<DeviceInfo> devices_;
  std::mutex mutex_;
  std::vector<Device*> opened_;  // Never destroyed, since buffers may outlive a lost one.
};

Machine& machine() {
  static auto* const instance = new Machine;  // Never destroyed: by then the driver may be gone.
  return *instance;
}

}  // namespace

std::vector<DeviceInfo> list_devices() { return machine().devices(); }

Device& open_device(std::size_t index) {
  const DeviceInfo& info = machine().devices().at(index);
  if (!info.fault.empty()) throw Error(info.name + " cannot be used: " + info.fault + ".");
  return machine().open(index);
}

Device* choose_device(std::string_view request, Precision precision) {
  const auto& devices = machine().devices();
  if (const auto index = best_match(devices, request, precision)) return &machine().open(*index);
  if (request.empty()) return nullptr;
  const std::string problem = "No usable OpenCL device matches \"" + std::string(request) + "\". ";
  if (!best_match(devices, "", precision)) throw Error(problem + why_no_device(precision));
  throw Error(problem + "Ask for the type, or part of the name, of one of these: " + describe_devices(devices) + ".");
}

std::string why_no_device(Precision precision) {
  const auto& devices = machine().devices();
  if (best_match(devices, "", precision)) return {};
  const std::string drivers = "your GPU's OpenCL driver, or PoCL to run on the CPU (Debian and Ubuntu: ";
  if (!loader().fault.empty())
    return "OpenCL is missing, as " + loader().fault + ": install a loader and " + drivers +
           "apt install ocl-icd-libopencl1 pocl-opencl-icd).";
  const std::string remedy = ": install " + drivers + "apt install pocl-opencl-icd).";
  if (devices.empty()) return "No OpenCL driver offers a device" + remedy;
  return "No device has both double precision and OpenCL 1.2, among " + describe_devices(devices) + remedy;
}

}  // namespace clstats::runtime
