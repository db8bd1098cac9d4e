#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Makes statements of the function's body out of the `chosen` loops that lie under its branches. A loop that should
/// not run then takes no iterations, and the statements beside it each get a branch of their own.
Function flatten_branches(const Function& function, const Chooser& chosen);

}  // namespace clstats::ir
