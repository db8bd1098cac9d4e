#include "exec/delivery.hpp"

#include <algorithm>

#include "runtime/opencl.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/system.hpp"

namespace clstats::exec {

Delivery::~Delivery() {
  try {
    if (has_lent_) device_.wait();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a device that has failed writes nothing
  }
}

/// `take` still downloads the buffer, which OpenCL asks for, and which is free where the driver has made no copy.
runtime::Buffer Delivery::lend(Launcher& launcher, const Kernel& kernel, std::size_t result, const Batch& batch) {
  namespace cl = runtime::cl;
  constexpr std::int64_t kFewValues = 1 << 17;
  constexpr cl::Ulong kUseHostPointer = 1 << 3;
  if (device_.info().type != runtime::DeviceType::Cpu || !device_.info().shares_host_memory ||
      result + ragged_.size() >= kernel.memory.outputs.size() || ragged_.contains(result) ||
      batch.tasks * launcher.capacity(kernel, kernel.memory.outputs[result]) <= kFewValues)
    return {};
  const std::span<std::byte> bytes = room(launcher, kernel, result, batch);
  if (bytes.size() > device_.info().max_allocation) return {};
  runtime::prefer_huge_pages(bytes);
  has_lent_ = true;
  return device_.adopt(cl::create("lend memory to the device", cl::api().CreateBuffer, device_.handles().context,
                                  cl::kMemoryReadWrite | kUseHostPointer, bytes.size(), bytes.data())
                           .get());
}

std::span<std::byte> Delivery::room(Launcher& launcher, const Kernel& kernel, std::size_t result, const Batch& batch) {
  const int slot = kernel.memory.outputs[result];
  const ir::Scalar type = kernel.memory.slots[slot].type;
  const auto width = static_cast<std::size_t>(launcher.capacity(kernel, slot));
  if (!rooms_.contains(result)) rooms_[result] = client_.room_for(result, type, width * elements_);
  return rooms_[result].subspan(batch.first_element * width * size_of(type), batch.tasks * width * size_of(type));
}

void Delivery::prepare(Launcher& launcher, const Kernel& kernel, const Batch& batch) {
  touches_.clear();
  for (std::size_t k = 0; k + ragged_.size() < kernel.memory.outputs.size(); ++k) {
    if (!ragged_.contains(k)) touches_.push_back(runtime::touch_pages(room(launcher, kernel, k, batch)));
  }
}

void Delivery::take(Launcher& launcher, Kernel& kernel, const std::vector<runtime::Buffer>& results,
                    const Batch& batch) {
  for (std::size_t k = 0; k + ragged_.size() < results.size(); ++k) {
    const runtime::Timer timer(report_.seconds.download);
    touches_.clear();
    const int slot = kernel.memory.outputs[k];
    if (const auto lengths = ragged_.find(k); lengths != ragged_.end()) {
      const ir::Scalar type = kernel.memory.slots[slot].type;
      launcher.fit_capacity(kernel, slot, pack(k, type, results[k], results[lengths->second]));
    } else {
      device_.download(results[k], 0, room(launcher, kernel, k, batch));
    }
  }
}

std::int32_t Delivery::pack(std::size_t result, ir::Scalar type, const runtime::Buffer& values,
                            const runtime::Buffer& lengths) {
  std::vector<std::int32_t>& all_lengths = report_.lengths[result];
  const std::size_t count = lengths.size() / sizeof(std::int32_t);
  all_lengths.resize(all_lengths.size() + count);
  const auto own_lengths = std::span(all_lengths).last(count);
  device_.download(lengths, 0, std::as_writable_bytes(own_lengths));
  const auto padded = std::make_unique_for_overwrite<std::byte[]>(values.size());
  device_.download(values, 0, {padded.get(), values.size()});

  Packed& packed = packed_[result];
  packed.type = type;
  for (std::size_t task = 0; task < count; ++task) {
    const std::byte* start = padded.get() + task * (values.size() / count);
    packed.bytes.insert(packed.bytes.end(), start, start + own_lengths[task] * size_of(type));
  }
  return std::ranges::max(own_lengths);
}

void Delivery::finish() {
  for (const auto& [result, packed] : packed_) {
    const runtime::Timer timer(report_.seconds.download);
    std::ranges::copy(packed.bytes,
                      client_.room_for(result, packed.type, packed.bytes.size() / size_of(packed.type)).begin());
  }
}

}  // namespace clstats::exec
