#pragma once

#include "passes/stages.hpp"

namespace clstats::ir {

/// Whether what this sequential loop carries can pass from stage to stage.
bool can_split_iterations(const Node& loop);

/// Has the host run a sequential loop of the plan's last stage, `source`, so that the device can share the large loops
/// in it. `split` makes stages of one iteration. The elements go in step, and those that have left the loop stand by.
void split_iterations(Plan& plan, const Function& source, const Node& loop, const std::function<Plan(Plan)>& split);

}  // namespace clstats::ir
