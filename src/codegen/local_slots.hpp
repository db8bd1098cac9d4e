#pragma once

#include "codegen/memory.hpp"

namespace clstats::ir {

/// Moves to local memory, within `bytes`, the group's slots that its lanes read at places which are up to the data, as
/// a bisection or a resampling does. A cache serves such reads one at a time, and local memory many at once.
void localize_searched_slots(const Function& function, MemoryPlan& plan, std::int64_t bytes);

}  // namespace clstats::ir
