#include "codegen/schedule.hpp"

#include <algorithm>
#include <bit>
#include <clstats/error.hpp>

namespace clstats::ir {

std::vector<Schedule> schedules_for(const Target& target, std::optional<Schedule::Style> style) {
  using enum Schedule::Style;
  const auto fit = [&](int size) {
    return std::min(size, static_cast<int>(std::bit_floor(static_cast<unsigned>(target.max_group_size))));
  };
  const Schedule item{Item, fit(128)};
  const Schedule narrow{Group, fit(32)};
  const Schedule wide{Group, fit(256)};
  const Schedule vector{Vector, 1};
  if (style == Item) return {item};
  // PoCL's compiler takes time exponential in the number of barriers under branches.
  if (style == Group && target.cpu) throw Error("the group schedule is for GPUs; on a CPU device use item or vector");
  if (style == Group) return {narrow, wide};
  if (style == Vector) return {vector};
  // Vector code doubles a kernel's build time, which small jobs do not repay.
  if (target.cpu) return {{Item, 1}, vector};
  return {item, narrow, wide};
}

Schedule with_local_arena(Schedule schedule) {
  constexpr int kNarrowGroup = 32;
  if (schedule.style == Schedule::Style::Item) schedule.group_size = std::min(schedule.group_size, kNarrowGroup);
  schedule.has_local_arena = true;
  return schedule;
}

std::int64_t local_arena_limit(const Target& target, const Schedule& schedule) {
  constexpr int kExchangeBytesPerLane = 64;
  return target.local_memory * 3 / 4 - std::int64_t{kExchangeBytesPerLane} * schedule.lanes_per_task();
}

int group_passes(const Node& loop) {
  int scans = 0;
  bool fails_late = false;  // then a later pass could meet an earlier iteration's failure
  for (const Node* node : loop.body().nodes) {
    walk(*node,
         [&](const Node& inner) { fails_late |= scans > 0 && inner.kind != Kind::While && own_effects(inner).fails; });
    scans += node->kind == Kind::Scan ? 1 : 0;
  }
  return fails_late ? 0 : scans + 1;
}

std::int64_t resident_workers(const Target& target, const Schedule& schedule) {
  constexpr int kLanesPerGpuUnit = 2048;
  constexpr int kGroupsPerGpuUnit = 32;
  constexpr int kGroupsPerCore = 8;  // more than one, to even out tasks of unequal length
  const int groups = target.cpu ? kGroupsPerCore : std::min(kGroupsPerGpuUnit, kLanesPerGpuUnit / schedule.group_size);
  return std::int64_t{target.compute_units} * groups * (schedule.group_size / schedule.lanes_per_task());
}

std::string describe(const Schedule& schedule) {
  const std::string size = std::to_string(schedule.group_size);
  const std::string memory = schedule.has_local_arena ? ", in local memory" : "";
  switch (schedule.style) {
    case Schedule::Style::Item:
      return "a work-item per task" + (schedule.group_size > 1 ? ", in groups of " + size : "") + memory;
    case Schedule::Style::Group: return "a work-group of " + size + " per task" + memory;
    default: return "a work-item per task, with vectors of " + std::to_string(Schedule::kVectorWidth);
  }
}

}  // namespace clstats::ir
