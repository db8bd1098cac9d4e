#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Drops whatever neither a result nor an effect depends on, down to single carried values of loops.
Function prune(const Function& function);

}  // namespace clstats::ir
