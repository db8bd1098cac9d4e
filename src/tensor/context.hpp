#pragma once

#include <atomic>
#include <clstats/tensor/tensor.hpp>
#include <map>
#include <mutex>

#include "runtime/device.hpp"
#include "runtime/lru_cache.hpp"

namespace clstats::tensor {

using SharedBuffer = std::shared_ptr<runtime::Buffer>;

/// What the tensor layer keeps for a device.
class Context {
 public:
  /// The one for this device, which lives until the process ends.
  static Context& of(runtime::Device& device);
  explicit Context(runtime::Device& device) : device_(device) {}

  runtime::Device& device() const { return device_; }
  bool is_cpu() const { return device_.info().type == runtime::DeviceType::Cpu; }
  /// Throws a DeviceError unless the device has double precision. `what` is the subject of "... needs".
  void require_fp64(std::string_view what) const;

  /// The program for `key`. `source` is called only if it is not in memory.
  runtime::Program program(const std::string& key, const std::function<std::string()>& source);
  void launch(const runtime::Program& program, const char* kernel, std::span<const runtime::KernelArgument> arguments,
              std::size_t groups, std::size_t group_size);
  void count_launch();
  std::size_t launches() const { return launches_; }

  /// At least this many 32-bit zeros. A kernel that counts on them must leave them as zeros.
  SharedBuffer tickets(std::size_t count);
  /// A single 1, so that starting a backward pass takes neither a launch nor a transfer.
  SharedBuffer one(DType dtype);

 private:
  SharedBuffer uploaded(std::span<const std::byte> bytes);

  runtime::Device& device_;
  std::atomic<std::size_t> launches_ = 0;
  std::mutex mutex_;
  /// These are small, and one step of a model may go through hundreds.
  runtime::LruCache<std::string, runtime::Program> programs_{4 * runtime::kMaxKeptPrograms};
  SharedBuffer tickets_;
  std::map<DType, SharedBuffer> ones_;
};

}  // namespace clstats::tensor
