#include "driver/execution.hpp"

#include <algorithm>

#include <utility>

#include "codegen/cost.hpp"
#include "codegen/emit_steps.hpp"
#include "runtime/stopwatch.hpp"

namespace clstats::driver {
namespace {

using Role = ir::Stage::Role;

constexpr double kBatchSeconds = ir::kLaunchTargetSeconds;
constexpr double kMaxBatchGrowth = 16;

/// A job with this long to go can afford the builds of other schedules.
constexpr double kSecondsWorthComparing = 8;
constexpr double kClearGain = 1.1;
// Past both of these, a larger batch is no faster and only takes memory.
constexpr double kAmpleWaves = 4;
constexpr std::int64_t kAmpleBytes = 256 << 20;

}  // namespace

Execution::Execution(runtime::Device& device, Planner& planner, const Job& job, Client& client, Report& report,
                     const runtime::Buffer* resident)
    : planner_(planner),
      job_(job),
      client_(client),
      report_(report),
      resident_(resident),
      launcher_(device, job, report, [this] { client_.progress(static_cast<double>(done_) / job_.count); }),
      delivery_(device, client, report, planner.ragged_results(), job.count) {}

void Execution::run(const Strategy& strategy) {
  prepare(strategy);
  if (job_.logged_element) {
    fails_alone(*job_.logged_element);
    report_.log = launcher_.log();
    return;
  }
  // The model knows nothing of how long loops and library calls take, so it is trusted only once it has been checked.
  report_.estimate = strategy.seconds * job_.count / job_.whole_count.value_or(job_.count);
  const double per_element = strategy.longest_stage_seconds / job_.whole_count.value_or(job_.count);
  std::optional<double>& correction = planner_.correction(strategy);
  const double before = report_.seconds.run;
  wanted_ = correction ? kBatchSeconds / per_element / *correction
                       : std::min(kBatchSeconds / per_element, waves().least * kMaxBatchGrowth);

  if (run_batches(strategy)) {
    correction = (report_.seconds.run - before) / report_.estimate;
    warnings_.add_to(report_, job_.count);
    return delivery_.finish();
  }

  // Stages meet failures out of turn. Only the function as a whole can tell which comes first.
  if (stages_->size() > 1) {
    const Strategy plain = planner_.choose_plain(job_);
    prepare(plain);
    if (fails_alone(done_)) return;

    wanted_ = 0;
    has_compared_ = true;
    if (run_batches(plain)) throw InternalError("a stage failed where the whole function does not");
  }
  if (!fails_alone(done_ + status_.first_failed)) throw InternalError("an element failed in a batch but not alone");
}

void Execution::prepare(const Strategy& strategy) {
  stages_ = &strategy.plan->stages();

  kernels_.clear();
  programs_.clear();
  sizes_.clear();
  for (const ir::Stage& stage : *stages_) {
    const runtime::Timer timer(report_.seconds.compile);
    const ir::Schedule& schedule = strategy.schedules[kernels_.size()];
    kernels_.push_back(stage.role == Role::Tasks ? &planner_.kernel(stage, schedule, job_) : nullptr);
    programs_.push_back(stage.role == Role::Routine ? &planner_.step_kernel(stage) : kernels_.back());
    sizes_.push_back(sizes_of(stage, job_));
  }
  if (std::ranges::any_of(programs_, [](const exec::Buildable* each) { return each != nullptr && !each->program; }))
    client_.building();
  launcher_.build(programs_, strategy.seconds);
  report_.schedules = describe(strategy);
}

bool Execution::run_batches(const Strategy& strategy) {
  while (done_ < job_.count) {
    const auto seconds_each = run_batch();
    if (!seconds_each) return false;
    if (!has_compared_ && *seconds_each * (job_.count - done_) > kSecondsWorthComparing &&
        !compare_rivals(strategy, *seconds_each))
      return false;
  }
  return true;
}

bool Execution::compare_rivals(const Strategy& strategy, double seconds_each) {
  has_compared_ = true;
  Strategy best = strategy;
  for (const Strategy& rival : planner_.scheduler().rivals(strategy, job_)) {
    if (done_ == job_.count) break;
    prepare(rival);
    wanted_ = kBatchSeconds / seconds_each;
    const auto seconds = run_batch();
    if (!seconds) return false;
    if (*seconds * kClearGain < seconds_each) std::tie(best, seconds_each) = std::pair(rival, *seconds);
  }
  planner_.settle(job_, best);
  prepare(best);
  return true;
}

std::optional<double> Execution::run_batch() {
  for (std::int32_t count = fit_batch(wanted_);;) {
    const double before = report_.seconds.run;
    launcher_.take_longest_launch();
    warnings_.start_batch();
    const auto results = run_stages(count);
    if (status_.first_unfinished < status_.first_failed) {
      count = std::max(status_.first_unfinished, 1);  // those before the long result, or else that one alone
      continue;
    }
    if (status_.first_failed != exec::Status::kNone) return std::nullopt;
    delivery_.take(launcher_, *kernels_.back(), results, {done_, count});
    warnings_.count_batch();
    done_ += count;
    client_.progress(static_cast<double>(done_) / job_.count);
    wanted_ = count * std::min(kMaxBatchGrowth, kBatchSeconds / launcher_.take_longest_launch());
    return (report_.seconds.run - before) / count;
  }
}

std::vector<runtime::Buffer> Execution::run_stages(std::int32_t count) {
  // A large result costs the client a garbage collection and page faults, which a GPU need not wait for.
  bool needs_room = resident_ == nullptr && !planner_.target().cpu;
  const exec::Meanwhile make_room = [&] {
    if (std::exchange(needs_room, false)) delivery_.prepare(launcher_, *kernels_.back(), {done_, count});
  };
  std::vector<runtime::Buffer> results;
  for (std::size_t k = 0, loop_start = 0; k < kernels_.size(); ++k) {
    const ir::Stage& stage = (*stages_)[k];
    if (stage.runs_once && done_ > 0) continue;
    if (stage.opens_loop) loop_start = k;
    if (stage.role == Role::Product) {
      launcher_.inputs().provide(stage.outputs[0], launcher_.multiply(stage, count, make_room));
      continue;
    }
    const std::int32_t elements = stage.runs_once ? 1 : count;
    if (stage.role == Role::Routine) {
      results = launcher_.run_steps(stage, *programs_[k], elements);
    } else {
      exec::Batch batch{done_, elements * sizes_[k][0]};
      if (k + 1 == kernels_.size()) {
        batch.destination = resident_;
        batch.lend = [&](std::size_t result) {
          return delivery_.lend(launcher_, *kernels_[k], result, {done_, count});
        };
      }
      results = launcher_.run(*kernels_[k], batch, status_, stage.runs_once ? exec::Meanwhile{} : make_room);
      if (status_.first_failed != exec::Status::kNone) break;
      warnings_.add(launcher_.log(), stage.runs_once ? std::nullopt : std::optional(sizes_[k][0]));
    }
    if (stage.closes_loop && launcher_.has_any(results.back())) k = loop_start - 1;
    for (std::size_t j = 0; j < stage.outputs.size(); ++j)
      launcher_.inputs().provide(stage.outputs[j], std::move(results[j]));
  }
  return results;
}

bool Execution::fails_alone(std::int32_t element) {
  launcher_.run(*kernels_.back(), {element, 1}, status_);
  if (status_.first_failed == exec::Status::kNone) return false;
  report_.failure = exec::Failure{job_.is_expression ? 0 : element, status_.site, status_.details};
  return true;
}

Execution::Waves Execution::waves() const {
  const ir::Target& target = planner_.target();
  Waves waves{static_cast<double>(job_.count), 1};
  for (std::size_t k = 0; k < kernels_.size(); ++k) {
    if (kernels_[k] == nullptr || (*stages_)[k].runs_once) continue;
    const ir::Schedule& schedule = kernels_[k]->schedule;
    const std::int64_t workers =
        target.cpu ? std::int64_t{target.compute_units} * (schedule.has_vectors() ? schedule.workers_per_group() : 1)
                   : resident_workers(target, schedule);
    const double elements = std::max(static_cast<double>(workers) / std::max<double>(sizes_[k][0], 1), 1.0);
    waves = {std::min(waves.least, elements), std::max(waves.most, elements)};
  }
  return waves;
}

std::int32_t Execution::fit_batch(double wanted) {
  const std::int32_t left = job_.count - done_;
  const Waves wave = waves();
  wanted = std::max(wanted, wave.least);
  std::int64_t count = wanted * 1.5 >= left ? left : static_cast<std::int64_t>(wanted);
  for (std::size_t k = 0; k < kernels_.size(); ++k) {
    const ir::Stage& stage = (*stages_)[k];
    if (stage.runs_once) continue;
    std::int64_t values = stage.role == Role::Product   ? sizes_[k][0] * sizes_[k][2]
                          : stage.role == Role::Routine ? sizes_[k][0] + ir::kTallyBytes / 8
                                                        : 0;
    for (const int slot : kernels_[k] != nullptr ? kernels_[k]->memory.outputs : std::vector<int>{}) {
      values += sizes_[k][0] * launcher_.capacity(*kernels_[k], slot);
    }
    const std::int64_t bytes = 8 * std::max<std::int64_t>(values, 1);
    const std::int64_t ample = std::max(kAmpleBytes / bytes, static_cast<std::int64_t>(kAmpleWaves * wave.most));
    count = std::min({count, ample, launcher_.output_budget() / bytes});
    while (count > 1 && kernels_[k] != nullptr &&
           !launcher_.inputs().fit(kernels_[k]->function, done_, count * sizes_[k][0]))
      count /= 2;
  }
  return static_cast<std::int32_t>(std::max<std::int64_t>(count, 1));
}

}  // namespace clstats::driver
