// A job's inputs on the device. A small one is sent whole; of a large one, the part that a launch can read. A
// CPU device reads a large one where it is.
#pragma once

#include "codegen/reach.hpp"
#include "exec/job.hpp"

namespace clstats::exec {

class Inputs {
 public:
  struct Part {
    const runtime::Buffer* buffer = nullptr;
    std::int64_t first = 0;  ///< the index of the buffer's first value
  };

  Inputs(runtime::Device& device, const Job& job, Report& report)
      : device_(device), job_(job), report_(report), uniform_(job.parameters) {}
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;
  /// Waits for any launch that may be reading the host's memory, as one is after an interrupt.
  ~Inputs();

  const runtime::Buffer& whole(int slot);
  /// `input` is one of the function's.
  Part part(const ir::Function& function, ir::Value input, std::int32_t first_element, std::int64_t tasks);
  /// Whether what these tasks read of each input fits in a buffer.
  bool fit(const ir::Function& function, std::int32_t first_element, std::int64_t tasks);
  /// Makes a stage's result the input in `slot` of later ones.
  void provide(int slot, runtime::Buffer buffer) { sent_[slot] = {std::move(buffer)}; }

 private:
  struct Sent {
    runtime::Buffer buffer;
    std::size_t offset = 0;        ///< in bytes
    std::size_t bytes_so_far = 0;  ///< of all the parts that have been here
  };

  /// Empty unless the host holds them.
  std::span<const std::byte> contents(int slot) const;
  std::span<const std::byte> needed(const ir::Function& function, ir::Value input, std::int32_t first_element,
                                    std::int64_t tasks);
  bool can_borrow(std::span<const std::byte> bytes) const;
  const Sent& send(int slot, std::span<const std::byte> bytes);

  runtime::Device& device_;
  const Job& job_;
  Report& report_;
  ir::Evaluator uniform_;
  std::map<int, Sent> sent_;
  bool has_borrowed_ = false;
};

}  // namespace clstats::exec
