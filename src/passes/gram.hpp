#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Rewrites each Routine::Gram as Reduces over the rows, each for a block of its cells.
Function expand_grams(const Function& function);

}  // namespace clstats::ir
