// Brings a job's results home, batch by batch. Those of one length go straight into the client's memory, where a CPU
// device writes large ones itself. Those whose length varies are padded on the device, and packed end to end here, so
// that one long result costs only its own room.
#pragma once

#include "exec/launcher.hpp"
#include "runtime/fresh_memory.hpp"

namespace clstats::exec {

class Delivery {
 public:
  /// `ragged` is the planner's: the results that vary in length, and the further results that give their lengths.
  Delivery(runtime::Device& device, Client& client, Report& report, const std::map<std::size_t, std::size_t>& ragged,
           std::int32_t elements)
      : device_(device), client_(client), report_(report), ragged_(ragged), elements_(elements) {}
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;
  /// Waits for any launch that may be writing the client's memory, as one is after an interrupt.
  ~Delivery();

  /// The client's memory for one result of a batch, as a buffer. It is empty unless the device can write there.
  runtime::Buffer lend(Launcher& launcher, const Kernel& kernel, std::size_t result, const Batch& batch);
  /// Readies the client's memory for a batch while it runs.
  void prepare(Launcher& launcher, const Kernel& kernel, const Batch& batch);
  void take(Launcher& launcher, Kernel& kernel, const std::vector<runtime::Buffer>& results, const Batch& batch);
  void finish();

 private:
  struct Packed {
    ir::Scalar type{};
    std::vector<std::byte> bytes;
  };

  std::span<std::byte> room(Launcher& launcher, const Kernel& kernel, std::size_t result, const Batch& batch);
  /// Gives the greatest length.
  std::int32_t pack(std::size_t result, ir::Scalar type, const runtime::Buffer& values, const runtime::Buffer& lengths);

  runtime::Device& device_;
  Client& client_;
  Report& report_;
  const std::map<std::size_t, std::size_t>& ragged_;
  std::int32_t elements_;
  std::map<std::size_t, std::span<std::byte>> rooms_;
  std::map<std::size_t, Packed> packed_;
  std::vector<std::vector<std::future<void>>> touches_;
  bool has_lent_ = false;
};

}  // namespace clstats::exec
