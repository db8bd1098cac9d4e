#include "driver/scheduler.hpp"

#include <algorithm>
#include <cmath>

#include "codegen/vectors.hpp"

namespace clstats::driver {
namespace {

using Role = ir::Stage::Role;

/// A wave that takes longer than this needs pauses.
constexpr double kLongWaveSeconds = 2 * ir::kLaunchTargetSeconds;
/// Arenas of this size in all count as doubling the time: no cache holds them, and others may need the memory.
constexpr double kVastArenaBytes = 0x1p32;

/// Whether nearly all of a task is one While, as in a simulation of events. Tasks then differ much in length, and yet
/// lanes that are at different iterations run the same code.
bool is_one_while(const ir::Function& function, const Job& job) {
  constexpr double kNearlyAll = 0.95;
  ir::Evaluator sizes(job.parameters);
  int metered = 0;
  ir::walk(function, [&](const ir::Node& node) { metered += ir::is_metered(node) ? 1 : 0; });
  double all = 0;
  double in_loop = 0;
  for (const ir::Node* node : function.body().nodes) {
    all += estimate_steps(*node, sizes);
    if (node->kind == ir::Kind::While) in_loop = estimate_steps(*node, sizes);
  }
  return metered == 1 && in_loop >= kNearlyAll * all;
}

/// A stage with many tasks for each element forces small batches, which may leave the other stages short of tasks.
double least_batches(const ir::Plan& plan, const Job& job) {
  double most_tasks = 1;
  for (const ir::Stage& stage : plan.stages()) {
    if (stage.role != Role::Product && !stage.runs_once)
      most_tasks = std::max(most_tasks, static_cast<double>(sizes_of(stage, job)[0]));
  }
  return std::clamp<double>(std::ceil(job.count * most_tasks * sizeof(double) / exec::kMaxBatchBytes), 1,
                            std::max(job.count, 1));
}

/// Gives the strategy's next stage this schedule, with pauses if its time calls for them.
void add_stage(Strategy& strategy, ir::Schedule schedule, const ir::Estimate& time, const Job& job) {
  const std::size_t k = strategy.schedules.size();
  const ir::Stage& stage = strategy.plan->stages()[k];
  const auto iterations = stage.iterations ? ir::Evaluator(job.parameters)(stage.iterations->results()[0]).bits : 1;
  strategy.seconds += time.seconds * static_cast<double>(iterations);
  if (stage.role != Role::Routine && !stage.runs_once && time.seconds > strategy.longest_stage_seconds)
    std::tie(strategy.longest_stage, strategy.longest_stage_seconds) = std::pair(k, time.seconds);
  schedule.is_resumable = time.wave_seconds > kLongWaveSeconds || schedule.refills;
  strategy.schedules.push_back(schedule);
}

}  // namespace

std::vector<std::string> describe(const Strategy& strategy) {
  std::vector<std::string> texts;
  for (const ir::Stage& stage : strategy.plan->stages()) {
    texts.push_back(stage.role == Role::Product   ? "the library's matrix product"
                    : stage.role == Role::Routine ? "work-groups share each step"
                                                  : describe(strategy.schedules[texts.size()]));
  }
  return texts;
}

std::optional<std::int64_t> Scheduler::arena_share(const ir::Stage& stage, const ir::Schedule& schedule,
                                                   ir::Evaluator& sizes, bool may_guess) const {
  constexpr std::int64_t kGuessedLength = 100;
  const std::tuple key(&stage, schedule.lanes_per_task() > 1, schedule.has_local_arena);
  // It leaves out local slots, which would make a plan for each width.
  ir::Schedule plain = schedule;
  plain.local_slot_bytes = 0;
  if (!memory_plans_.contains(key)) memory_plans_[key] = ir::plan_memory(stage.finished, plain);
  std::int64_t bytes = 0;
  for (const ir::Slot& slot : memory_plans_.at(key).slots) {
    if (!slot.in_arena()) continue;
    std::int64_t longest = 0;
    for (ir::Value length : slot.lengths) {
      if (!may_guess && !sizes.bound(length)) return std::nullopt;
      longest = std::max(longest, sizes.bound(length).value_or(kGuessedLength));
    }
    bytes += arena_bytes(slot, longest, schedule);
  }
  return bytes;
}

ir::Estimate Scheduler::estimate(const ir::Stage& stage, const ir::Schedule& schedule, const Job& job,
                                 double batches) const {
  if (stage.runs_once) batches = 1;
  double work = stage.runs_once ? 1 : job.count / batches;
  const auto stage_sizes = sizes_of(stage, job);
  if (stage.role == Role::Routine) {
    ir::RoutineInfo::Sizes sizes{};
    std::copy_n(stage_sizes.begin(), std::min(sizes.size(), stage_sizes.size()), sizes.begin());
    return {batches * estimate_routine_seconds(stage.routine, sizes, work, target_), 0};
  }
  for (const std::int64_t size : stage_sizes) work *= static_cast<double>(size);
  if (stage.role == Role::Product) return {batches * ir::estimate_product_seconds(work, target_), 0};

  ir::Evaluator sizes(job.parameters, job.count);
  ir::Evaluator most(job.parameters);
  const bool is_local = schedule.has_local_arena;
  const bool is_gang = schedule.style == ir::Schedule::Style::Gang;
  if (is_gang && !can_vectorize(stage.finished)) return {INFINITY, 0};
  if (schedule.vector_width == ir::Schedule::kWidestVector && !job.overrides.group_size &&
      !repays_widest_vectors(stage.finished))
    return {INFINITY, 0};
  const auto share = target_.cpu && !is_gang ? 0 : arena_share(stage, schedule, is_local ? most : sizes, !is_local);
  if (!share || (is_local && (*share == 0 || !allows_local_arenas))) return {INFINITY, 0};

  if (exchange_bytes(stage.finished, schedule) + (is_local ? *share : 0) > local_memory_limit(target_))
    return {INFINITY, 0};
  ir::Estimate time = estimate_time(stage.function, {work, stage_sizes[0] > 1, *share}, schedule, target_, sizes);
  const bool has_loops = has_node(stage.function, [&](const ir::Node& node) {
    return job.overrides.steps_per_launch ? is_loop(node.kind) : ir::is_metered(node);
  });
  if ((expects_long_tasks || job.overrides.steps_per_launch) && has_loops) time.wave_seconds = INFINITY;
  // Local memory does not last from one launch to the next, and a gang cannot pause.
  if ((is_local || is_gang) && time.wave_seconds > kLongWaveSeconds) return {INFINITY, 0};
  // Pauses make a kernel far slower to build. So a guess alone does not call for them, and a loop that proves long
  // does.
  if (time.wave_seconds > kLongWaveSeconds && std::isfinite(time.wave_seconds)) {
    const ir::Load least{work, stage_sizes[0] > 1, *share, true};
    time.wave_seconds = estimate_time(stage.function, least, schedule, target_, sizes).wave_seconds;
  }
  const double workers = is_local ? 0 : std::min(work, static_cast<double>(resident_workers(target_, schedule)));
  return {batches * time.seconds * (1 + workers * static_cast<double>(*share) / kVastArenaBytes), time.wave_seconds};
}

Strategy Scheduler::estimated(const Strategy& strategy, const Job& job) const {
  const double batches = least_batches(*strategy.plan, job);
  Strategy again{.plan = strategy.plan, .is_measured = strategy.is_measured};
  for (const ir::Schedule& schedule : strategy.schedules)
    add_stage(again, schedule, estimate(again.plan->stages()[again.schedules.size()], schedule, job, batches), job);
  return again;
}

std::vector<ir::Schedule> Scheduler::candidates(const ir::Stage& stage, const Job& job) const {
  std::vector<ir::Schedule> schedules = ir::schedules_for(target_, job.overrides.style);
  if (stage.role != Role::Tasks) return {schedules.front()};
  for (ir::Schedule& each : schedules) {
    const int lanes = job.overrides.group_size.value_or(each.vector_width);
    if (each.has_vectors() && lanes <= ir::Schedule::kWidestVector) each.vector_width = lanes;
  }
  for (const ir::Schedule& each : target_.cpu ? std::vector<ir::Schedule>{} : std::vector(schedules)) {
    if (!each.has_vectors()) schedules.push_back(with_local_arena(each));

    if (each.style == ir::Schedule::Style::Item && !stage.runs_once &&
        (job.count > resident_workers(target_, each) || job.overrides.steps_per_launch) &&
        job.overrides.has_local_arena == std::nullopt && is_one_while(stage.function, job))
      schedules.emplace_back(each).refills = true;
  }
  return schedules;
}

Strategy Scheduler::schedule(const ir::Plan& plan, const Job& job) const {
  Strategy strategy{&plan, {}};
  const double batches = least_batches(plan, job);
  for (const ir::Stage& stage : plan.stages()) {
    std::vector<std::pair<ir::Schedule, ir::Estimate>> timed;
    for (const ir::Schedule& each : candidates(stage, job))
      timed.emplace_back(each, estimate(stage, each, job, batches));
    const auto [best, time] = std::ranges::min(timed, {}, [&](const auto& entry) {
      const ir::Schedule& each = entry.first;
      return std::tuple(std::isinf(entry.second.seconds), job.overrides.style.value_or(each.style) != each.style,
                        job.overrides.group_size.value_or(each.group_size) != each.group_size,
                        job.overrides.has_local_arena.value_or(each.has_local_arena) != each.has_local_arena,
                        entry.second.seconds, each);
    });
    add_stage(strategy, best, time, job);
  }
  return strategy;
}

std::vector<Strategy> Scheduler::rivals(const Strategy& strategy, const Job& job) const {
  constexpr double kWithinError = 2;
  constexpr std::size_t kMostRivals = 2;
  // The parts of a larger job must round alike.
  if (strategy.is_measured || job.whole_count || job.overrides != exec::Overrides{} || target_.cpu) return {};
  std::vector<Strategy> rivals;
  for (const ir::Schedule& each : candidates(strategy.plan->stages()[strategy.longest_stage], job)) {
    Strategy rival = strategy;
    rival.schedules[strategy.longest_stage] = each;
    rival = estimated(rival, job);
    if (rival != strategy && rival.seconds < kWithinError * strategy.seconds) rivals.push_back(rival);
  }
  std::ranges::sort(rivals, {}, &Strategy::seconds);
  rivals.resize(std::min(rivals.size(), kMostRivals));
  return rivals;
}

}  // namespace clstats::driver
