#pragma once

#include "passes/autodiff/gradient.hpp"

namespace clstats::ir {

/// A function that gives the results of this one, and then the gradient of the first in the input of slot `x`.
/// This one must be in nested form, with no Scan and no active Reduce but sums and extremes.
Function reverse(const Function& function, int x, const Alarms& alarms);

/// The input of this slot, or null if the function does not use it.
Value input_of(const Function& function, int slot);

}  // namespace clstats::ir
