#include "driver/planner.hpp"

#include <algorithm>
#include <cmath>

#include "codegen/cost.hpp"
#include "ir/print.hpp"
#include "passes/dead_code.hpp"
#include "passes/fission.hpp"
#include "passes/pauses.hpp"
#include "passes/shapes.hpp"

namespace clstats::driver {
namespace {

using Role = ir::Stage::Role;
using Staging = exec::Overrides::Staging;

/// A smaller gain than this is not worth a build, which takes tenths of a second for a GPU and seconds for a CPU.
double negligible_seconds(const ir::Target& target) { return target.cpu ? 0.05 : 1.5e-3; }
/// The same when a build is due anyway.
constexpr double kSmallJobSeconds = 1.5e-3;

constexpr double kNegligibleRatio = 1.25;
/// A While often takes many times what the model supposes.
constexpr double kOpenEndedFactor = 4;
/// What each further stage is charged for its build, which many calls share.
constexpr double kStageSeconds = 1e-4;
/// A wave that takes longer than this needs pauses.
constexpr double kLongWaveSeconds = 2 * ir::kLaunchTargetSeconds;
/// The part of a launch that a loop may take without a pause in it.
constexpr double kUnpausedShare = 1.0 / 16;
/// The library's product works in tiles, and wastes them on anything smaller.
constexpr int kMinBatchedRows = 64;
constexpr int kMinBatchedInner = 24;
constexpr int kMinBatchedColumns = 2;
/// A table takes a launch and a build of its own.
constexpr int kMinSharingElements = 16;

ir::Function with_lengths(const ir::Function& function, std::map<std::size_t, std::size_t>& ragged_results) {
  return ir::derive(function, [&](ir::Rewriter& r) {
    r.visit_until(function.body(), &function.body().terminator());
    ir::Values results = r.copies_of(function.results());
    for (std::size_t k = 0; k < function.results().size(); ++k) {
      ir::Value length = results[k]->type.array ? r.builder().length(results[k]) : nullptr;
      if (length == nullptr || ir::is_uniform(length)) continue;
      ragged_results[k] = results.size();
      results.push_back(length);
    }
    return results;
  });
}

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

bool Planner::is_clearly_slower(double seconds, double best_seconds) const {
  return seconds > best_seconds * kNegligibleRatio + negligible_seconds(target_);
}

Planner::Planner(const ir::Function& function, const ir::Target& target)
    : function_(with_lengths(function, ragged_results_)),
      target_(target),
      plain_(ir::finish(ir::optimize_plainly(ir::Plan(function_)), false)),
      shapes_(function_),
      size_parameters_(ir::size_parameters(function_)) {}

Kernel& Planner::kernel(const ir::Stage& stage, const ir::Schedule& schedule, const Job& job) {
  if (!schedule.is_resumable)
    return kernels_.try_emplace({&stage, schedule, ""}, stage.finished, schedule).first->second;
  ir::Evaluator sizes(job.parameters);
  const double steps = job.overrides.steps_per_launch ? static_cast<double>(*job.overrides.steps_per_launch)
                                                      : kUnpausedShare * steps_per_launch(target_);
  const ir::Function pausing = add_pauses(stage.finished, sizes, schedule.lanes_per_task(), steps);
  return kernels_.try_emplace({&stage, schedule, print(pausing)}, pausing, schedule).first->second;
}

exec::Buildable& Planner::step_kernel(const ir::Stage& stage) {
  if (!step_kernels_.contains(&stage)) step_kernels_.emplace(&stage, exec::step_kernel(stage, target_));
  return step_kernels_.at(&stage);
}

void Planner::forbid_local_arenas() {
  allows_local_arenas_ = false;
  choices_.clear();
}

void Planner::expect_long_tasks() {
  has_long_tasks_ = true;
  choices_.clear();
}

std::optional<std::int64_t> Planner::arena_share(const ir::Stage& stage, const ir::Schedule& schedule,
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

ir::Estimate Planner::estimate(const ir::Stage& stage, const ir::Schedule& schedule, const Job& job,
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

  ir::Evaluator sizes(job.parameters);
  const bool is_local = schedule.has_local_arena;
  const auto share = target_.cpu ? 0 : arena_share(stage, schedule, sizes, !is_local);
  if (!share || (is_local && (*share == 0 || !allows_local_arenas_))) return {INFINITY, 0};

  if (exchange_bytes(stage.finished, schedule) + (is_local ? *share : 0) > local_memory_limit(target_))
    return {INFINITY, 0};
  ir::Estimate time = estimate_time(stage.function, {work, stage_sizes[0] > 1, *share}, schedule, target_, sizes);
  const bool has_loops = has_node(stage.function, [&](const ir::Node& node) {
    return job.overrides.steps_per_launch ? is_loop(node.kind) : ir::is_metered(node);
  });
  if ((has_long_tasks_ || job.overrides.steps_per_launch) && has_loops) time.wave_seconds = INFINITY;
  // Local memory does not last from one launch to the next.
  if (is_local && time.wave_seconds > kLongWaveSeconds) return {INFINITY, 0};
  return {batches * time.seconds, time.wave_seconds};
}

Strategy Planner::estimated(Strategy strategy, const Job& job) const {
  const double batches = least_batches(*strategy.plan, job);
  strategy.seconds = strategy.longest_stage_seconds = 0;
  for (std::size_t k = 0; k < strategy.schedules.size(); ++k) {
    const ir::Estimate time = estimate(strategy.plan->stages()[k], strategy.schedules[k], job, batches);
    const auto& iterations = strategy.plan->stages()[k].iterations;
    strategy.seconds +=
        time.seconds *
        (iterations ? static_cast<double>(ir::Evaluator(job.parameters)(iterations->results()[0]).bits) : 1);
    const ir::Stage& stage = strategy.plan->stages()[k];
    if (stage.role != Role::Routine && !stage.runs_once && time.seconds > strategy.longest_stage_seconds)
      std::tie(strategy.longest_stage, strategy.longest_stage_seconds) = std::pair(k, time.seconds);
    strategy.schedules[k].is_resumable = time.wave_seconds > kLongWaveSeconds || strategy.schedules[k].refills;
  }
  return strategy;
}

std::vector<ir::Schedule> Planner::candidates(const ir::Stage& stage, const Job& job) const {
  std::vector<ir::Schedule> schedules = ir::schedules_for(target_, job.overrides.style);
  if (stage.role != Role::Tasks) return {schedules.front()};
  for (const ir::Schedule& each : target_.cpu ? std::vector<ir::Schedule>{} : std::vector(schedules)) {
    if (each.style != ir::Schedule::Style::Vector) schedules.push_back(with_local_arena(each));

    if (each.style == ir::Schedule::Style::Item && !stage.runs_once &&
        (job.count > resident_workers(target_, each) || job.overrides.steps_per_launch) &&
        job.overrides.has_local_arena == std::nullopt && is_one_while(stage.function, job))
      schedules.emplace_back(each).refills = true;
  }
  return schedules;
}

Strategy Planner::schedule(const ir::Plan& plan, const Job& job) const {
  Strategy strategy{&plan, {}};
  const double batches = least_batches(plan, job);
  for (const ir::Stage& stage : plan.stages()) {
    std::vector<std::tuple<bool, bool, bool, double, ir::Schedule>> ranked;
    for (const ir::Schedule& each : candidates(stage, job)) {
      const double seconds = estimate(stage, each, job, batches).seconds;
      ranked.emplace_back(std::isinf(seconds), job.overrides.group_size.value_or(each.group_size) != each.group_size,
                          job.overrides.has_local_arena.value_or(each.has_local_arena) != each.has_local_arena, seconds,
                          each);
    }
    strategy.schedules.push_back(std::get<ir::Schedule>(std::ranges::min(ranked)));
  }
  return estimated(strategy, job);
}

Planner::Tuned& Planner::tuned_plan(const Job& job, bool is_long_job) {
  ir::Evaluator sizes(job.parameters);
  const auto is_large = [&](const ir::Node& product) {
    const auto extent = [&](std::size_t k) { return sizes(product.operands[k]).bits; };
    return std::all_of(product.operands.begin() + 2, product.operands.end(), ir::is_uniform) &&
           extent(2) >= kMinBatchedRows && extent(3) >= kMinBatchedInner && extent(4) * job.count >= kMinBatchedColumns;
  };
  // A lone element shares its work with none, and hoisting would only keep it from being split.
  const bool hoists = job.count > 1 || !job.is_expression;
  auto [compiled_in, key] = shapes_.note(job.parameters, is_long_job);
  key.push_back(hoists ? 1 : 0);
  const bool tabulates = is_long_job && job.count >= kMinSharingElements;
  key.push_back(tabulates ? 1 : 0);
  ir::walk(function_, [&, &key = key](const ir::Node& node) {
    if (node.kind == ir::Kind::Product) key.push_back(is_large(node) ? 1 : 0);
  });
  if (!tuned_.contains(key))
    tuned_.try_emplace(key, ir::stage(function_, {compiled_in, hoists, is_large}), sizes, target_, tabulates);
  return with_setup_split(tuned_.at(key), job);
}

Planner::Tuned& Planner::with_setup_split(Tuned& tuned, const Job& job) {
  if (!tuned.unfused.stages().front().runs_once) return tuned;
  const ir::Stage& setup = tuned.fused.stages().front();
  const bool is_long = is_clearly_slower(estimate(setup, schedule(tuned.fused, job).schedules[0], job, 1).seconds, 0);
  if (!is_long && job.overrides.staging != Staging::Fission) return tuned;
  ir::Evaluator sizes(job.parameters);
  const auto key = std::pair(&tuned, ir::fission_outline(setup.function, sizes));
  if (key.second.empty()) return tuned;
  if (!split_setups_.contains(key)) {
    ir::Plan plan = tuned.unfused;
    plan.split_setup([&](ir::Plan shared) { return ir::optimize_with_fission(std::move(shared), sizes, target_); });
    split_setups_.try_emplace(key, plan, sizes, target_, tuned.tabulates);
  }
  return split_setups_.at(key);
}

const ir::Plan* Planner::fission_plan(Tuned& tuned, const Job& job) {
  ir::Evaluator sizes(job.parameters);
  const std::vector<int> outline = ir::fission_outline(tuned.fused.last(), sizes);
  if (outline.empty()) return nullptr;
  if (!tuned.split.contains(outline))
    tuned.split.emplace(outline, ir::finish(ir::optimize_with_fission(tuned.unfused, sizes, target_), tuned.tabulates));
  return &tuned.split.at(outline);
}

Strategy Planner::choose_plain(const Job& job) { return schedule(plain_, job); }

Planner::Sizes Planner::sizes_in(const Job& job) const {
  Sizes sizes{{job.count}, job.overrides};
  for (ir::Value parameter : size_parameters_) sizes.first.push_back(job.parameters.at(parameter->node->number).bits);
  return sizes;
}

std::vector<Strategy> Planner::rivals(const Strategy& strategy, const Job& job) const {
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

void Planner::settle(const Job& job, Strategy strategy) {
  strategy.is_measured = true;
  if (!job.whole_count) choices_[sizes_in(job)] = strategy;
}

Strategy Planner::choose(const Job& job) {
  constexpr std::size_t kMostChoices = 256;
  const Sizes key = sizes_in(job);
  if (const auto known = choices_.find(key); known != choices_.end()) return known->second;
  if (choices_.size() >= kMostChoices) choices_.clear();
  return choices_[key] = choose_afresh(job);
}

Strategy Planner::choose_afresh(const Job& job) {
  const exec::Overrides& overrides = job.overrides;
  const bool is_free = overrides == exec::Overrides{};
  // A job that the plain plan does quickly cannot gain from another.
  if (is_free && !used_.empty() && used_.front().first.plan == &plain_) {
    Strategy first = estimated(used_.front().first, job);
    if (!is_clearly_slower(first.seconds, 0)) return first;
  }
  Strategy plain = choose_plain(job);
  if (overrides.staging == Staging::Plain) return plain;
  // All small jobs share one kernel, in this process and in the disk cache.
  Strategy plainest = estimated({&plain_, {ir::schedules_for(target_).front()}}, job);

  const bool is_open_ended = has_node(function_, [](const ir::Node& node) { return node.kind == ir::Kind::While; });
  const bool is_long = is_clearly_slower(plain.seconds * (is_open_ended ? kOpenEndedFactor : 1), 0);
  if (is_free && used_.empty() && !is_long && plainest.seconds <= kSmallJobSeconds) return plainest;
  Tuned& plans = tuned_plan(job, overrides.staging || is_long);
  const ir::Plan* split = fission_plan(plans, job);
  if (overrides.staging)
    return schedule(overrides.staging == Staging::Fission && split != nullptr ? *split : plans.fused, job);

  // The model misses much of what tuning saves, so a long job is always tuned.
  std::vector<Strategy> fresh{schedule(plans.fused, job)};
  if (!is_long) fresh.push_back(plain);
  if (split != nullptr) fresh.push_back(schedule(*split, job));
  Strategy best = std::ranges::min(fresh, {}, [&](const Strategy& each) {
    // Stages take memory too.
    const double handicap = each.plan == split ? kNegligibleRatio : 1;
    return each.seconds * handicap + kStageSeconds * static_cast<double>(each.schedules.size());
  });
  if (!is_free) return best;
  for (const auto& [earlier, correction] : used_) {
    if ((earlier.plan != &plain_ || is_long) && earlier.plan != &plans.fused && earlier.plan != split) continue;
    Strategy again = estimated(earlier, job);
    if (!is_clearly_slower(again.seconds, best.seconds)) return again;
  }
  return !is_long && plainest.seconds <= best.seconds + kSmallJobSeconds ? plainest : best;
}

bool Planner::has_run(const Strategy& strategy) const {
  return std::ranges::any_of(used_, [&](const auto& entry) { return entry.first == strategy; });
}

std::optional<double>& Planner::correction(const Strategy& strategy) {
  const auto use = std::ranges::find_if(used_, [&](const auto& entry) { return entry.first == strategy; });
  return use != used_.end() ? use->second : used_.emplace_back(strategy, std::nullopt).second;
}

}  // namespace clstats::driver
