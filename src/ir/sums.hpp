#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Whether the node is a compensated sum of terms that all have one sign. Nothing can cancel in such a sum, so a long
/// one may add short runs of its terms plainly, and compensate only between runs: the errors of the runs come to about
/// a twentieth of a unit in the last place, as R's own do in extended precision.
bool is_sum_of_one_sign(const Node& node);

}  // namespace clstats::ir
