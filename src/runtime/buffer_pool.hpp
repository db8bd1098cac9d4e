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
  void give_back(cl::Owned<cl::Memory> memory, std::size_t capacity);

  /// Returns all idle memory to the driver, and says whether there was any.
  bool trim();

  /// The driver's handle to a buffer from this pool; null for an empty one.
  cl::Memory memory_of(const Buffer& buffer) const;

 private:
  struct Block {
    cl::Owned<cl::Memory> memory;
    std::size_t capacity = 0;
  };

  Block take_idle(std::size_t bytes);

  cl::Context context_;
  std::size_t max_idle_bytes_;
  std::mutex mutex_;
  std::deque<Block> idle_;  // oldest first
  std::size_t idle_bytes_ = 0;
};

}  // namespace clstats::runtime
