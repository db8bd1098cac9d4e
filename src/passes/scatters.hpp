#pragma once

#include "ir/evaluate.hpp"

namespace clstats::ir {

/// Makes a parallel loop of each For that only stores values at distinct places of one array, as `x[a:b] <- y` and
/// `m[, j] <- y` do: a Generate if it goes through the whole array in order, and otherwise a Scatter.
Function parallelize_stores(const Function& function, Evaluator* sizes);

/// Whether `index` differs in every iteration of `loop`, where it is not negative.
bool is_distinct_each_iteration(Value index, const Node& loop);

}  // namespace clstats::ir
