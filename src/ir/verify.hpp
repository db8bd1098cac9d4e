#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Throws an InternalError, with the function's text, unless it is well formed and well typed.
void verify(const Function& function);

}  // namespace clstats::ir
