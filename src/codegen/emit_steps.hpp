#pragma once

#include "codegen/emit.hpp"

namespace clstats::ir {

/// The bytes for each element through which the parts of a routine leave counts for each other, and the most parts.
constexpr std::int64_t kTallyBytes = 4096 * sizeof(std::int32_t);
constexpr std::int64_t kMaxParts = 4096;

/// How a kernel for one step gets an operand of its routine.
struct StepOperand {
  Type type;
  bool is_stored;  ///< otherwise it is uniform, and comes as a `long` of its bits
};

/// A kernel that takes one step of a routine, for many elements, with several groups for each. Its arguments are:
///
///   int step, int parts
///   global int* running, global int* goes_on   for each element, whether this step is wanted, and whether the next is
///   global int* tallies
///   each operand, but for one that the routine overwrites; each result; each scratch array
///
/// An array is a buffer and a `long`, the room that each element has in it. A stored scalar is a buffer.
KernelSource emit_step(Routine routine, const std::vector<StepOperand>& operands, const Schedule& schedule);

}  // namespace clstats::ir
