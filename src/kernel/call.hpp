// One run of a user's kernel: set the arguments, run, and read the outputs.
#pragma once

#include "kernel/shape.hpp"

namespace clstats::kernel {

class Call {
 public:
  explicit Call(const BuiltKernel& kernel) : kernel_(kernel), slots_(kernel.parameters.size()) {}

  /// Converts the numbers, and uploads them if the parameter is a pointer. For a local one, they are a count of items.
  void set(std::size_t parameter, NumberType type, std::span<const std::byte> numbers);

  /// Whether the parameter is a pointer to this type in a buffer.
  bool takes_buffer_of(std::size_t parameter, NumberType type) const;
  enum class Access { InPlace, KeepOriginal };
  /// The buffer must outlive the call.
  void set(std::size_t parameter, NumberType type, const runtime::Buffer& buffer, Access access);

  /// Returns when the kernel has finished. With no `items`, there is one for each item of the global arrays, which must
  /// then be equally long. An output that was not set starts as a zero for each work-item, and local memory that was
  /// not set has an item for each in a group. Gives the number of launches.
  std::size_t run(Sizes items, const Sizes& group, const std::function<void()>& poll = {});

  /// Of an array: how many numbers it has, where they are, and their values.
  std::size_t length(std::size_t parameter) const { return slots_[parameter].length; }
  const runtime::Buffer& buffer(std::size_t parameter) const;
  void read(std::size_t parameter, NumberType type, std::span<std::byte> numbers) const;

 private:
  struct Slot {
    bool is_set = false;
    std::size_t length = 0;
    std::vector<std::byte> value;
    runtime::Buffer owned;
    const runtime::Buffer* borrowed = nullptr;
  };

  void set_length(std::size_t parameter, std::size_t length);
  void allocate(std::size_t parameter);
  std::size_t bytes(std::size_t parameter) const {
    return length(parameter) * kernel_.parameters[parameter].type.bytes;
  }
  std::size_t common_length() const;
  void require_inputs() const;
  std::vector<runtime::KernelArgument> arguments(std::size_t group_items) const;

  const BuiltKernel& kernel_;
  std::vector<Slot> slots_;
};

}  // namespace clstats::kernel
