// Launches single stages: sizes their memory, and retries with more of it, or more iterations, until they finish.
#pragma once

#include <list>
#include <utility>

#include "exec/inputs.hpp"
#include "exec/kernel.hpp"
#include "exec/status.hpp"
#include "runtime/stopwatch.hpp"

namespace clstats::exec {

struct Batch {
  std::int32_t first_element = 0;
  std::int64_t tasks = 0;
  /// Takes the kernel's only result, at the elements' places in the whole job.
  const runtime::Buffer* destination = nullptr;
  /// Gives the buffer for a result, or an empty one to have it allocated.
  std::function<runtime::Buffer(std::size_t result)> lend{};
};

/// Work for the host while a launch runs.
using Meanwhile = std::function<void()>;

/// The vectors have outgrown an arena in local memory.
struct ArenaOutgrown {};
/// A task takes too long for one launch, and its kernel is not resumable.
struct NeedsPauses {};

class Launcher {
 public:
  /// `poll` is called while waiting for the device.
  Launcher(runtime::Device& device, const Job& job, Report& report, std::function<void()> poll);

  /// The most bytes that the results of one batch should take.
  std::int64_t output_budget() const;
  /// The values per task that a slot has room for just now.
  std::int64_t capacity(const Kernel& kernel, int slot);
  /// Takes back room that a batch has shown to be far more than it needed.
  void fit_capacity(Kernel& kernel, int slot, std::int64_t longest);

  /// Builds those that are not yet built, for a job that is expected to take `estimate` seconds. Throws GroupTooWide
  /// if one cannot run in its work-groups.
  void build(const std::vector<Buildable*>& kernels, double estimate);
  /// Gives one buffer for each result. They are incomplete if `status` names a task that failed, or one that is
  /// unfinished because its result is too long for a batch of this size.
  std::vector<runtime::Buffer> run(Kernel& kernel, const Batch& batch, Status& status, const Meanwhile& meanwhile = {});
  runtime::Buffer multiply(const ir::Stage& product, std::int32_t elements, const Meanwhile& meanwhile);

  /// Gives one buffer for each result of a Routine stage.
  std::vector<runtime::Buffer> run_steps(const ir::Stage& stage, const Buildable& kernel, std::int32_t elements);

  /// Whether any of these Ints is not zero.
  bool has_any(const runtime::Buffer& flags);

  /// The seconds of the longest launch since the last call.
  double take_longest_launch() { return std::exchange(longest_launch_, 0); }

  /// What the last `run` logged.
  const std::vector<std::int64_t>& log() const { return log_; }

  Inputs& inputs() { return inputs_; }

 private:
  /// The buffers that a kernel takes. Each of the `pools` stands for several.
  struct Bindings {
    std::vector<const runtime::Buffer*> buffers;
    std::list<runtime::Buffer> pools;
    std::vector<std::tuple<const runtime::Buffer*, const runtime::Buffer*, std::size_t>> pooled_outputs;
  };

  /// Replaces a draft.
  void optimize(Buildable& kernel);
  /// Has the driver finish building a program, by a launch of no tasks with these arguments.
  void warm_up(Kernel& kernel, std::vector<runtime::KernelArgument> arguments);
  /// Also brings the kernel's table up to date.
  Bindings bind(Kernel& kernel, const Batch& batch, const std::vector<runtime::Buffer>& outputs);
  /// The most that one buffer of ours should take.
  std::int64_t memory_budget() const;
  /// Waits for what was queued since `started`.
  void finish_launch(const runtime::Stopwatch& started, const Meanwhile& meanwhile, int launches = 1);
  std::int64_t loop_cost(const Kernel& kernel, const ir::Node& loop);

  /// The bytes of arena that each work-group takes.
  std::int64_t arena_share(const Kernel& kernel);
  void set_capacity(Kernel& kernel, int slot, std::int64_t length);
  std::int64_t slot_bytes(const Kernel& kernel, int slot);
  std::int64_t group_count(const Kernel& kernel, std::int64_t tasks);
  /// Gives the lengths that tasks found no room for, by slot.
  std::vector<std::int32_t> launch(Kernel& kernel, const Batch& batch, const std::vector<runtime::Buffer>& outputs,
                                   Status& status, const Meanwhile& meanwhile);

  runtime::Device& device_;
  const Job& job_;
  Report& report_;
  std::function<void()> poll_;
  ir::Evaluator sizes_;
  Inputs inputs_;
  std::map<std::pair<const Kernel*, int>, std::int64_t> capacities_;
  std::map<const ir::Node*, std::int64_t> loop_costs_;
  /// The steps that a task may take between pauses, and those that a worker takes in a launch if it can pause.
  std::int64_t step_limit_;
  double fuel_;
  double longest_launch_ = 0;
  std::vector<std::int64_t> log_;
  std::uint32_t log_capacity_ = 1 << 16;  ///< in words
};

}  // namespace clstats::exec
