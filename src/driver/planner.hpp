// Chooses how to run a function for the sizes of one job, and remembers what it has compiled.
#pragma once

#include <deque>
#include <map>

#include "driver/scheduler.hpp"
#include "driver/shape_history.hpp"
#include "exec/kernel.hpp"
#include "passes/pipeline.hpp"

namespace clstats::driver {

using exec::Kernel;

class Planner {
 public:
  Planner(const ir::Function& function, const ir::Target& target);

  /// A strategy that has run before wins unless it is clearly slower, so that other sizes seldom cause a build.
  Strategy choose(const Job& job);
  /// The best strategy with a single stage, in which failures come in the function's own order.
  Strategy choose_plain(const Job& job);
  /// How many times its estimate the strategy took when it last ran, if it has.
  std::optional<double>& correction(const Strategy& strategy);
  /// Makes this the choice for jobs of these sizes, and one that has no rivals.
  void settle(const Job& job, Strategy strategy);
  bool has_run(const Strategy& strategy) const;
  /// The function, fused but in one piece.
  const ir::Function& plain_function() const { return plain_.last(); }

  /// Whether the difference is worth a build.
  bool is_clearly_slower(double seconds, double best_seconds) const;
  Kernel& kernel(const ir::Stage& stage, const ir::Schedule& schedule, const Job& job);
  exec::Buildable& step_kernel(const ir::Stage& stage);
  /// Each result whose length varies, and the result that the kernels add to give that length.
  const std::map<std::size_t, std::size_t>& ragged_results() const { return ragged_results_; }
  const ir::Target& target() const { return target_; }
  const Scheduler& scheduler() const { return scheduler_; }
  void forbid_local_arenas();
  /// Keeps all its kernels to work-groups of at most this size.
  void limit_groups(int size);
  /// Has every kernel with a loop of unknown length be resumable.
  void expect_long_tasks();

 private:
  struct Tuned {
    Tuned(const ir::Plan& plan, ir::Evaluator& sizes, const ir::Target& target, bool tabulates)
        : unfused(plan), fused(ir::finish(ir::optimize(plan, sizes, target), tabulates)), tabulates(tabulates) {}

    ir::Plan unfused, fused;
    bool tabulates;
    std::map<std::vector<int>, ir::Plan> split, with_products;  ///< by outline
  };

  Tuned& tuned_plan(const Job& job, bool is_long_job);
  /// Or the same, if the work that all elements share is too short to need the whole device.
  Tuned& with_setup_split(Tuned& tuned, const Job& job);
  using Optimizer = ir::Plan (*)(ir::Plan, ir::Evaluator&, const ir::Target&);
  /// Another way to optimise the tuned plan, which is made once for each outline. Null if the outline is empty.
  const ir::Plan* variant(const Tuned& tuned, std::map<std::vector<int>, ir::Plan>& made,
                          const std::vector<int>& outline, Optimizer optimize, ir::Evaluator& sizes) const;
  const ir::Plan* fission_plan(Tuned& tuned, const Job& job) const;
  const ir::Plan* product_plan(Tuned& tuned, const Job& job) const;
  using Sizes = std::pair<std::vector<std::int64_t>, exec::Overrides>;
  Sizes sizes_in(const Job& job) const;
  Strategy choose_forced(const Job& job);
  Strategy choose_afresh(const Job& job);

  std::map<std::size_t, std::size_t> ragged_results_;
  ir::Function function_;
  ir::Target target_;
  Scheduler scheduler_;
  ir::Plan plain_;
  ShapeHistory shapes_;
  ir::Values size_parameters_;
  std::map<std::vector<std::int64_t>, Tuned> tuned_;  ///< by shapes, and by what each product calls for
  std::map<std::pair<Tuned*, std::vector<int>>, Tuned> split_setups_;  ///< by outline
  /// A resumable one is also known by its IR, since sizes decide where it pauses.
  std::map<std::tuple<const ir::Stage*, ir::Schedule, std::string>, Kernel> kernels_;
  std::map<std::tuple<const ir::Stage*, ir::Schedule, Sizes>, Kernel*> resumable_kernels_;
  std::map<const ir::Stage*, exec::Buildable> step_kernels_;
  std::map<Sizes, Strategy> choices_;
  /// In the order of first use, so that a job that is repeated keeps its strategy, and so its rounding.
  std::deque<std::pair<Strategy, std::optional<double>>> used_;
};

}  // namespace clstats::driver
