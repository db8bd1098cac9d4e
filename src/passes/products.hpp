#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// An inner dimension up to this is worth compiling in: the small operand then stays in registers.
constexpr int kSmallInnerDimension = 8;

/// Rewrites every matrix product as a loop of dot products, which can be fused with its neighbours.
/// With `chosen`, only those that it accepts.
Function expand_products(const Function& function, const Chooser& chosen = {});

}  // namespace clstats::ir
