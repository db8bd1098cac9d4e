// The devices that hold tensors.
#pragma once

#include <clstats/error.hpp>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace clstats {

namespace tensor {
class Context;
}

/// There is no device, it lacks what a call needs, or a call's tensors are on different ones.
class DeviceError : public Error {
 public:
  using Error::Error;
};

struct DeviceProfile {
  std::string name, vendor, platform, version;
  std::string device_type;  ///< "gpu", "cpu" or "other"
  std::string extensions;   ///< Separated by spaces.
  int compute_units = 0;
  int preferred_vector_width_float = 0;
  std::size_t max_work_group_size = 0, global_mem_size = 0, local_mem_size = 0, max_allocation = 0;
  bool has_fp64 = false;
  bool has_fp16 = false;  ///< Arithmetic on halves. Every device can store them.
  bool has_subgroups = false;
};

/// Counts since the process began, and the state of the buffer pool.
struct DeviceStatistics {
  std::size_t launches = 0, programs_built = 0;
  std::size_t hits = 0, misses = 0;  ///< Allocations that the pool served, and that the driver did.
  std::size_t bytes_in_use = 0, peak_bytes_in_use = 0, idle_bytes = 0;
};

/// An open device, with one in-order queue. It lives until the process ends.
class DeviceHandle {
 public:
  explicit DeviceHandle(tensor::Context& context) : context_(&context) {}

  const std::string& name() const;
  DeviceStatistics statistics() const;
  /// Returns the pool's idle memory to the driver.
  void trim_pool() const;
  /// Returns once all queued work is done, calling `poll` about every 50 ms until then.
  void synchronize(const std::function<void()>& poll = {}) const;

  /// The cl_device_id, cl_context and cl_command_queue, for other users of OpenCL.
  void* native_device() const;
  void* native_context() const;
  void* native_queue() const;

  tensor::Context& context() const { return *context_; }
  bool operator==(const DeviceHandle&) const = default;

 private:
  tensor::Context* context_;
};

struct DeviceManager {
  /// Every device that can hold tensors.
  static std::vector<DeviceHandle> discover();
  /// The best device that matches "gpu", "cpu" or part of a name.
  static DeviceHandle choose(std::string_view request);
  /// Where new tensors go: the device given to use(), or else the best that matches CLSTATS_DEVICE.
  static DeviceHandle current();
  static void use(DeviceHandle device);
};

DeviceProfile device_profile(DeviceHandle device = DeviceManager::current());

}  // namespace clstats
