// The part of fission for what goes through an array in several sweeps.
#pragma once

#include "passes/stages.hpp"

namespace clstats::ir {

bool can_split_routine(const Node& node);
/// Gives a statement of the plan's last stage, `source`, a Routine stage, after those that store its operands.
void split_routine(Plan& plan, const Function& source, const Node& run);

/// Moves the first scan of such a statement to two stages: one totals each *run* of iterations, and the next scans each
/// run from the total of those before it.
void split_scan(Plan& plan, const Function& source, const Node& loop);

}  // namespace clstats::ir
