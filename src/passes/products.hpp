#pragma once

#include "ir/evaluate.hpp"

namespace clstats::ir {

/// A dot product up to this length is written out, so that the small operand stays in registers.
constexpr int kSmallInnerDimension = 8;

/// Rewrites every matrix product as a loop of dot products, which can be fused with its neighbours. With `chosen`, only
/// those that it accepts.
Function expand_products(const Function& function, const Chooser& chosen = {});

/// Gives the products that are large in every dimension to the tiled routine. A CPU takes narrower ones.
Function tile_products(const Function& function, Evaluator& sizes, bool is_for_cpu);

}  // namespace clstats::ir
