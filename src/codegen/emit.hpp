#pragma once

#include <string>

#include "codegen/arguments.hpp"

namespace clstats::ir {

constexpr const char* kKernelName = "run_tasks";

/// OpenCL C that still has to be linked with the library.
struct KernelSource {
  std::string macros;
  std::string kernel;
};

KernelSource emit(const Function& function, const Schedule& schedule, const MemoryPlan& memory,
                  const KernelArguments& arguments);

}  // namespace clstats::ir
