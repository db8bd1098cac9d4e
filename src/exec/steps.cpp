// Launches the steps of a Routine stage. src/codegen/emit_steps.hpp lists its kernel's arguments.
#include <algorithm>
#include <deque>

#include "codegen/cost.hpp"
#include "codegen/emit_steps.hpp"
#include "exec/launcher.hpp"

namespace clstats::exec {

bool Launcher::has_any(const runtime::Buffer& flags) {
  poll_();
  std::vector<std::int32_t> values(flags.size() / sizeof(std::int32_t));
  device_.download(flags, 0, std::as_writable_bytes(std::span(values)));
  return std::ranges::any_of(values, std::identity{});
}

std::vector<runtime::Buffer> Launcher::run_steps(const ir::Stage& stage, const Buildable& kernel,
                                                 std::int32_t elements) {
  constexpr int kMostStepsAtOnce = 32;
  constexpr std::int64_t kKeysPerPart = 2048;
  const ir::RoutineInfo& routine = info(stage.routine);
  const auto sizes = sizes_of(stage, job_);
  ir::Target target = target_of(device_.info());
  target.max_group_size = kernel.group_size;
  const ir::Schedule schedule = schedule_for_parts(target);
  std::int64_t wanted = resident_workers(target, schedule) / elements;
  // A merge reads its keys at random. With this many parts a GPU takes few elements at once, whose keys its cache
  // holds.
  if (stage.routine == ir::Routine::Order && sizes[2] == sizes[0] && !target.cpu)
    wanted = std::max(wanted, sizes[0] / kKeysPerPart);
  const auto parts = static_cast<std::int32_t>(std::clamp<std::int64_t>(wanted, 2, ir::kMaxParts));

  const std::array<runtime::Buffer, 2> flags{device_.allocate(elements * sizeof(std::int32_t)),
                                             device_.allocate(elements * sizeof(std::int32_t))};
  const runtime::Buffer tallies = device_.allocate(routine.is_tiled ? 0 : elements * ir::kTallyBytes);
  std::vector<runtime::KernelArgument> arguments{0, parts, &flags[0], &flags[1], &tallies};
  for (std::size_t k = 0; k < stage.operands.size(); ++k) {
    if (k == 1 && routine.works_in_place) continue;
    if (stage.operands[k] >= 0) arguments.emplace_back(&inputs_.whole(stage.operands[k]));
    if (stage.operands[k] < 0 || stage.operand_types[k].array)
      arguments.emplace_back(sizes_(stage.sizes.results()[k]).bits);
  }
  std::deque<runtime::Buffer> made;
  const auto add = [&](ir::Scalar type, std::int64_t room) {
    arguments.emplace_back(&made.emplace_back(device_.allocate(elements * room * size_of(type))));
  };
  const auto add_array = [&](const ir::RoutineArray& array) {
    add(array.type, sizes[array.length]);
    arguments.emplace_back(sizes[array.length]);
  };
  std::ranges::for_each(routine.arrays, add_array);
  for (const ir::Scalar type : routine.scalar_results) add(type, 1);
  std::ranges::for_each(routine.scratch, add_array);

  const runtime::Timer timer(report_.seconds.run);
  if (routine.works_in_place && made[0].size() > 0)
    device_.copy(inputs_.whole(stage.operands[1]), 0, made[0], 0, made[0].size());
  // A step after the last does nothing, so several can be queued before asking whether more are wanted.
  for (int step = 0, at_once = 2; step == 0 || has_any(flags[step % 2]);) {
    const runtime::Stopwatch started;
    for (const int end = step + at_once; step < end; ++step) {
      arguments[0] = step;
      arguments[2] = &flags[step % 2];
      arguments[3] = &flags[1 - step % 2];
      device_.launch(kernel.program.value(), ir::kKernelName, arguments, static_cast<std::size_t>(elements) * parts,
                     schedule.group_size);
    }
    finish_launch(started, {}, at_once);

    at_once = static_cast<int>(
        std::clamp<double>(at_once * std::min(4.0, ir::kLaunchTargetSeconds / started.seconds()), 1, kMostStepsAtOnce));
  }
  return {std::make_move_iterator(made.begin()), std::make_move_iterator(made.begin() + std::ssize(stage.outputs))};
}

}  // namespace clstats::exec
