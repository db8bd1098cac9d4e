#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// The front end hands back a missing argument as it came. This gives y for `is_nan(x) ? x : y`, and any other value
/// itself.
Value unguarded(Value x);
/// Whether the value passes through an op whose last bit is not R's in any case, as exponentials, densities and the
/// items of a matrix product do.
bool rounds_its_own_way(Value x, int depth = 0);
/// Whether the node adds up single terms, into a leading part and a correction.
bool is_compensated_sum(const Node& node);

/// Whether the node is a compensated sum whose terms have one sign, and round their own way. Nothing can cancel in such
/// a sum, and no tie can rest on its rounding. So a long one may add short runs of its terms plainly, and compensate
/// only between runs: that costs about a twentieth of a unit in the last place, and a few units if all the terms are
/// equal.
bool may_add_in_runs(const Node& node);

}  // namespace clstats::ir
