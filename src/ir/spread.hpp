// For jobs with too few elements to fill a device: gives the turns of each large loop tasks of their own.
#pragma once

#include "ir/evaluate.hpp"
#include "ir/schedule.hpp"
#include "ir/stages.hpp"

namespace clstats::ir {

/// Jobs with the same outline are served by the same spread plan. It is empty if `fused` has nothing to spread.
std::vector<int> outline_for_spreading(const Function& fused, Evaluator& sizes);

/// Fuses the plan's stages, and spreads the loops of the last one that are large at these sizes.
Plan spread(Plan plan, Evaluator& sizes, const Target& target);

}  // namespace clstats::ir
