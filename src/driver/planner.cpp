#include "driver/planner.hpp"

#include <algorithm>
#include <cmath>

#include "codegen/cost.hpp"
#include "ir/print.hpp"
#include "passes/dead_code.hpp"
#include "passes/fission.hpp"
#include "passes/pauses.hpp"
#include "passes/shapes.hpp"
#include "passes/subset_sums.hpp"

namespace clstats::driver {
namespace {

using Role = ir::Stage::Role;
using Staging = exec::Overrides::Staging;

/// A smaller gain than this is not worth a build, which takes tenths of a second for a GPU and seconds for a CPU.
double negligible_seconds(const ir::Target& target) { return target.cpu ? 0.05 : 1.5e-3; }
/// The same when a build is due anyway.
constexpr double kSmallJobSeconds = 1.5e-3;

constexpr double kNegligibleRatio = 1.25;
/// Where elements keep every core busy, fission can only let a part run in a gang. The model overrates that, and a CPU
/// builds the stages one after another.
constexpr int kElementsThatFillACore = 4;
constexpr double kFilledCpuHandicap = 3;
/// A While often takes many times what the model supposes.
constexpr double kOpenEndedFactor = 4;
/// What each further stage is charged for its build, which many calls share.
double stage_seconds(const ir::Target& target) { return target.cpu ? 0.02 : 1e-4; }
/// The part of a launch that a loop may take without a pause in it.
constexpr double kUnpausedShare = 1.0 / 16;
/// The library's product works in tiles, and wastes them on anything smaller.
constexpr int kMinBatchedRows = 64;
constexpr int kMinBatchedInner = 24;
constexpr int kMinBatchedColumns = 2;
/// How many sizes of job are remembered.
constexpr std::size_t kMostChoices = 256;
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

}  // namespace

bool Planner::is_clearly_slower(double seconds, double best_seconds) const {
  return seconds > best_seconds * kNegligibleRatio + negligible_seconds(target_);
}

Planner::Planner(const ir::Function& function, const ir::Target& target)
    : function_(with_lengths(function, ragged_results_)),
      target_(target),
      scheduler_(target),
      plain_(ir::finish(ir::optimize_plainly(ir::Plan(function_)), false)),
      shapes_(function_),
      size_parameters_(ir::size_parameters(function_)) {}

Kernel& Planner::kernel(const ir::Stage& stage, const ir::Schedule& schedule, const Job& job) {
  if (!schedule.is_resumable)
    return kernels_.try_emplace({&stage, schedule, ""}, stage.finished, schedule).first->second;
  if (resumable_kernels_.size() >= kMostChoices) resumable_kernels_.clear();
  Kernel*& known = resumable_kernels_[{&stage, schedule, sizes_in(job)}];
  if (known != nullptr) return *known;
  ir::Evaluator sizes(job.parameters);
  const double steps = job.overrides.steps_per_launch ? static_cast<double>(*job.overrides.steps_per_launch)
                                                      : kUnpausedShare * steps_per_launch(target_);
  const ir::Function pausing = add_pauses(stage.finished, sizes, schedule.lanes_per_task(), steps);
  known = &kernels_.try_emplace({&stage, schedule, print(pausing)}, pausing, schedule).first->second;
  return *known;
}

exec::Buildable& Planner::step_kernel(const ir::Stage& stage) {
  if (!step_kernels_.contains(&stage)) step_kernels_.emplace(&stage, exec::step_kernel(stage, target_));
  return step_kernels_.at(&stage);
}

void Planner::forbid_local_arenas() {
  scheduler_.allows_local_arenas = false;
  choices_.clear();
}

void Planner::limit_groups(int size) {
  target_.max_group_size = size;
  scheduler_.limit_groups(size);
  step_kernels_.clear();
  choices_.clear();
  used_.clear();
}

void Planner::expect_long_tasks() {
  scheduler_.expects_long_tasks = true;
  choices_.clear();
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
  const bool is_long = is_clearly_slower(
      scheduler_.estimate(setup, scheduler_.schedule(tuned.fused, job).schedules[0], job, 1).seconds, 0);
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

const ir::Plan* Planner::variant(const Tuned& tuned, std::map<std::vector<int>, ir::Plan>& made,
                                 const std::vector<int>& outline, Optimizer optimize, ir::Evaluator& sizes) const {
  if (outline.empty()) return nullptr;
  if (!made.contains(outline))
    made.emplace(outline, ir::finish(optimize(tuned.unfused, sizes, target_), tuned.tabulates));
  return &made.at(outline);
}

const ir::Plan* Planner::fission_plan(Tuned& tuned, const Job& job) const {
  ir::Evaluator sizes(job.parameters);
  return variant(tuned, tuned.split, ir::fission_outline(tuned.fused.last(), sizes), ir::optimize_with_fission, sizes);
}

const ir::Plan* Planner::product_plan(Tuned& tuned, const Job& job) const {
  ir::Evaluator sizes(job.parameters);
  return variant(tuned, tuned.with_products, ir::subset_outline(tuned.fused.last(), sizes),
                 ir::optimize_with_subset_products, sizes);
}

Strategy Planner::choose_plain(const Job& job) { return scheduler_.schedule(plain_, job); }

Planner::Sizes Planner::sizes_in(const Job& job) const {
  Sizes sizes{{job.count}, job.overrides};
  for (ir::Value parameter : size_parameters_) sizes.first.push_back(job.parameters.at(parameter->node->number).bits);
  return sizes;
}

void Planner::settle(const Job& job, Strategy strategy) {
  strategy.is_measured = true;
  if (!job.whole_count) choices_[sizes_in(job)] = strategy;
}

Strategy Planner::choose(const Job& job) {
  const Sizes key = sizes_in(job);
  if (const auto known = choices_.find(key); known != choices_.end()) return known->second;
  if (choices_.size() >= kMostChoices) choices_.clear();
  return choices_[key] = choose_afresh(job);
}

Strategy Planner::choose_forced(const Job& job) {
  if (job.overrides.staging == Staging::Plain) return choose_plain(job);
  Tuned& plans = tuned_plan(job, true);
  const ir::Plan* plan =
      job.overrides.staging == Staging::Fission ? fission_plan(plans, job) : product_plan(plans, job);
  return scheduler_.schedule(plan != nullptr ? *plan : plans.fused, job);
}

Strategy Planner::choose_afresh(const Job& job) {
  if (job.overrides.staging) return choose_forced(job);
  const bool is_free = job.overrides == exec::Overrides{};
  // A job that the plain plan does quickly cannot gain from another.
  if (is_free && !used_.empty() && used_.front().first.plan == &plain_) {
    Strategy first = scheduler_.estimated(used_.front().first, job);
    if (!is_clearly_slower(first.seconds, 0)) return first;
  }
  Strategy plain = choose_plain(job);
  // All small jobs share one kernel, in this process and in the disk cache.
  Strategy plainest = scheduler_.estimated({&plain_, {ir::schedules_for(target_).front()}}, job);

  const bool is_open_ended = has_node(function_, [](const ir::Node& node) { return node.kind == ir::Kind::While; });
  const bool is_long = is_clearly_slower(plain.seconds * (is_open_ended ? kOpenEndedFactor : 1), 0);
  if (is_free && used_.empty() && !is_long && plainest.seconds <= kSmallJobSeconds) return plainest;
  Tuned& plans = tuned_plan(job, is_long);
  const ir::Plan* split = fission_plan(plans, job);
  const ir::Plan* with_products = is_long ? product_plan(plans, job) : nullptr;

  // The model misses much of what tuning saves, so a long job is always tuned.
  std::vector<Strategy> fresh{scheduler_.schedule(plans.fused, job)};
  if (!is_long) fresh.push_back(plain);
  for (const ir::Plan* plan : {split, with_products}) {
    if (plan != nullptr) fresh.push_back(scheduler_.schedule(*plan, job));
  }
  Strategy best = std::ranges::min(fresh, {}, [&](const Strategy& each) {
    // Stages take memory too.
    double handicap = each.plan == split || each.plan == with_products ? kNegligibleRatio : 1;
    if (each.plan == split && target_.cpu && job.count >= kElementsThatFillACore * target_.compute_units)
      handicap = kFilledCpuHandicap;
    return each.seconds * handicap + stage_seconds(target_) * static_cast<double>(each.schedules.size());
  });
  if (!is_free) return best;
  for (const auto& [earlier, correction] : used_) {
    if (std::ranges::count(fresh, earlier.plan, &Strategy::plan) == 0) continue;
    Strategy again = scheduler_.estimated(earlier, job);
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
