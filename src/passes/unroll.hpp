#pragma once

#include "ir/evaluate.hpp"
#include "ir/rewriter.hpp"

namespace clstats::ir {

/// Unrolls short loops of two kinds: those around a long Reduce, such as the cells of X'X, whose copies
/// `jam_reductions` can then make in one pass; and those over a small matrix that is in registers.
Function unroll_short_loops(const Function& function, Evaluator& sizes);

/// Lanes share only the outermost parallel loop. Where that has few iterations around a far longer loop, this makes it
/// sequential.
Function serialize_short_loops(const Function& function, Evaluator& sizes);

/// What a sequential form of this parallel loop carries at first.
Values starting_values(Rewriter& r, const Node& loop);
/// Copies a parallel loop that has no scan as a For.
void serialize(Rewriter& r, const Node& loop, const Attributes& attributes = {});

}  // namespace clstats::ir
