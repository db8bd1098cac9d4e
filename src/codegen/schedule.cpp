#include "codegen/schedule.hpp"

#include <algorithm>
#include <bit>
#include <clstats/error.hpp>
#include <map>

namespace clstats::ir {

namespace {

int fitting_size(const Target& target, int size) {
  return std::min(size, static_cast<int>(std::bit_floor(static_cast<unsigned>(target.max_group_size))));
}

/// Two registers for each value hide the latency of one.
int paired_width(const Target& target, int most) {
  const auto width = static_cast<int>(std::bit_floor(static_cast<unsigned>(target.vector_width)));
  return std::clamp(2 * width, Schedule::kNarrowVector, most);
}

int vector_width_for(const Target& target) { return paired_width(target, Schedule::kWideVector); }

Schedule group_of(const Target& target, int size) {
  size = fitting_size(target, size);
  const bool has_warps = size >= Schedule::kWarp;
  return {.style = Schedule::Style::Group,
          .group_size = size,
          .vector_width = vector_width_for(target),
          .has_shuffles = has_warps && target.cuda_capability >= 3,
          .has_matrix_units = has_warps && target.cuda_capability >= 8,
          .local_slot_bytes = local_memory_limit(target)};
}

}  // namespace

std::vector<Schedule> schedules_for(const Target& target, std::optional<Schedule::Style> style) {
  using enum Schedule::Style;
  const Schedule item{Item, fitting_size(target, 128)};
  std::vector<Schedule> in_vectors;
  for (int width = vector_width_for(target); width <= paired_width(target, Schedule::kWidestVector); width *= 2) {
    in_vectors.push_back({Vector, 1, width});  // not every function can run in a gang
    if (style != Vector) in_vectors.push_back({Gang, 1, width});
  }
  if (style == Item) return {item};
  // PoCL's compiler takes time exponential in the number of barriers under branches.
  if (style == Group && target.cpu)
    throw Error("the group schedule is for GPUs; on a CPU device use item, vector or gang");
  if (style == Vector || style == Gang) return in_vectors;
  if (target.cpu) {
    // Vector code takes longer to build, which small jobs do not repay.
    in_vectors.insert(in_vectors.begin(), {Item, 1, vector_width_for(target)});
    return in_vectors;
  }
  std::vector<Schedule> schedules = style == Group ? std::vector<Schedule>{} : std::vector{item};
  for (const int size : {32, 128, 256, 512}) schedules.push_back(group_of(target, size));
  return schedules;
}

Schedule schedule_for_parts(const Target& target) { return group_of(target, target.cpu ? 1 : 256); }

Schedule with_local_arena(Schedule schedule) {
  constexpr int kNarrowGroup = 32;
  if (schedule.style == Schedule::Style::Item) schedule.group_size = std::min(schedule.group_size, kNarrowGroup);
  schedule.has_local_arena = true;
  return schedule;
}

int tile_doubles(const Schedule& schedule) {
  constexpr int kDepth = 16;
  const int lanes = schedule.has_matrix_units ? 1 : schedule.group_size;  // those take no strips
  const int down = lanes >= 512 ? 32 : lanes >= 128 ? 16 : lanes >= 8 ? 8 : 1;
  const int solved = std::min(schedule.group_size, 64);
  return kDepth * std::max(4 * down + 4 * (lanes / down) + 2, kDepth + solved + 2);
}

std::int64_t exchange_bytes(const Function& function, const Schedule& schedule) {
  const std::int64_t lanes = schedule.lanes_per_task();
  if (lanes == 1) return 0;
  std::map<Scalar, std::int64_t> cells{{Scalar::Double, 3 * lanes}};
  walk(function, [&](const Node& node) {
    std::map<Scalar, std::int64_t> own;
    if (node.kind == Kind::Run && info(node.routine).is_tiled) own[Scalar::Double] = tile_doubles(schedule);
    for (Value total : node.kind == Kind::Reduce || node.kind == Kind::Scan ? node.results : Values{}) {
      own[total->type.scalar == Scalar::Bool ? Scalar::Int : total->type.scalar] +=
          node.kind == Kind::Reduce && schedule.has_shuffles ? lanes / Schedule::kWarp : lanes;
    }
    for (const auto& [type, count] : own) cells[type] = std::max(cells[type], count);
  });
  std::int64_t bytes = 0;
  for (const auto& [type, count] : cells) bytes += count * static_cast<std::int64_t>(size_of(type));
  return bytes;
}

bool is_metered(const Node& loop) {
  constexpr std::int64_t kShortLoop = 1024;
  if (loop.kind != Kind::For) return loop.kind == Kind::While || loop.pauses;
  return loop.pauses || (!is_uniform(loop.operands[0]) && loop.operands[0]->range.high > kShortLoop);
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
  return std::int64_t{target.compute_units} * groups * schedule.workers_per_group();
}

std::string describe(const Schedule& schedule) {
  const std::string size = std::to_string(schedule.group_size);
  const std::string memory = schedule.has_local_arena ? ", in local memory"
                             : schedule.refills       ? ", with refills"
                             : schedule.is_resumable  ? ", with pauses"
                                                      : "";
  switch (schedule.style) {
    case Schedule::Style::Item:
      return "a work-item per task" + (schedule.group_size > 1 ? ", in groups of " + size : "") + memory;
    case Schedule::Style::Group: return "a work-group of " + size + " per task" + memory;
    case Schedule::Style::Gang: return "a lane per task, in vectors of " + std::to_string(schedule.vector_width);
    default: return "a work-item per task, with vectors of " + std::to_string(schedule.vector_width) + memory;
  }
}

}  // namespace clstats::ir
