#include "driver/planner.hpp"

#include <algorithm>
#include <cmath>

#include "codegen/cost.hpp"
#include "passes/dead_code.hpp"
#include "passes/products.hpp"

#include "passes/fission.hpp"

namespace clstats::driver {
namespace {

using Role = ir::Stage::Role;
using Staging = exec::Overrides::Staging;

/// A smaller gain than this is not worth a build, which takes tenths of a second for a GPU and seconds for a CPU.
double negligible_seconds(const ir::Target& target) { return target.cpu ? 0.05 : 1.5e-3; }
/// The same when a build is due anyway.
constexpr double kSmallJobSeconds = 1.5e-3;

constexpr double kNegligibleRatio = 1.25;
/// The library's product works in tiles, and wastes them on anything smaller.
constexpr int kMinBatchedRows = 64;
constexpr int kMinBatchedInner = 24;
constexpr int kMinBatchedColumns = 2;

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

/// A stage with many tasks for each element forces small batches, which may leave the other stages short of tasks.
double least_batches(const ir::Plan& plan, const Job& job) {
  double most_tasks = 1;
  for (const ir::Stage& stage : plan.stages()) {
    if (stage.role == Role::Tasks) most_tasks = std::max(most_tasks, static_cast<double>(sizes_of(stage, job)[0]));
  }
  return std::clamp<double>(std::ceil(job.count * most_tasks * sizeof(double) / exec::kMaxBatchBytes), 1,
                            std::max(job.count, 1));
}

bool moves_values_about(const ir::Function& function) {
  return has_node(
      function, [](const ir::Node& node) { return node.kind == ir::Kind::Run && node.routine != ir::Routine::Where; });
}

}  // namespace

std::vector<std::string> describe(const Strategy& strategy) {
  std::vector<std::string> texts;
  for (const ir::Stage& stage : strategy.plan->stages()) {
    texts.push_back(stage.role == Role::Product ? "the library's matrix product"
                                                : describe(strategy.schedules[texts.size()]));
  }
  return texts;
}

bool Planner::is_clearly_slower(double seconds, double best_seconds) const {
  return seconds > best_seconds * kNegligibleRatio + negligible_seconds(target_);
}

Planner::Planner(const ir::Function& function, const ir::Target& target)
    : function_(with_lengths(function, ragged_results_)), target_(target), plain_(ir::optimize(ir::Plan(function_))) {}

Kernel& Planner::kernel(const ir::Stage& stage, const ir::Schedule& schedule) {
  return kernels_
      .try_emplace({&stage, schedule.style, schedule.group_size, schedule.has_local_arena}, stage.function, schedule)
      .first->second;
}

bool Planner::fits_local_memory(const ir::Stage& stage, const ir::Schedule& schedule, const Job& job) const {
  if (!allows_local_arenas_) return false;
  const KernelKey key{&stage, schedule.style, schedule.group_size, true};
  if (!local_plans_.contains(key)) local_plans_[key] = ir::plan_memory(stage.function, schedule);
  ir::Evaluator sizes(job.parameters);
  std::int64_t bytes = 0;
  for (const ir::Slot& slot : local_plans_.at(key).slots) {
    std::int64_t longest = 0;
    for (ir::Value length : slot.lengths) longest = std::max(longest, sizes.bound(length).value_or(ir::kIntMax));
    if (slot.in_arena()) bytes += arena_bytes(slot, longest, schedule);
  }
  return bytes <= local_arena_limit(target_, schedule);
}

double Planner::estimate_seconds(const ir::Stage& stage, const ir::Schedule& schedule, const Job& job,
                                 double batches) const {
  if (stage.role == Role::Setup) batches = 1;
  double work = stage.role == Role::Setup ? 1 : job.count / batches;
  for (const std::int64_t size : sizes_of(stage, job)) work *= static_cast<double>(size);
  if (stage.role == Role::Product) return batches * ir::estimate_product_seconds(work, target_);
  if (schedule.has_local_arena && !fits_local_memory(stage, schedule, job)) return INFINITY;
  ir::Evaluator sizes(job.parameters);
  return batches * ir::estimate_seconds(stage.function, work, schedule, target_, sizes);
}

double Planner::estimate_seconds(const Strategy& strategy, const Job& job) const {
  const double batches = least_batches(*strategy.plan, job);
  double seconds = 0;
  for (std::size_t k = 0; k < strategy.schedules.size(); ++k)
    seconds += estimate_seconds(strategy.plan->stages()[k], strategy.schedules[k], job, batches);
  return seconds;
}

Strategy Planner::schedule(const ir::Plan& plan, const Job& job) const {
  Strategy strategy{&plan, {}};
  const double batches = least_batches(plan, job);
  for (const ir::Stage& stage : plan.stages()) {
    const auto seconds = [&](const ir::Schedule& schedule) { return estimate_seconds(stage, schedule, job, batches); };
    std::vector<ir::Schedule> schedules = ir::schedules_for(target_, job.overrides.style);
    if (!target_.cpu && stage.role != Role::Product && moves_values_about(stage.function)) {
      for (const ir::Schedule& each : std::vector(schedules)) {
        if (each.style != ir::Schedule::Style::Vector) schedules.push_back(with_local_arena(each));
      }
    }
    strategy.schedules.push_back(std::ranges::min(schedules, {}, seconds));
  }
  return strategy;
}

Planner::Tuned& Planner::tuned_plan(const Job& job) {
  constexpr int kGeneric = -1;
  constexpr int kLarge = -2;
  const auto is_large = [&](const ir::Node& product) {
    const auto extent = [&](std::size_t k) { return ir::Evaluator(job.parameters)(product.operands[k]).bits; };
    return std::all_of(product.operands.begin() + 2, product.operands.end(), ir::is_uniform) &&
           extent(2) >= kMinBatchedRows && extent(3) >= kMinBatchedInner && extent(4) * job.count >= kMinBatchedColumns;
  };
  // A lone element shares its work with none, and hoisting would only keep it from being split.
  const bool hoists = job.count > 1 || !job.is_expression;
  std::vector<int> key{hoists ? 1 : 0};
  ir::Assumptions small;
  ir::walk(function_, [&](const ir::Node& node) {
    if (node.kind != ir::Kind::Product || !ir::is_uniform(node.operands[3])) return;
    const ir::Literal inner = ir::Evaluator(job.parameters)(node.operands[3]);
    if (inner.bits >= 0 && inner.bits <= ir::kSmallInnerDimension) {
      small.fixed.emplace_back(node.operands[3], inner);
      key.push_back(static_cast<int>(inner.bits));
    } else {
      key.push_back(is_large(node) ? kLarge : kGeneric);
    }
  });
  if (!tuned_.contains(key)) tuned_.emplace(key, ir::stage(function_, {small, hoists, is_large}));
  return with_setup_split(tuned_.at(key), job);
}

Planner::Tuned& Planner::with_setup_split(Tuned& tuned, const Job& job) {
  const ir::Stage& setup = tuned.fused.stages().front();
  if (setup.role != Role::Setup) return tuned;
  const bool is_long = is_clearly_slower(estimate_seconds(setup, ir::schedules_for(target_).back(), job, 1), 0);
  if (!is_long && job.overrides.staging != Staging::Fission) return tuned;
  ir::Evaluator sizes(job.parameters);
  const auto key = std::pair(&tuned, ir::fission_outline(setup.function, sizes));
  if (key.second.empty()) return tuned;
  if (!split_setups_.contains(key)) {
    ir::Plan plan = tuned.unfused;
    plan.split_setup([&](ir::Plan shared) { return ir::optimize_with_fission(std::move(shared), sizes, target_); });
    split_setups_.emplace(key, plan);
  }
  return split_setups_.at(key);
}

const ir::Plan* Planner::fission_plan(Tuned& tuned, const Job& job) {
  ir::Evaluator sizes(job.parameters);
  const std::vector<int> outline = ir::fission_outline(tuned.fused.last(), sizes);
  if (outline.empty()) return nullptr;
  if (!tuned.split.contains(outline))
    tuned.split.emplace(outline, ir::optimize_with_fission(tuned.unfused, sizes, target_));
  return &tuned.split.at(outline);
}

Strategy Planner::choose_plain(const Job& job) { return schedule(plain_, job); }

Strategy Planner::choose(const Job& job) {
  if (job.overrides.staging == Staging::Plain) return choose_plain(job);
  // A job that the plain plan does in next to no time cannot gain from another.
  if (!used_.empty() && !job.overrides.staging && !job.overrides.style && used_.front().first.plan == &plain_ &&
      !is_clearly_slower(estimate_seconds(used_.front().first, job), 0))
    return used_.front().first;
  Tuned& plans = tuned_plan(job);
  const ir::Plan& tuned = plans.fused;
  const ir::Plan* split = fission_plan(plans, job);
  if (job.overrides.staging) {
    return schedule(job.overrides.staging == Staging::Fission && split != nullptr ? *split : tuned, job);
  }

  std::vector<Strategy> fresh{choose_plain(job), schedule(tuned, job)};
  if (split != nullptr) fresh.push_back(schedule(*split, job));
  const auto seconds = [&](const Strategy& strategy) { return estimate_seconds(strategy, job); };
  Strategy best = std::ranges::min(fresh, {}, seconds);
  if (job.overrides.style) return best;

  const double fastest = seconds(best);
  for (const auto& use : used_) {
    const Strategy& strategy = use.first;
    const bool fits_job = strategy.plan == &plain_ || strategy.plan == &tuned || strategy.plan == split;
    if (fits_job && !is_clearly_slower(seconds(strategy), fastest)) return strategy;
  }
  // All small jobs share one kernel, in this process and in the disk cache.
  Strategy plainest{&plain_, {ir::schedules_for(target_).front()}};
  return seconds(plainest) <= fastest + kSmallJobSeconds ? plainest : best;
}

std::optional<double>& Planner::correction(const Strategy& strategy) {
  const auto use = std::ranges::find_if(used_, [&](const auto& entry) { return entry.first == strategy; });
  return use != used_.end() ? use->second : used_.emplace_back(strategy, std::nullopt).second;
}

}  // namespace clstats::driver
