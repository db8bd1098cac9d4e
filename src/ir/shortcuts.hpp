#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Replaces calls of the simplest distribution functions by their formulas, and keeps the call for the arguments at
/// which a formula does not hold. The builder then folds constant parameters and lifts invariant ones out of loops, and
/// the vector schedule can vectorise what is left.
Function take_shortcuts(const Function& function);

}  // namespace clstats::ir
