#pragma once

#include "ir/builder.hpp"

namespace clstats::ir {

/// The adjoint of operand `k` of a Cholesky, Lu or Solve, from that of its first result.
Value pull_back_routine(Builder& builder, Routine routine, const Values& operands, const Values& results, std::size_t k,
                        Value adjoint);

}  // namespace clstats::ir
