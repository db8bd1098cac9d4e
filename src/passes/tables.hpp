// A *data term* is a value in a loop that depends on the loop's index and on what all elements share, and on nothing
// else: log(y[i]) or lgamma(y[i] + 1) in a likelihood. It can be computed once for each index, into a table.
#pragma once

#include "passes/stages.hpp"

namespace clstats::ir {

/// Whether `x` is a data term, or the same for every element and iteration.
bool depends_only_on_data(Value x);

/// Has the function read its costly data terms from tables. It adds a stage to `tables` for each loop that has some,
/// with slots from `plan`.
Function tabulate(const Function& function, Plan& plan, std::vector<Stage>& tables);

}  // namespace clstats::ir
