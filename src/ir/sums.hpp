#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Whether the node is a compensated sum whose terms have one sign, and already differ from R's in their last bits, as
/// exponentials, densities and the items of a matrix product do. Nothing can cancel in such a sum, and no tie can rest
/// on its rounding. So a long one may add short runs of its terms plainly, and compensate only between runs: that costs
/// about a twentieth of a unit in the last place, and a few units if all the terms are equal.
bool may_add_in_runs(const Node& node);

}  // namespace clstats::ir
