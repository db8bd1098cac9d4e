#include "runtime/buffer_pool.hpp"

#include <utility>

#include "runtime/system.hpp"

namespace clstats::runtime {

constexpr std::size_t kMaxIdleBlocks = 256;  // Keeps the search short.

void Buffer::GiveBack::operator()(cl::Memory memory) const {
  if (!is_forked_child()) pool->give_back(cl::Owned<cl::Memory>(memory), capacity);
}

Buffer BufferPool::take(std::size_t bytes) {
  Buffer buffer;
  if (bytes == 0) return buffer;
  Block block = take_idle(bytes);
  if (!block.memory)
    block = {cl::create("allocate " + std::to_string(bytes) + " bytes", cl::api().CreateBuffer, context_,
                        cl::kMemoryReadWrite, bytes, nullptr),
             bytes};
  buffer.memory_ = {block.memory.release(), {this, block.capacity}};
  buffer.size_ = bytes;
  return buffer;
}

/// The closest fit that wastes at most a fifth of itself, or an empty block.
BufferPool::Block BufferPool::take_idle(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  auto best = idle_.end();
  for (auto block = idle_.begin(); block != idle_.end(); ++block) {
    const bool fits = block->capacity >= bytes && block->capacity - bytes <= bytes / 4;
    if (fits && (best == idle_.end() || block->capacity <= best->capacity)) best = block;
  }
  if (best == idle_.end()) return {};
  Block block = std::move(*best);
  idle_.erase(best);
  idle_bytes_ -= block.capacity;
  return block;
}

void BufferPool::give_back(cl::Owned<cl::Memory> memory, std::size_t capacity) {
  if (capacity > max_idle_bytes_) return;
  const std::scoped_lock lock(mutex_);
  idle_.push_back({std::move(memory), capacity});
  idle_bytes_ += capacity;
  while (idle_bytes_ > max_idle_bytes_ || idle_.size() > kMaxIdleBlocks) {
    idle_bytes_ -= idle_.front().capacity;
    idle_.pop_front();
  }
}

bool BufferPool::trim() {
  const std::scoped_lock lock(mutex_);
  idle_.clear();
  return std::exchange(idle_bytes_, 0) > 0;
}

cl::Memory BufferPool::memory_of(const Buffer& buffer) const {
  if (buffer.memory_ && buffer.memory_.get_deleter().pool != this)
    throw InternalError("a buffer was used on a device other than its own");
  return buffer.memory_.get();
}

}  // namespace clstats::runtime
