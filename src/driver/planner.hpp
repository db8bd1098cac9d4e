// Chooses how to run a function for the sizes of one job, and remembers what it has compiled.
#pragma once

#include <deque>
#include <map>

#include "exec/kernel.hpp"
#include "passes/pipeline.hpp"

namespace clstats::driver {

using exec::Job;
using exec::Kernel;

struct Strategy {
  const ir::Plan* plan = nullptr;
  std::vector<ir::Schedule> schedules;  ///< one for each stage
  bool operator==(const Strategy&) const = default;
};

class Planner {
 public:
  Planner(const ir::Function& function, const ir::Target& target);

  /// A strategy that has run before wins unless it is clearly slower, so that other sizes seldom cause a build.
  Strategy choose(const Job& job);
  /// The best strategy with a single stage, in which failures come in the function's own order.
  Strategy choose_plain(const Job& job);
  /// How many times its estimate the strategy took when it last ran, if it has.
  std::optional<double>& correction(const Strategy& strategy);
  /// The function, fused but in one piece.
  const ir::Function& plain_function() const { return plain_.last(); }
  double estimate_seconds(const Strategy& strategy, const Job& job) const;
  /// Whether the difference is worth a build.
  bool is_clearly_slower(double seconds, double best_seconds) const;
  Kernel& kernel(const ir::Stage& stage, const ir::Schedule& schedule);
  /// Each result whose length varies, and the result that the kernels add to give that length.
  const std::map<std::size_t, std::size_t>& ragged_results() const { return ragged_results_; }
  const ir::Target& target() const { return target_; }
  void forbid_local_arenas() { allows_local_arenas_ = false; }

 private:
  struct Tuned {
    explicit Tuned(const ir::Plan& plan) : unfused(plan), fused(ir::optimize(plan)) {}

    ir::Plan unfused, fused;
    std::map<std::vector<int>, ir::Plan> split;  ///< by outline
  };

  bool fits_local_memory(const ir::Stage& stage, const ir::Schedule& schedule, const Job& job) const;
  double estimate_seconds(const ir::Stage& stage, const ir::Schedule& schedule, const Job& job, double batches) const;
  Strategy schedule(const ir::Plan& plan, const Job& job) const;
  Tuned& tuned_plan(const Job& job);
  /// Or the same, if the work that all elements share is too short to need the whole device.
  Tuned& with_setup_split(Tuned& tuned, const Job& job);
  const ir::Plan* fission_plan(Tuned& tuned, const Job& job);

  std::map<std::size_t, std::size_t> ragged_results_;
  ir::Function function_;
  ir::Target target_;
  ir::Plan plain_;
  /// By what each matrix product's sizes call for.
  std::map<std::vector<int>, Tuned> tuned_;
  std::map<std::pair<Tuned*, std::vector<int>>, Tuned> split_setups_;  ///< by outline
  using KernelKey = std::tuple<const ir::Stage*, ir::Schedule::Style, int, bool>;
  std::map<KernelKey, Kernel> kernels_;
  mutable std::map<KernelKey, ir::MemoryPlan> local_plans_;
  bool allows_local_arenas_ = true;
  /// In the order of first use, so that a job that is repeated keeps its strategy, and so its rounding.
  std::deque<std::pair<Strategy, std::optional<double>>> used_;
};

/// The schedule of each stage, in words.
std::vector<std::string> describe(const Strategy& strategy);

}  // namespace clstats::driver
