#pragma once

#include <deque>
#include <mutex>

#include "runtime/device.hpp"

namespace clstats::runtime {

/// Keeps the memory of destroyed buffers for the next ones, since a GPU driver takes milliseconds to supply it.
/// New memory has exactly the size asked for, so that a simulator sees an access just past the end.
class BufferPool {
 public:
  BufferPool(cl::Context context, std::size_t max_idle_bytes) : context_(context), max_idle_bytes_(max_idle_bytes) {}

  Buffer take(std::size_t bytes);
  /// Memory that others may hold is released and not kept.
  void give_back(cl::Owned<cl::Memory> memory, std::size_t capacity, bool is_shared);

  Buffer adopt(cl::Memory memory);
  cl::Memory share(Buffer& buffer) const;

  /// Returns all idle memory to the driver, and says whether there was any.
  bool trim();

  /// Trims, and keeps nothing from now on.
  void close();

  PoolStatistics statistics() const;

  /// The driver's handle to a buffer from this pool; null for an empty one.
  cl::Memory memory_of(const Buffer& buffer) const;

 private:
  struct Block {
    cl::Owned<cl::Memory> memory;
    std::size_t capacity = 0;
  };

  Block take_idle(std::size_t bytes);
  Buffer lend(Block block, std::size_t bytes, bool is_shared);

  cl::Context context_;
  std::size_t max_idle_bytes_;
  mutable std::mutex mutex_;
  std::deque<Block> idle_;  // oldest first
  PoolStatistics statistics_;
};

}  // namespace clstats::runtime
