#pragma once

#include "codegen/schedule.hpp"
#include "ir/evaluate.hpp"

namespace clstats::ir {

/// Marks the loops that may take more than `steps` in each of a task's `lanes`, so that a launch can end in them. Only
/// sequential loops outside parallel loops and subroutines can pause, so long ones of those are first cut or inlined.
Function add_pauses(const Function& function, Evaluator& sizes, int lanes, double steps);

}  // namespace clstats::ir
