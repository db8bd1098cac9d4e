#pragma once

#include "ir/builder.hpp"

namespace clstats::ir {

/// A simpler value equal to `op` of `operands`, or null. Rules on doubles keep every bit of the result.
/// May reorder the operands of a commutative op, so that a constant comes last.
Value simplify(Builder& builder, Op op, Values& operands);

}  // namespace clstats::ir
