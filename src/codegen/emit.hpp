#pragma once

#include <string>

#include "codegen/arguments.hpp"

namespace clstats::ir {

constexpr const char* kKernelName = "run_tasks";

/// OpenCL C that still has to be linked with the library.
struct KernelSource {
  std::string macros;
  std::string kernel;
  int saved_words = 0;  ///< that each work-item of a resumable kernel keeps between launches
};

/// What the kernel library needs to know of a schedule.
std::string macros_for(const Schedule& schedule);

KernelSource emit(const Function& function, const Schedule& schedule, const MemoryPlan& memory,
                  const KernelArguments& arguments);

}  // namespace clstats::ir
