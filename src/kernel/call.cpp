#include "kernel/call.hpp"

#include <algorithm>
#include <set>

namespace clstats::kernel {
namespace {

using Space = Parameter::Space;

bool is_array(const Parameter& parameter) {
  return parameter.space == Space::Global || parameter.space == Space::Constant;
}

void fill_with_zeros(runtime::Device& device, const runtime::Buffer& buffer) {
  const std::vector<std::byte> zeros(std::min<std::size_t>(buffer.size(), 1 << 20));
  device.upload(buffer, 0, zeros);
  for (std::size_t filled = zeros.size(); filled < buffer.size(); filled *= 2)
    device.copy(buffer, 0, buffer, filled, std::min(filled, buffer.size() - filled));
}

}  // namespace

void Call::set_length(std::size_t parameter, std::size_t length) {
  const Parameter& declared = kernel_.parameters[parameter];
  const std::string problem = kernel_.describe(parameter) + " has length " + std::to_string(length) +
                              ", and its type is " + declared.declared_type + ". Give ";
  if (declared.space == Space::Private && length != declared.width)
    throw Error(problem + (declared.width == 1 ? "one number." : std::to_string(declared.width) + " numbers."));
  if (length % declared.width != 0) throw Error(problem + "a multiple of " + std::to_string(declared.width) + ".");
  slots_[parameter].length = length;
  slots_[parameter].is_set = true;
}

/// An empty array still gets an item, since a null pointer would crash a CPU device's host.
void Call::allocate(std::size_t parameter) {
  const Parameter& declared = kernel_.parameters[parameter];
  slots_[parameter].owned = kernel_.device.allocate(std::max(bytes(parameter), declared.type.bytes * declared.width));
}

void Call::set(std::size_t parameter, NumberType type, std::span<const std::byte> numbers) {
  const Parameter& declared = kernel_.parameters[parameter];
  const std::string what = kernel_.describe(parameter);
  if (declared.space == Space::Local) {
    std::uint32_t count = 0;
    if (numbers.size() == type.bytes)
      convert(type, numbers, {NumberType::Kind::Unsigned, sizeof count}, std::as_writable_bytes(std::span(&count, 1)),
              what);
    if (count == 0) throw Error(what + " is local memory. Give the number of its items, from 1.");
    return set_length(parameter, count * declared.width);
  }
  set_length(parameter, numbers.size() / type.bytes);
  std::vector<std::byte> converted;
  if (type != declared.type) {
    converted.resize(bytes(parameter));
    convert(type, numbers, declared.type, converted, what);
    numbers = converted;
  }
  if (is_array(declared)) {
    allocate(parameter);
    kernel_.device.upload(buffer(parameter), 0, numbers);
  } else {
    slots_[parameter].value.assign(numbers.begin(), numbers.end());
  }
}

bool Call::takes_buffer_of(std::size_t parameter, NumberType type) const {
  return is_array(kernel_.parameters[parameter]) && kernel_.parameters[parameter].type == type;
}

void Call::set(std::size_t parameter, NumberType type, const runtime::Buffer& buffer, Access access) {
  const Parameter& declared = kernel_.parameters[parameter];
  if (!takes_buffer_of(parameter, type))
    throw Error(kernel_.describe(parameter) + " is a device array of " + std::string(type.name()) +
                ", and its type is " + declared.declared_type +
                ". A device array is not converted, so make one of that type.");
  set_length(parameter, buffer.size() / type.bytes);
  if (buffer.size() == 0) {
    allocate(parameter);
  } else if (declared.is_output && access == Access::KeepOriginal) {
    allocate(parameter);
    kernel_.device.copy(buffer, 0, slots_[parameter].owned, 0, buffer.size());
  } else {
    slots_[parameter].borrowed = &buffer;
  }
}

const runtime::Buffer& Call::buffer(std::size_t parameter) const {
  return slots_[parameter].borrowed != nullptr ? *slots_[parameter].borrowed : slots_[parameter].owned;
}

void Call::require_inputs() const {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Parameter& declared = kernel_.parameters[i];
    if (!slots_[i].is_set && !declared.is_output && declared.space != Space::Local)
      throw Error(kernel_.describe(i) + " is missing. Only outputs and local memory may be left out.");
  }
}

std::size_t Call::common_length() const {
  std::set<std::size_t> lengths;
  std::string described;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Parameter& declared = kernel_.parameters[i];
    if (!slots_[i].is_set || declared.space != Space::Global) continue;
    lengths.insert(length(i) / declared.width);
    described +=
        (described.empty() ? "`" : ", `") + declared.name + "` has " + std::to_string(length(i) / declared.width);
  }
  if (lengths.size() == 1) return *lengths.begin();
  throw Error(kernel_.name + "() needs `.size`, the number of work-items, as " +
              (lengths.empty() ? "it was given no array." : "its arrays differ in length: " + described + "."));
}

std::vector<runtime::KernelArgument> Call::arguments(std::size_t group_items) const {
  std::vector<runtime::KernelArgument> arguments;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Parameter& declared = kernel_.parameters[i];
    if (is_array(declared)) {
      arguments.emplace_back(&buffer(i));
    } else if (declared.space == Space::Local) {
      const std::size_t size = slots_[i].is_set ? bytes(i) : group_items * declared.width * declared.type.bytes;
      arguments.emplace_back(runtime::LocalMemory{size});
    } else {
      arguments.emplace_back(std::span<const std::byte>(slots_[i].value));
    }
  }
  return arguments;
}

std::size_t Call::run(Sizes items, const Sizes& group, const std::function<void()>& poll) {
  require_inputs();
  if (items.empty()) items = {common_length()};
  const std::vector<Range> ranges = plan_ranges(kernel_, items, group);
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].is_set || !kernel_.parameters[i].is_output) continue;
    set_length(i, product(items) * kernel_.parameters[i].width);
    allocate(i);
    fill_with_zeros(kernel_.device, buffer(i));
  }
  for (const Range& range : ranges)
    kernel_.device.launch_range(kernel_.program, kernel_.name.c_str(), arguments(product(range.group)), range.items,
                                range.group, range.offset);
  kernel_.device.wait(poll);
  return ranges.size();
}

void Call::read(std::size_t parameter, NumberType type, std::span<std::byte> numbers) const {
  const Parameter& declared = kernel_.parameters[parameter];
  if (type == declared.type) return kernel_.device.download(buffer(parameter), 0, numbers);
  std::vector<std::byte> stored(bytes(parameter));
  kernel_.device.download(buffer(parameter), 0, stored);
  convert(declared.type, stored, type, numbers, "The output `" + declared.name + "` of " + kernel_.name + "()");
}

}  // namespace clstats::kernel
