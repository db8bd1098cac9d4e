#pragma once

#include "ir/real.hpp"

namespace clstats::ir {

/// The derivative of a Call of the statistical library in operand `k`. Throws NoDerivative if there is no rule.
Real library_slope(const Node& call, const Values& operands, Real result, std::size_t k);

}  // namespace clstats::ir
