// For jobs with too few elements to fill a device: gives the iterations of each large loop tasks of their own.
#pragma once

#include "codegen/schedule.hpp"
#include "ir/evaluate.hpp"
#include "passes/stages.hpp"

namespace clstats::ir {

/// Jobs with the same outline are served by the same split plan. It is empty if `fused` has nothing to split, or too
/// much.
std::vector<int> fission_outline(const Function& fused, Evaluator& sizes);

/// Fused into its reader, a short array of long sums could no longer be taken apart.
Chooser may_fuse_before_fission(Evaluator& sizes);
/// Splits the loops of an optimised plan's last stage that are large at these sizes.
Plan split_loops(Plan plan, Evaluator& sizes, const Target& target);

}  // namespace clstats::ir
