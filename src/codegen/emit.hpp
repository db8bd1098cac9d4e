#pragma once

#include <string>

#include "codegen/memory.hpp"

namespace clstats::ir {

constexpr const char* kKernelName = "run_tasks";

/// OpenCL C that still has to be linked with the library.
struct KernelSource {
  std::string macros;
  std::string kernel;
};

/// The kernel's arguments are, in order:
///   the status record, the first element, the number of tasks, the iterations that a task's While loops may take,
///   the arena, the bytes of it that belong to each work-group, and the first task's place in the outputs;
///   the function's parameters, as its preamble lists them;
///   for each slot of the plan: an input's buffer and the index of its first value;
/// an output's buffer and width; an arena slot's offset and capacity.
KernelSource emit(const Function& function, const Schedule& schedule, const MemoryPlan& memory);

}  // namespace clstats::ir
