#pragma once

#include <map>

#include "codegen/emit.hpp"
#include "exec/job.hpp"
#include "ir/evaluate.hpp"
#include "passes/stages.hpp"

namespace clstats::exec {

/// The most that the results of one stage of a batch take, on a device with room.
constexpr std::int64_t kMaxBatchBytes = 1 << 30;

/// OpenCL C, and its program once that is built.
struct Buildable {
  ir::KernelSource source;
  int group_size = 1;
  std::optional<runtime::Program> program{};
  bool has_run = false;
  /// If the program is a draft, how long it has run; see drafts.hpp.
  std::optional<double> draft_seconds{};
};

/// The kernel of a Routine stage.
Buildable step_kernel(const ir::Stage& stage, const ir::Target& target);

/// A stage of tasks under one schedule.
struct Kernel : Buildable {
  Kernel(ir::Function stage_function, const ir::Schedule& schedule);

  ir::Function function;
  ir::Schedule schedule;
  ir::MemoryPlan memory;
  ir::KernelArguments arguments;
  /// Whether its launches need a log: for Log nodes, and for a word from each task that warns, which holds the task's
  /// index above the bits of its warnings.
  bool has_log;
  /// The status record of a launch that had nothing to report, which the next can use as it is.
  std::optional<runtime::Buffer> blank_status;
  /// The last table of descriptors, and its copy on the device.
  std::vector<std::int64_t> table;
  runtime::Buffer table_buffer;
  /// The most that tasks have needed of each slot whose length is up to the data, so that the next job starts there.
  std::map<int, std::int64_t> learned_capacities;
};

/// The values of a stage's `sizes` for this job.
std::vector<std::int64_t> sizes_of(const ir::Stage& stage, const Job& job);

}  // namespace clstats::exec
