// The runtime's interface: find a device, then allocate, transfer, build and launch on it.
// Everything here may be called from several threads.
#pragma once

#include <clstats/error.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/opencl.hpp"

namespace clstats::runtime {

/// Other covers accelerators, and simulators that claim to be every type at once.
enum class DeviceType { Gpu, Cpu, Other };

struct DeviceInfo {
  std::string name, vendor, platform, version, driver;
  DeviceType type = DeviceType::Other;
  bool fp64 = false;
  bool usable = false;  ///< Available, with a compiler, OpenCL 1.2 or later, and double precision.
  int compute_units = 0;
  std::size_t global_memory = 0, max_allocation = 0, local_memory = 0, max_group_size = 0;
  int double_vector_width = 0;
  bool shares_host_memory = false;
  std::string platform_version;
};

/// The device has no room, even with the pool emptied. A smaller request may succeed.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

class BufferPool;

/// Device memory with undefined first contents. It goes back to the pool when destroyed, which is safe while a launch
/// that uses it is still queued: the next owner's commands come later in the same in-order queue.
class Buffer {
 public:
  Buffer() = default;
  std::size_t size() const { return memory_ ? size_ : 0; }

 private:
  friend class BufferPool;

  struct GiveBack {
    BufferPool* pool;
    std::size_t capacity;
    void operator()(cl::Memory memory) const;
  };

  std::unique_ptr<_cl_mem, GiveBack> memory_;
  std::size_t size_ = 0;
};

class BuiltProgram;

/// A handle to a program that its device keeps for good.
class Program {
 private:
  friend class Device;
  BuiltProgram* built_ = nullptr;
};

/// An empty buffer reaches the kernel as a null pointer.
using KernelArgument = std::variant<const Buffer*, std::int32_t, std::int64_t, double>;

/// How large transfers pass through pinned memory.
struct Staging {
  std::size_t threshold = 2 << 20;  ///< Smaller transfers go straight to the driver.
  std::size_t chunk_size = 2 << 20;
  std::size_t threads = 12;
};

class Device {
 public:
  Device(cl::Device id, DeviceInfo info);
  ~Device();

  const DeviceInfo& info() const;

  Buffer allocate(std::size_t bytes);

  /// Transfers run after the launches queued before them, and are complete on return.
  void upload(const Buffer& buffer, std::size_t offset, std::span<const std::byte> from);
  void download(const Buffer& buffer, std::size_t offset, std::span<std::byte> to);

  /// Replaces the default, which is to stage on GPUs that have their own memory and nowhere else.
  void set_staging(std::optional<Staging> staging);

  /// Looks in memory, then on disk, and only then compiles. A failure throws Error with the build log.
  Program build(const std::string& source);

  /// How many programs this process has compiled from source.
  std::size_t programs_compiled() const;

  /// Queues `groups` work-groups of `group_size` work-items and returns.
  void launch(const Program& program, const char* kernel, std::span<const KernelArgument> arguments, std::size_t groups,
              std::size_t group_size);

  /// Returns once the queue is idle, calling `poll` about every 50 ms until then. If `poll` throws, the queued work
  /// carries on and the device stays usable.
  void wait(const std::function<void()>& poll = {});

 private:
  struct State;
  State& state() const;

  std::unique_ptr<State> state_;
};

/// Every device of every driver. Empty with no loader or no driver.
std::vector<DeviceInfo> list_devices();

/// The best usable device that matches `request`: "gpu", "cpu", or part of a name in either case. When nothing matches
/// it throws an Error that lists the devices, except that the request "" matches any device and gives nullptr.
/// Devices live until the process ends.
Device* choose_device(std::string_view request);

/// Why choose_device("") gives nullptr, with the remedy. Empty when it does not.
std::string why_no_device();

}  // namespace clstats::runtime
