// The runtime's interface: find a device, then allocate, transfer, build and launch on it.
// Everything here may be called from several threads.
#pragma once

#include <array>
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

#include "runtime/device_info.hpp"
#include "runtime/opencl.hpp"

namespace clstats::runtime {

/// The device has no room, even with the pool emptied. A smaller request may succeed.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A fault has taken the device's context, and every buffer with it. The Device refuses all further work, and
/// choose_device() opens a new one in its place.
class DeviceLost : public Error {
 public:
  using Error::Error;
};

/// A kernel was built for wider work-groups than it can run in. Whoever chose the width tries again with `fitting`.
struct GroupTooWide {
  std::size_t fitting;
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
    bool is_shared;
    void operator()(cl::Memory memory) const;
  };

  std::unique_ptr<_cl_mem, GiveBack> memory_;
  std::size_t size_ = 0;
};

class BuiltProgram;

/// A shared handle to a built program.
class Program {
 private:
  friend class Device;
  std::shared_ptr<BuiltProgram> built_;
};

/// Room for a `__local` pointer parameter.
struct LocalMemory {
  std::size_t bytes;
};

/// An empty buffer reaches the kernel as a null pointer. A span holds the bytes of a value of any other type.
using KernelArgument = std::variant<const Buffer*, std::int32_t, std::int64_t, double, float, std::int8_t, std::int16_t,
                                    LocalMemory, std::span<const std::byte>>;

/// The build option that Device::signatures() needs.
inline constexpr const char* kKeepSignatures = "-cl-kernel-arg-info";

struct KernelParameter {
  enum class Space { Global, Local, Constant, Private };

  std::string name;
  std::string type;  ///< As the source spells it, without qualifiers: "double*", "uint", or a typedef's name.
  Space space = Space::Private;
  bool is_const = false;  ///< Whether a pointer's target is.
};

struct KernelSignature {
  std::string name;
  std::vector<KernelParameter> parameters;
};

/// What one kernel allows on one device.
struct KernelLimits {
  std::size_t max_group_size = 0, group_size_multiple = 0, local_memory = 0;
  std::array<std::size_t, 3> required_group_size{};  ///< Zeros, unless the kernel has reqd_work_group_size.
  std::array<std::size_t, 3> max_group_sides{};
};

struct PoolStatistics {
  std::size_t hits = 0, misses = 0;  ///< Allocations that the pool served, and that the driver did.
  std::size_t bytes_in_use = 0, peak_bytes_in_use = 0, idle_bytes = 0;
};

/// For other users of OpenCL, such as CLBlast and PyOpenCL. The queue is in order, and the Device keeps the references.
struct Handles {
  cl::Device device;
  cl::Context context;
  cl::Queue queue;
  cl::Platform platform;
};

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

  bool is_lost() const;

  Buffer allocate(std::size_t bytes);
  /// A buffer for kernels to read that is the host's own memory, on a CPU device. That must outlast every launch.
  Buffer borrow(std::span<const std::byte> bytes);
  PoolStatistics pool_statistics() const;
  /// Returns the pool's idle memory to the driver.
  void trim_pool();

  /// Transfers run after the launches queued before them, and are complete on return.
  void upload(const Buffer& buffer, std::size_t offset, std::span<const std::byte> from);
  void download(const Buffer& buffer, std::size_t offset, std::span<std::byte> to);

  /// Queues a copy between ranges that do not overlap, and returns.
  void copy(const Buffer& from, std::size_t from_offset, const Buffer& to, std::size_t to_offset, std::size_t bytes);

  /// Replaces the default, which is to stage on GPUs that have their own memory and nowhere else.
  void set_staging(std::optional<Staging> staging);

  /// Looks in memory, then on disk, and only then compiles. A failure throws Error with the build log.
  /// On a device without fp64, a source that uses `double` fails. `options` go to the compiler after ours.
  Program build(const std::string& source, const std::string& options = {});

  /// The same for several sources, side by side.
  std::vector<Program> build_all(const std::vector<std::string>& sources);

  /// Whether build() would find this source on disk.
  bool has_stored(const std::string& source) const;

  /// Whether a trial build succeeds.
  bool can_build(const std::string& source, const std::string& options = {});

  /// "-DHAVE_EXPM1=1 -DHAVE_LOG1P=1", with 0 for a function that a trial build does not find.
  std::string probed_options();

  /// Every kernel of a program that was built with kKeepSignatures.
  const std::vector<KernelSignature>& signatures(const Program& program) const;
  KernelLimits limits(const Program& program, const char* kernel);

  /// `wanted` if the kernel can run in groups of that size. Otherwise a smaller power of two, for which a kernel that
  /// has its size compiled in must be built again, and asked again.
  std::size_t fitting_group(const Program& program, const char* kernel, std::size_t wanted);

  /// How many programs this process has compiled from source.
  std::size_t programs_compiled() const;

  /// Queues `groups` work-groups of `group_size` work-items and returns.
  void launch(const Program& program, const char* kernel, std::span<const KernelArgument> arguments, std::size_t groups,
              std::size_t group_size);

  /// The same in up to three dimensions, each a count of work-items. With no `group`, the driver chooses one.
  void launch_range(const Program& program, const char* kernel, std::span<const KernelArgument> arguments,
                    std::span<const std::size_t> items, std::span<const std::size_t> group,
                    std::span<const std::size_t> offset = {});

  /// Returns once the queue is idle, calling `poll` about every 50 ms until then. If `poll` throws, the queued work
  /// carries on and the device stays usable.
  void wait(const std::function<void()>& poll = {});

  /// Of the commands that others put on the queue, only a wait() without `poll` is sure to see the end.
  Handles handles() const;

  /// The driver's handle, null for an empty buffer. It is good for commands queued while `buffer` lives.
  cl::Memory memory_of(const Buffer& buffer) const;

  /// The same, for a holder that retains the handle. The memory will never go back to the pool.
  cl::Memory share(Buffer& buffer);

  /// Retains memory that another has made in this device's context.
  Buffer adopt(cl::Memory memory);

 private:
  struct State;
  State& state() const;

  std::unique_ptr<State> state_;
};

/// Every device of every driver. Empty with no loader or no driver.
std::vector<DeviceInfo> list_devices();

/// The device at a position of list_devices(), with fp64 or without. Throws an Error if it has a fault.
Device& open_device(std::size_t index);

/// What the work needs. Only Single admits a device without fp64.
enum class Precision { Double, Single };

/// The best usable device that matches `request`: "gpu", "cpu", or part of a name in either case. When nothing matches
/// it throws an Error that lists the devices, except that the request "" matches any device and gives nullptr.
/// Devices live until the process ends.
Device* choose_device(std::string_view request, Precision precision = Precision::Double);

/// The same for the worker in some seat of a machine, counted from 0. Each gets its own device where there are several.
Device* choose_device_for_seat(std::string_view request, std::size_t seat);

/// Why choose_device("") gives nullptr, with the remedy. Empty when it does not.
std::string why_no_device(Precision precision = Precision::Double);

}  // namespace clstats::runtime
