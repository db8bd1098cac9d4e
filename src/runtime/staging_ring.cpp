#include "runtime/staging_ring.hpp"

#include <algorithm>

namespace clstats::runtime {

constexpr std::size_t kDmasInFlight = 4;  // Enough that the bus never waits for the caller.

StagingRing::StagingRing(cl::Context context, cl::Queue queue, const Staging& staging)
    : queue_(queue), staging_(staging), slots_(2 * staging.threads + kDmasInFlight), threads_(staging.threads) {
  const std::size_t size = slots_.size() * staging.chunk_size;
  pinned_ = cl::create("allocate pinned memory", cl::api().CreateBuffer, context,
                       cl::kMemoryReadWrite | cl::kMemoryAllocHostPointer, size, nullptr);
  cl::Status status = cl::kSuccess;
  auto* start = static_cast<std::byte*>(cl::api().EnqueueMapBuffer(
      queue, pinned_.get(), cl::kBlocking, cl::kMapRead | cl::kMapWrite, 0, size, 0, nullptr, nullptr, &status));
  cl::check(status, "map pinned memory");
  for (std::size_t i = 0; i < slots_.size(); ++i) slots_[i].pinned = start + i * staging.chunk_size;
}

StagingRing::~StagingRing() {
  cl::api().EnqueueUnmapMemObject(queue_, pinned_.get(), slots_.front().pinned, 0, nullptr, nullptr);
}

void StagingRing::Slot::wait() {
  if (copy.valid()) copy.get();
  if (const auto pending = std::move(dma)) {
    cl::Event event = pending.get();
    cl::check(cl::api().WaitForEvents(1, &event), "finish a transfer");
  }
}

/// Starts both steps for every piece, the first step running `lead` pieces ahead of the second.
template <class First, class Second>
void StagingRing::pipeline(std::size_t size, std::size_t lead, First first_step, Second second_step) {
  // Smaller pieces give every thread a share of a short transfer.
  const std::size_t piece_size =
      std::clamp(size / staging_.threads, (staging_.chunk_size + 3) / 4, staging_.chunk_size);
  const std::size_t pieces = (size + piece_size - 1) / piece_size;
  const auto start = [&](auto& step, std::size_t piece) {
    Slot& slot = slots_[piece % slots_.size()];
    slot.wait();
    step(slot, piece * piece_size, std::min(piece_size, size - piece * piece_size));
  };
  try {
    for (std::size_t i = 0; i < pieces + lead; ++i) {
      if (i < pieces) start(first_step, i);
      if (i >= lead) start(second_step, i - lead);
    }
    for (Slot& slot : slots_) slot.wait();
  } catch (...) {
    // The caller's memory may be freed as soon as we leave.
    cl::api().Finish(queue_);
    for (Slot& slot : slots_) {
      slot.dma.reset();
      slot.wait();
    }
    throw;
  }
}

void StagingRing::upload(cl::Memory memory, std::size_t offset, std::span<const std::byte> from) {
  const auto copy = [&](Slot& slot, std::size_t at, std::size_t size) {
    slot.copy = threads_.copy(slot.pinned, from.data() + at, size);
  };
  const auto dma = [&](Slot& slot, std::size_t at, std::size_t size) {
    cl::Event event = nullptr;
    cl::check(cl::api().EnqueueWriteBuffer(queue_, memory, cl::kNonBlocking, offset + at, size, slot.pinned, 0, nullptr,
                                           &event),
              "copy data to the device");
    slot.dma.reset(event);
    cl::check(cl::api().Flush(queue_), "copy data to the device");
  };
  pipeline(from.size(), slots_.size() - kDmasInFlight, copy, dma);
}

void StagingRing::download(cl::Memory memory, std::size_t offset, std::span<std::byte> to) {
  const auto dma = [&](Slot& slot, std::size_t at, std::size_t size) {
    cl::Event event = nullptr;
    cl::check(cl::api().EnqueueReadBuffer(queue_, memory, cl::kNonBlocking, offset + at, size, slot.pinned, 0, nullptr,
                                          &event),
              "copy data from the device");
    slot.dma.reset(event);
    cl::check(cl::api().Flush(queue_), "copy data from the device");
  };
  const auto copy = [&](Slot& slot, std::size_t at, std::size_t size) {
    slot.copy = threads_.copy(to.data() + at, slot.pinned, size);
  };
  pipeline(to.size(), kDmasInFlight, dma, copy);
}

}  // namespace clstats::runtime
