// A kernel's arguments: the one definition that the emitter and the launcher share.
//
// OpenCL guarantees only 1,024 bytes of arguments. So the function's parameters and the descriptors of its arrays are
// 64-bit words of a *table* in a buffer, and past a limit its inputs share one buffer, and its outputs another.
#pragma once

#include "codegen/memory.hpp"

namespace clstats::ir {

/// These come first, in this order. A pointer to each of the `buffers` follows.
enum class FixedArgument : std::uint8_t {
  Status,
  Table,
  FirstElement,
  TaskCount,
  StepLimit,
  Arena,
  ArenaShare,
  FirstOutput,
  Saved,
  Fuel,
  Resumes,
  Log,
  LogCapacity
};
inline constexpr std::array kFixedArguments{"global task_status* status",
                                            "TABLE long* restrict table",
                                            "int first_element",
                                            "int task_count",
                                            "long step_limit",
                                            "ARENA double* arenas",
                                            "long arena_share",
                                            "long first_output",
                                            "global long* saved",
                                            "long fuel",
                                            "int resumes",
                                            "global long* log_words",
                                            "uint log_capacity"};

struct KernelArguments {
  struct Buffer {
    Slot::Space space{};  ///< Input or Output
    std::vector<int> slots;
  };
  /// Where a slot is. Both are positions in the table.
  struct Descriptor {
    int start = 0;     ///< in bytes, from its buffer or from its work-group's part of the arena
    int capacity = 0;  ///< in values for each task; an input has none
    int buffer = -1;
  };

  KernelArguments(const Function& function, const MemoryPlan& memory);

  std::map<int, int> parameters;          ///< the position of each in the table, by its number
  std::map<int, Descriptor> descriptors;  ///< by slot
  std::map<const Node*, int> loop_costs;  ///< the steps of an iteration, for each metered loop
  std::vector<Buffer> buffers;
  int table_size = 0;
};

}  // namespace clstats::ir
