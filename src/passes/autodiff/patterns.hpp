// The ways of reading an array in a parallel loop that can be turned round: given an index, they tell which iterations
// read it. The terms of the array's adjoint can then be gathered in parallel too.
#pragma once

#include "ir/rewriter.hpp"

namespace clstats::ir {

/// Terms of an array's adjoint. The kth belongs at index `first + step * k`, or `first - step * k` if they descend.
struct Run {
  Value terms = nullptr;
  Value first = nullptr;
  Value step = nullptr;  ///< positive
  bool descends = false;
};

inline Run in_order(Builder& builder, Value terms) { return {terms, builder.integer(0), builder.integer(1)}; }

/// Whether `index` steps evenly with the iterations of `loop`, as in a slice; or is the remainder or quotient of the
/// iteration, as where a vector is recycled.
bool is_regular(Value index, const Node& loop);
/// Where the `terms` of the loop's iterations belong, for a regular index.
Run run_of(Rewriter& copies, Value index, const Node& loop, Value terms);

/// The sum in `outer` that reads a row or a column of a matrix at `index`, if between them they read each cell once.
const Node* tiling_loop(Value index, const Node& outer);
/// Whether it is the iterations of this one of those two loops that run down a column.
bool steps_by_one(Value index, const Node& loop);

}  // namespace clstats::ir
