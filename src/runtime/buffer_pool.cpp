#include "runtime/buffer_pool.hpp"

#include <algorithm>
#include <utility>

#include "runtime/system.hpp"

namespace clstats::runtime {

constexpr std::size_t kMaxIdleBlocks = 256;  // Keeps the search short.

void Buffer::GiveBack::operator()(cl::Memory memory) const {
  if (!is_forked_child()) pool->give_back(cl::Owned<cl::Memory>(memory), capacity, is_shared);
}

Buffer BufferPool::take(std::size_t bytes) {
  if (bytes == 0) return {};
  Block block = take_idle(bytes);
  if (!block.memory)
    block = {cl::create("allocate " + std::to_string(bytes) + " bytes", cl::api().CreateBuffer, context_,
                        cl::kMemoryReadWrite, bytes, nullptr),
             bytes};
  return lend(std::move(block), bytes, false);
}

Buffer BufferPool::adopt(cl::Memory memory) {
  if (!memory) return {};
  if (cl::query<cl::Context>(cl::api().GetMemObjectInfo, memory, cl::kMemoryContext) != context_)
    throw Error(
        "This OpenCL buffer belongs to another context. Make it in the device's own context, or copy its data.");
  const auto bytes = cl::query<cl::Size>(cl::api().GetMemObjectInfo, memory, cl::kMemorySize);
  cl::check(cl::api().RetainMemObject(memory), "share a buffer");
  return lend({cl::Owned<cl::Memory>(memory), bytes}, bytes, true);
}

cl::Memory BufferPool::share(Buffer& buffer) const {
  buffer.memory_.get_deleter().is_shared = true;
  return memory_of(buffer);
}

Buffer BufferPool::lend(Block block, std::size_t bytes, bool is_shared) {
  Buffer buffer;
  buffer.memory_ = {block.memory.release(), {this, block.capacity, is_shared}};
  buffer.size_ = bytes;
  const std::scoped_lock lock(mutex_);
  statistics_.bytes_in_use += block.capacity;
  statistics_.peak_bytes_in_use = std::max(statistics_.peak_bytes_in_use, statistics_.bytes_in_use);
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
  ++(best == idle_.end() ? statistics_.misses : statistics_.hits);
  if (best == idle_.end()) return {};
  Block block = std::move(*best);
  idle_.erase(best);
  statistics_.idle_bytes -= block.capacity;
  return block;
}

void BufferPool::give_back(cl::Owned<cl::Memory> memory, std::size_t capacity, bool is_shared) {
  const std::scoped_lock lock(mutex_);
  statistics_.bytes_in_use -= capacity;
  if (is_shared || capacity > max_idle_bytes_) return;
  idle_.push_back({std::move(memory), capacity});
  statistics_.idle_bytes += capacity;
  while (statistics_.idle_bytes > max_idle_bytes_ || idle_.size() > kMaxIdleBlocks) {
    statistics_.idle_bytes -= idle_.front().capacity;
    idle_.pop_front();
  }
}

bool BufferPool::trim() {
  const std::scoped_lock lock(mutex_);
  idle_.clear();
  return std::exchange(statistics_.idle_bytes, 0) > 0;
}

void BufferPool::close() {
  {
    const std::scoped_lock lock(mutex_);
    max_idle_bytes_ = 0;
  }
  trim();
}

PoolStatistics BufferPool::statistics() const {
  const std::scoped_lock lock(mutex_);
  return statistics_;
}

cl::Memory BufferPool::memory_of(const Buffer& buffer) const {
  if (buffer.memory_ && buffer.memory_.get_deleter().pool != this)
    throw Error("This data is on another device, or was lost in a fault of this one. Copy it to the device again.");
  return buffer.memory_.get();
}

}  // namespace clstats::runtime
