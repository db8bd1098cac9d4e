#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

constexpr int kMaxSmallOrder = 6;
constexpr int kMaxSmallCells = kMaxSmallOrder * kMaxSmallOrder;

/// Writes out the factorisations and triangular solves of small matrices whose order is a constant, so that they are
/// done in registers.
Function expand_small_matrices(const Function& function);

}  // namespace clstats::ir
