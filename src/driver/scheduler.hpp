// Gives each stage of a plan the schedule that the cost model favours for the sizes of one job.
#pragma once

#include <map>

#include "codegen/cost.hpp"
#include "exec/kernel.hpp"

namespace clstats::driver {

using exec::Job;

struct Strategy {
  const ir::Plan* plan = nullptr;
  std::vector<ir::Schedule> schedules{};  ///< one for each stage
  double seconds = 0;                     ///< the estimate, for the job that it was chosen for
  std::size_t longest_stage = 0;          ///< of those that are one launch for each batch
  double longest_stage_seconds = 0;

  bool is_measured = false;

  bool operator==(const Strategy& other) const { return plan == other.plan && schedules == other.schedules; }
};

/// The schedule of each stage, in words.
std::vector<std::string> describe(const Strategy& strategy);

class Scheduler {
 public:
  explicit Scheduler(const ir::Target& target) : target_(target) {}

  Strategy schedule(const ir::Plan& plan, const Job& job) const;
  /// The same strategy with the estimate for this job, and with pauses where that calls for them.
  Strategy estimated(const Strategy& strategy, const Job& job) const;
  /// The same with other schedules for its longest stage, whose estimates are near. None if the job is not to be timed.
  std::vector<Strategy> rivals(const Strategy& strategy, const Job& job) const;
  /// Infinite if the schedule does not fit the device.
  ir::Estimate estimate(const ir::Stage& stage, const ir::Schedule& schedule, const Job& job, double batches) const;

  // What earlier runs have shown.
  void limit_groups(int size) { target_.max_group_size = size; }
  bool allows_local_arenas = true;
  bool expects_long_tasks = false;

 private:
  std::vector<ir::Schedule> candidates(const ir::Stage& stage, const Job& job) const;
  /// In bytes for each work-group; nothing if some length is up to the data, unless it `may_guess`.
  std::optional<std::int64_t> arena_share(const ir::Stage& stage, const ir::Schedule& schedule, ir::Evaluator& sizes,
                                          bool may_guess) const;

  ir::Target target_;
  /// By whether lanes share a task, and whether the arena is local.
  mutable std::map<std::tuple<const ir::Stage*, bool, bool>, ir::MemoryPlan> memory_plans_;
};

}  // namespace clstats::driver
