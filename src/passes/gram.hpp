#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Rewrites each Routine::Gram as Reduces over the rows, each for a block of its cells. With a constant number of
/// columns, up to `most_written_out`, each block has code of its own and makes no cell in vain.
Function expand_grams(const Function& function, int most_written_out);

}  // namespace clstats::ir
