#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// The most totals that one Reduce is given, so that they stay in registers.
constexpr std::size_t kMaxJammedTotals = 40;

/// Horizontal fusion: makes one loop of Reduces that have the same count and do not depend on each other. They then
/// share their reads, and a group combines its lanes once.
Function jam_reductions(const Function& function);

}  // namespace clstats::ir
