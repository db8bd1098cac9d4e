#include "kernel/shape.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace clstats::kernel {
namespace {

std::string spell(const Sizes& sizes) {
  std::string text;
  for (const std::size_t size : sizes) text += (text.empty() ? "" : " x ") + std::to_string(size);
  return text;
}

Sizes required_group(const BuiltKernel& kernel, std::size_t dimensions) {
  Sizes group(kernel.limits.required_group_size.begin(), kernel.limits.required_group_size.end());
  if (group[0] == 0) return {};
  while (group.size() > dimensions && group.back() == 1) group.pop_back();
  return group;
}

void check_group(const BuiltKernel& kernel, const Sizes& items, const Sizes& group) {
  const std::string problem =
      kernel.name + "() cannot run " + spell(items) + " work-items in groups of " + spell(group);
  if (group.size() != items.size()) throw Error(problem + ": the two need as many dimensions.");
  if (const Sizes required = required_group(kernel, items.size()); !required.empty() && required != group)
    throw Error(problem + ": its reqd_work_group_size is " + spell(required) + ".");
  // Not the kernel's own limit, which a driver may understate. It refuses a launch that is too large.
  const runtime::DeviceInfo& device = kernel.device.info();
  if (product(group) == 0 || product(group) > device.max_group_size)
    throw Error(problem + ": on " + device.name + ", a group holds from 1 to " + std::to_string(device.max_group_size) +
                ".");
  for (std::size_t i = 0; i < items.size(); ++i)
    if (items[i] % group[i] != 0)
      throw Error(problem + ": the groups must be full. Round the size up, and test the index in the kernel.");
}

/// Code that works in groups often halves them again and again, so it gets a power of two.
std::size_t largest_divisor(std::size_t items, std::size_t limit, Awareness awareness) {
  if (awareness == Awareness::Groups) return std::gcd(items, std::bit_floor(limit));
  while (items % limit != 0) --limit;
  return limit;
}

}  // namespace

std::size_t product(const Sizes& sizes) {
  constexpr std::size_t kMost = std::numeric_limits<std::size_t>::max() / 256;  // so that a size in bytes fits too
  std::size_t total = 1;
  for (const std::size_t size : sizes) {
    if (size != 0 && total > kMost / size) throw Error("A size of " + spell(sizes) + " is too large for any device.");
    total *= size;
  }
  return total;
}

std::vector<Range> plan_ranges(const BuiltKernel& kernel, const Sizes& items, Sizes group) {
  if (items.empty() || items.size() > 3)
    throw Error(kernel.name + "() was given a size in " + std::to_string(items.size()) + " dimensions. Give 1 to 3.");
  if (product(items) == 0) return {};
  if (group.empty()) group = required_group(kernel, items.size());
  if (!group.empty()) {
    check_group(kernel, items, group);
    return {{items, group, {}}};
  }

  const bool is_gpu = kernel.device.info().type == runtime::DeviceType::Gpu;
  std::size_t room = std::clamp<std::size_t>(kernel.limits.max_group_size, 1, is_gpu ? 256 : 64);
  room = std::min(room, kernel.device.info().max_group_size);
  if (items.size() == 1 && kernel.awareness == Awareness::OwnIndex) {
    const std::size_t rest = items[0] % room, most = items[0] - rest;
    std::vector<Range> ranges;
    if (most > 0) ranges.push_back({{most}, {room}, {}});
    // A CPU driver compiles again for each size of group.
    if (rest > 0) ranges.push_back({{rest}, {is_gpu ? rest : 1}, {most}});
    return ranges;
  }
  for (const std::size_t size : items) {
    const std::size_t side = std::min(room, kernel.limits.max_group_sides[group.size()]);
    group.push_back(largest_divisor(size, side, kernel.awareness));
    room /= group.back();
  }
  return {{items, group, {}}};
}

}  // namespace clstats::kernel
