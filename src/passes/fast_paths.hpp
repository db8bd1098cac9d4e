#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Replaces calls of the simplest distribution functions by their formulas, and keeps the call for the arguments at
/// which a formula does not hold. The builder then folds constant parameters and lifts invariant ones out of loops, and
/// the vector schedule can vectorise what is left.
///
/// A sum that calls nothing else is first *tried* with formulas alone, and with no branch: a term that they do not
/// cover is NaN. Only a sum that comes out NaN is then made again as it was written.
///
/// Some formulas are quick only if their data terms go into tables; those are taken if the caller `tabulates`.
Function take_fast_paths(const Function& function, bool tabulates);
/// Whether the node is such a sum.
bool is_worth_trying(const Node& node, bool tabulates = true);

}  // namespace clstats::ir
