#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

struct GramShape {
  /// With a constant number of columns, up to this many, each block has code of its own and makes no cell in vain.
  int most_written_out;
  int block;  ///< the side of any other block
};

/// Rewrites each Routine::Gram as Reduces over the rows, each for a block of its cells.
Function expand_grams(const Function& function, GramShape shape);

}  // namespace clstats::ir
