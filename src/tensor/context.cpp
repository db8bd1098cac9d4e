#include "tensor/context.hpp"

#include <algorithm>

namespace clstats::tensor {

Context& Context::of(runtime::Device& device) {
  static std::mutex mutex;
  // Never destroyed, since a driver may not be called as the process ends.
  static auto& contexts = *new std::map<runtime::Device*, Context>;
  const std::scoped_lock lock(mutex);
  return contexts.try_emplace(&device, device).first->second;
}

void Context::require_fp64(std::string_view what) const {
  if (device_.info().fp64) return;
  throw DeviceError(std::string(what) + " needs double precision, which \"" + device_.info().name +
                    "\" lacks. Keep to float32, or choose another device.");
}

runtime::Program Context::program(const std::string& key, const std::function<std::string()>& source) {
  const std::scoped_lock lock(mutex_);
  if (const auto* known = programs_.find(key)) return *known;
  return programs_.keep(key, device_.build(source()));
}

void Context::launch(const runtime::Program& program, const char* kernel,
                     std::span<const runtime::KernelArgument> arguments, std::size_t groups, std::size_t group_size) {
  device_.launch(program, kernel, arguments, groups, group_size);
  count_launch();
}

void Context::count_launch() {
  // A host that never reads a result could otherwise fill its memory with queued commands.
  constexpr std::size_t kMaxQueued = 1024;
  if (++launches_ % kMaxQueued == 0) device_.wait();
}

SharedBuffer Context::uploaded(std::span<const std::byte> bytes) {
  auto buffer = std::make_shared<runtime::Buffer>(device_.allocate(bytes.size()));
  device_.upload(*buffer, 0, bytes);
  return buffer;
}

SharedBuffer Context::tickets(std::size_t count) {
  constexpr std::size_t kFewest = 4096;
  const std::size_t bytes = 4 * std::max(count, kFewest);
  const std::scoped_lock lock(mutex_);
  if (!tickets_ || tickets_->size() < bytes) tickets_ = uploaded(std::vector<std::byte>(bytes));
  return tickets_;
}

SharedBuffer Context::one(DType dtype) {
  constexpr std::uint16_t kHalfOne = 0x3c00;
  const auto holding = [&](auto number) { return uploaded(std::as_bytes(std::span(&number, 1))); };
  const std::scoped_lock lock(mutex_);
  SharedBuffer& one = ones_[dtype];
  if (!one) one = dtype == DType::Float64 ? holding(1.0) : dtype == DType::Float32 ? holding(1.0F) : holding(kHalfOne);
  return one;
}

}  // namespace clstats::tensor
