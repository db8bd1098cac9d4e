// The derivatives of scalar ops and library calls, in the form that reverse mode needs. The *adjoint* of a value is the
// derivative of the final result with respect to it.
//
// An adjoint of zero passes on zero, even through an infinite or NaN derivative. That is how the side of a Select that
// was not taken stays out of a gradient. A derivative of zero stops such an adjoint likewise, so a value that does not
// move, such as a distance on a matrix's diagonal, may pass through sqrt() at 0. That adjoint starts as infinite, and a
// compensated sum makes it NaN.
#pragma once

#include "ir/builder.hpp"
#include "stats/derivatives.hpp"

namespace clstats::ir {

/// Whether the result of this Apply or Call changes with operand `k` other than in steps.
bool varies_with(const Node& node, std::size_t k);

/// What the `adjoint` of an Apply's or Call's result adds to that of an operand `k` that it varies with.
/// `operands` and `result` are the node's own, or copies of them in `builder`.
Value pull_back(Builder& builder, const Node& node, const Values& operands, Value result, std::size_t k, Value adjoint);

/// `adjoint * derivative`, by the rule for zero above.
Value chain(Builder& builder, Value adjoint, Value derivative);

/// The adjoints of all of a node's operands, given that of its result, with null for those that have none.
/// An empty list leaves the node to the rules here.
using CustomRule = std::function<Values(const Node&, Value)>;

/// The adjoints of `inputs`, given the `seeds` of `outputs`, in straight-line scalar code that `builder` has made.
Values adjoints(Builder& builder, const Values& outputs, const Values& seeds, const Values& inputs,
                const CustomRule& custom = {});

}  // namespace clstats::ir
