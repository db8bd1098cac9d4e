#include "exec/kernel.hpp"

#include "codegen/emit_steps.hpp"

namespace clstats::exec {

Kernel::Kernel(ir::Function stage_function, const ir::Schedule& schedule)
    : function(std::move(stage_function)),
      schedule(schedule),
      memory(ir::plan_memory(function, schedule)),
      arguments(function, memory),
      has_log(
          has_node(function, [](const ir::Node& x) { return x.kind == ir::Kind::Warn || x.kind == ir::Kind::Log; })) {
  source = ir::emit(function, schedule, memory, arguments);
  group_size = schedule.group_size;
}

Buildable step_kernel(const ir::Stage& stage, const ir::Target& target) {
  std::vector<ir::StepOperand> operands;
  for (const ir::Type type : stage.operand_types) operands.push_back({type, stage.operands[operands.size()] >= 0});
  const ir::Schedule schedule = ir::schedule_for_parts(target);
  return {ir::emit_step(stage.routine, operands, schedule), schedule.group_size};
}

std::vector<std::int64_t> sizes_of(const ir::Stage& stage, const Job& job) {
  ir::Evaluator evaluate(job.parameters);
  std::vector<std::int64_t> sizes;
  for (ir::Value size : stage.sizes.results()) sizes.push_back(std::max<std::int64_t>(evaluate(size).bits, 0));
  return sizes;
}

}  // namespace clstats::exec
