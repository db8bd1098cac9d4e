#include "tensor/launch.hpp"

#include <algorithm>

#include "codegen/emit_steps.hpp"
#include "exec/job.hpp"
#include "link/link.hpp"
#include "tensor/sweep.hpp"

namespace clstats::tensor {
namespace {

DType dtype_holding(ir::Scalar scalar) { return scalar == ir::Scalar::Double ? DType::Float64 : DType::Int32; }

/// A wide group would leave most of its lanes idle on a short array.
ir::Schedule schedule_for_length(const ir::Target& target, std::int64_t length) {
  constexpr std::int64_t kShort = 256;
  if (target.cpu || length > kShort) return schedule_for_parts(target);
  return schedules_for(target, ir::Schedule::Style::Group).front();
}

runtime::Program program_for_steps(Context& context, ir::Routine routine, const std::vector<RoutineOperand>& operands,
                                   const ir::Schedule& schedule) {
  return context.program(numbered(info(routine).name, schedule.group_size), [&] {
    std::vector<ir::StepOperand> types;
    for (const RoutineOperand& operand : operands) {
      const bool is_array = std::holds_alternative<Array>(operand);
      types.push_back({{is_array ? ir::Scalar::Double : ir::Scalar::Int, is_array}, is_array});
    }
    const ir::KernelSource source = emit_step(routine, types, schedule);
    return link::assemble(source.kernel, source.macros);
  });
}

ir::Schedule fitting_schedule(Context& context, ir::Routine routine, const std::vector<RoutineOperand>& operands,
                              ir::Target target, std::int64_t length) {
  while (true) {
    const ir::Schedule schedule = schedule_for_length(target, length);
    const runtime::Program program = program_for_steps(context, routine, operands, schedule);
    target.max_group_size =
        static_cast<int>(context.device().fitting_group(program, ir::kKernelName, schedule.group_size));
    if (target.max_group_size == schedule.group_size) return schedule;
  }
}

}  // namespace

void run_items(Context& context, const char* kernel, std::string_view item, std::int64_t count,
               std::vector<runtime::KernelArgument> arguments) {
  if (count == 0) return;
  const std::string macros = "#define TENSOR_ITEM " + std::string(item) + "\n";
  const runtime::Program program =
      context.program(macros + kernel, [&] { return link::assemble_entry(kernel, macros); });
  const std::size_t group_size = context.device().fitting_group(program, kernel, 128);
  arguments.insert(arguments.begin(), count);
  context.launch(program, kernel, arguments, (count - 1) / group_size + 1, group_size);
}

/// src/codegen/emit_steps.hpp lists the kernel's arguments.
std::vector<Array> run_routine(std::string_view op, ir::Routine routine, std::int64_t elements,
                               const std::vector<RoutineOperand>& operands) {
  constexpr std::int64_t kShortestPart = 2048;
  constexpr int kMostStepsAtOnce = 32;
  const ir::RoutineInfo& row = info(routine);
  Context& context = *std::get<Array>(operands[1]).context;
  const std::int64_t length = std::get<std::int64_t>(operands[0]);
  if (std::max(length, elements) > INT32_MAX) {
    throw ShapeError(std::string(op) + ": there are " + std::to_string(elements) + " arrays of " +
                     std::to_string(length) + " values, and neither count may reach 2^31. Split the tensor.");
  }
  const ir::Target target = exec::target_of(context.device().info());
  const ir::Schedule schedule =
      elements * length > 0 ? fitting_schedule(context, routine, operands, target, length) : ir::Schedule{};
  const std::int64_t idle = resident_workers(target, schedule) / std::max<std::int64_t>(elements, 1);
  const std::int64_t parts = std::clamp<std::int64_t>(std::min(idle, length / kShortestPart), 1, ir::kMaxParts);

  const std::array flags{allocate(context, DType::Int32, {elements}), allocate(context, DType::Int32, {elements})};
  const runtime::Buffer tallies = context.device().allocate(parts > 1 ? elements * ir::kTallyBytes : 0);
  std::vector<runtime::KernelArgument> arguments{0, static_cast<std::int32_t>(parts), 0, 0, &tallies};
  std::vector<Array> inputs, made;
  const auto pass = [&](const Array& array) {
    arguments.emplace_back(array.buffer.get());
    if (array.rank() > 1) arguments.emplace_back(array.shape[0] == 1 ? 0 : array.shape[1]);
  };
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (const auto* number = std::get_if<std::int64_t>(&operands[k])) {
      arguments.emplace_back(*number);
    } else if (k != 1 || !row.works_in_place) {
      pass(inputs.emplace_back(packed(std::get<Array>(operands[k]))));
    }
  }
  const auto add_array = [&](const ir::RoutineArray& array) {
    const Shape shape{elements, std::get<std::int64_t>(operands[array.length])};
    pass(made.emplace_back(allocate(context, dtype_holding(array.type), shape)));
  };
  std::ranges::for_each(row.arrays, add_array);
  for (const ir::Scalar type : row.scalar_results)
    pass(made.emplace_back(allocate(context, dtype_holding(type), {elements})));
  std::ranges::for_each(row.scratch, add_array);
  if (row.works_in_place) store({std::get<Array>(operands[1])}, made[0]);

  // All elements take as many steps as the first, and a step after the last does nothing.
  std::int32_t goes_on = elements * length > 0;
  for (int step = 0; goes_on != 0;) {
    const runtime::Program program = program_for_steps(context, routine, operands, schedule);
    for (const int end = step + std::clamp(step, 2, kMostStepsAtOnce); step < end; ++step) {
      arguments[0] = step;
      arguments[2] = flags[step % 2].buffer.get();
      arguments[3] = flags[1 - step % 2].buffer.get();
      context.launch(program, ir::kKernelName, arguments, elements * parts, schedule.group_size);
    }
    context.device().download(*flags[step % 2].buffer, 0, std::as_writable_bytes(std::span(&goes_on, 1)));
  }
  made.resize(made.size() - row.scratch.size());
  return made;
}

}  // namespace clstats::tensor
