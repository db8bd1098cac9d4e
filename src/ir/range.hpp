// Interval arithmetic on Int values, with one symbolic bound. It is what removes bounds, overflow and NA checks.
#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// The range of an index below `count`.
Range index_range(Value count);
/// The least range that holds all of these values.
Range common_range(const Values& values);
/// The range of the Int that `op` gives.
Range range_of(Op op, const Values& operands);
/// Whether this Add, Sub or Mul of Ints can wrap around.
bool may_wrap(Op op, Value a, Value b);
/// Whether the read needs no check or branch before it.
bool is_always_in_range(Value array, Value index);
/// Whether a + gap <= b is certain, for Ints.
bool proves_order(Value a, Value b, int gap);

}  // namespace clstats::ir
