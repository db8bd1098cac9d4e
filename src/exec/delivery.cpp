#include "exec/delivery.hpp"

#include <algorithm>

#include "runtime/stopwatch.hpp"

namespace clstats::exec {

void Delivery::take(Launcher& launcher, Kernel& kernel, const std::map<std::size_t, std::size_t>& ragged,
                    const std::vector<runtime::Buffer>& results, const Batch& batch) {
  for (std::size_t k = 0; k + ragged.size() < results.size(); ++k) {
    const runtime::Timer timer(report_.seconds.download);
    const int slot = kernel.memory.outputs[k];
    const ir::Scalar type = kernel.memory.slots[slot].type;
    if (const auto lengths = ragged.find(k); lengths != ragged.end()) {
      launcher.fit_capacity(kernel, slot, pack(k, type, results[k], results[lengths->second]));
      continue;
    }
    const auto width = static_cast<std::size_t>(launcher.capacity(kernel, slot));
    if (!rooms_.contains(k)) rooms_[k] = client_.room_for(k, type, width * elements_);
    device_.download(results[k], 0, rooms_[k].subspan(batch.first_element * width * size_of(type), results[k].size()));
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
