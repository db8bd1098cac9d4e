#include "tensor/layout.hpp"

#include <algorithm>
#include <bit>

namespace clstats::tensor {
namespace {

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
std::int64_t power_of_two_above(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(n)));
}

Layout::Axis axis_of(const Chain& chain, const Sweep& sweep, std::size_t axis) {
  // A sweep with no axes has one position. It shares the kernel of a vector's.
  const auto stride = [&](const Array& array) { return sweep.shape.empty() ? 1 : array.stride_in(sweep.shape, axis); };
  Layout::Axis made{sweep.shape.empty() ? 1 : sweep.shape[axis], sweep.axes[axis], {}};
  made.strides.reserve(chain.sources.size() + sweep.targets.size());
  for (const Source& source : chain.sources) {
    made.strides.push_back(source.kind == Source::Kind::Number ? 0 : stride(source.array));
  }
  for (const Target& target : sweep.targets) {
    made.strides.push_back(target.reduced && made.reduced ? 0 : stride(target.array));
  }
  return made;
}

std::int64_t members_on_gpu(const Layout& layout, std::int64_t group_size, std::int64_t resident_items) {
  constexpr std::int64_t kPacksInCacheLine = 8;
  const std::int64_t cells_abreast =
      layout.reduces_inner() ? 1 : std::min(power_of_two_above(layout.cells()), kPacksInCacheLine);
  std::int64_t members = std::clamp<std::int64_t>(group_size / cells_abreast, 1, power_of_two_above(layout.turns()));
  // Sharing a cell costs barriers. Once cells fill the device, share only as far as keeps loads coalesced.
  while (members > (layout.reduces_inner() ? kPacksInCacheLine : 1) && layout.cells() >= 2 * resident_items / members)
    members /= 2;
  return members;
}

}  // namespace

Layout::Layout(const Chain& chain, const Sweep& sweep) {
  const bool on_cpu = sweep.targets[0].array.context->is_cpu();
  width_ = on_cpu ? 8 : 4;
  reduces_ = std::ranges::any_of(sweep.targets, &Target::reduced);
  for (std::size_t axis = sweep.shape.size(); axis-- > 0;) {
    if (sweep.shape[axis] != 1) add(axis_of(chain, sweep, axis));
  }
  if (axes_.empty()) add(axis_of(chain, sweep, std::max<std::size_t>(sweep.shape.size(), 1) - 1));

  // A CPU gains nothing by alignment, and its buffers may be a user's own memory.
  aligned_ = !on_cpu;
  const std::size_t sources = chain.sources.size();
  for (std::size_t k = 0; aligned_ && k < axes_[0].strides.size(); ++k) {
    if (spacing(k) != Spacing::Adjacent) continue;
    const Array& array = k < sources ? chain.sources[k].array : sweep.targets[k - sources].array;
    const auto keeps_step = [&](const Axis& axis) { return axis.strides[k] % width_ == 0; };
    aligned_ = array.offset % width_ == 0 && std::all_of(axes_.begin() + 1, axes_.end(), keeps_step);
  }
}

void Layout::add(Axis axis) {
  const auto inner =
      std::find_if(axes_.rbegin(), axes_.rend(), [&](const Axis& a) { return a.reduced == axis.reduced; });
  const auto follows = [&](std::int64_t outer, std::int64_t stride) { return outer == stride * inner->size; };
  if (inner != axes_.rend() && std::ranges::equal(axis.strides, inner->strides, follows)) {
    inner->size *= axis.size;
  } else {
    axes_.push_back(std::move(axis));
  }
}

Spacing Layout::spacing(std::size_t array) const {
  const std::int64_t stride = axes_[0].strides[array];
  return stride == 0 ? Spacing::Same : stride == 1 ? Spacing::Adjacent : Spacing::Apart;
}

std::int64_t Layout::extent(std::size_t axis) const { return divide_up(axes_[axis].size, axis == 0 ? width_ : 1); }

std::int64_t Layout::count(bool reduced) const {
  std::int64_t product = 1;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) product *= axes_[axis].reduced == reduced ? extent(axis) : 1;
  return product;
}

Schedule schedule(const Layout& layout, const Context& context, std::size_t widest) {
  constexpr std::size_t kGroupSize = 256;
  constexpr std::int64_t kResidentItemsPerUnit = 2048;
  const runtime::DeviceInfo& device = context.device().info();
  const bool on_cpu = context.is_cpu();

  Schedule plan;
  plan.group_size = static_cast<std::int64_t>(std::bit_floor(std::min({kGroupSize, device.max_group_size, widest})));
  if (layout.reduces() && on_cpu) plan.group_size = 1;
  if (layout.reduces() && !on_cpu) {
    plan.members = members_on_gpu(layout, plan.group_size, kResidentItemsPerUnit * device.compute_units);
  }
  plan.blocks = divide_up(layout.cells(), plan.group_size / plan.members);

  // Several groups for each unit even out the load. But a split must be worth its atomics, and one group collects all.
  const std::int64_t wanted = (on_cpu ? 8 : 32) * device.compute_units / plan.blocks;
  const std::int64_t worthwhile = layout.turns() / (on_cpu ? 1024 : 4 * plan.members);
  plan.splits = std::max<std::int64_t>(1, std::min({wanted, worthwhile, on_cpu ? wanted : 16 * plan.members}));
  return plan;
}

}  // namespace clstats::tensor
