#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Some values that a loop carries change in its first iteration and never again, as the dimensions do when a vector
/// becomes a one-column matrix. This folds whatever comes out the same before and after that change.
Function fold_steady_states(const Function& function);

}  // namespace clstats::ir
