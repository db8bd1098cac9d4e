#include "exec/inputs.hpp"

#include <algorithm>

#include "runtime/stopwatch.hpp"

namespace clstats::exec {
namespace {

/// Sending this much takes no longer than finding out whether less would do.
constexpr std::size_t kSmallInput = 1 << 20;
constexpr std::size_t kSmallInputPerTask = 128;

}  // namespace

Inputs::~Inputs() {
  try {
    if (has_borrowed_) device_.wait();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a device that has failed reads nothing
  }
}

bool Inputs::can_borrow(std::span<const std::byte> bytes) const {
  const runtime::DeviceInfo& device = device_.info();
  return device.type == runtime::DeviceType::Cpu && device.shares_host_memory && bytes.size() > kSmallInput &&
         bytes.size() <= device.max_allocation;
}

std::span<const std::byte> Inputs::contents(int slot) const {
  const auto* bytes =
      slot < std::ssize(job_.inputs) ? std::get_if<std::span<const std::byte>>(&job_.inputs[slot]) : nullptr;
  return bytes != nullptr ? *bytes : std::span<const std::byte>{};
}

const Inputs::Sent& Inputs::send(int slot, std::span<const std::byte> bytes) {
  const auto offset = static_cast<std::size_t>(bytes.data() - contents(slot).data());
  Sent& sent = sent_[slot];
  if (sent.offset <= offset && offset + bytes.size() <= sent.offset + sent.buffer.size()) return sent;
  const runtime::Timer timer(report_.seconds.upload);
  sent.buffer = {};
  const bool borrows = can_borrow(bytes);
  has_borrowed_ |= borrows;
  sent = {borrows ? device_.borrow(bytes) : device_.allocate(bytes.size()), offset, sent.bytes_so_far + bytes.size()};
  if (!borrows) device_.upload(sent.buffer, 0, bytes);
  return sent;
}

const runtime::Buffer& Inputs::whole(int slot) {
  const auto* resident =
      slot < std::ssize(job_.inputs) ? std::get_if<const runtime::Buffer*>(&job_.inputs[slot]) : nullptr;
  return resident != nullptr ? **resident : send(slot, contents(slot)).buffer;
}

std::span<const std::byte> Inputs::needed(const ir::Function& function, ir::Value input, std::int32_t first_element,
                                          std::int64_t tasks) {
  const auto all = contents(input->node->number);
  const std::size_t size = size_of(input->type.scalar);
  const ir::Window window = reach(function, input, static_cast<std::int64_t>(all.size() / size), uniform_,
                                  {first_element, tasks, [this](int slot) { return contents(slot); }});
  return all.subspan(window.first * size, (window.end - window.first) * size);
}

Inputs::Part Inputs::part(const ir::Function& function, ir::Value input, std::int32_t first_element,
                          std::int64_t tasks) {
  const int slot = input->node->number;
  const auto all = contents(slot);
  const bool fits = all.size() <= device_.info().max_allocation;
  const bool is_small = all.size() <= std::max(kSmallInput, kSmallInputPerTask * static_cast<std::size_t>(tasks));
  if ((fits && is_small) || can_borrow(all) || sent_[slot].buffer.size() == all.size()) return {&whole(slot)};
  const auto bytes = needed(function, input, first_element, tasks);
  // Parts that overlap, as a matrix's rows do, would soon cost more than the whole.
  if (sent_[slot].bytes_so_far + bytes.size() > all.size() && fits) return {&whole(slot)};
  const Sent& sent = send(slot, bytes);
  return {&sent.buffer, static_cast<std::int64_t>(sent.offset / size_of(input->type.scalar))};
}

bool Inputs::fit(const ir::Function& function, std::int32_t first_element, std::int64_t tasks) {
  const std::size_t most = device_.info().max_allocation;
  return std::ranges::all_of(function.preamble().nodes, [&](const ir::Node* node) {
    return node->kind != ir::Kind::Input || contents(node->number).size() <= most ||
           needed(function, node->result(), first_element, tasks).size() <= most / 2;
  });
}

}  // namespace clstats::exec
