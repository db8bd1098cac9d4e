// A GPU reaches only pinned host memory by DMA. Given ordinary memory, its driver copies through pinned memory on one
// thread, and that copy is several times slower than the bus. So we do the copying: a transfer is cut into pieces, and
// each piece passes through a slot of a pinned ring in two steps, a copy on one of several threads and a DMA. The steps
// of different pieces overlap. Only the caller talks to the driver, on the device's one queue, which keeps the transfer
// in order with launches.
#pragma once

#include <span>
#include <vector>

#include "runtime/copy_threads.hpp"
#include "runtime/device.hpp"

namespace clstats::runtime {

/// One transfer at a time.
class StagingRing {
 public:
  StagingRing(cl::Context context, cl::Queue queue, const Staging& staging);
  ~StagingRing();

  void upload(cl::Memory memory, std::size_t offset, std::span<const std::byte> from);
  void download(cl::Memory memory, std::size_t offset, std::span<std::byte> to);

 private:
  struct Slot {
    std::byte* pinned = nullptr;
    std::future<void> copy;
    cl::Owned<cl::Event> dma;

    void wait();
  };

  template <class First, class Second>
  void pipeline(std::size_t size, std::size_t lead, First first_step, Second second_step);

  cl::Queue queue_;
  Staging staging_;
  std::vector<Slot> slots_;
  cl::Owned<cl::Memory> pinned_;
  CopyThreads threads_;
};

}  // namespace clstats::runtime
