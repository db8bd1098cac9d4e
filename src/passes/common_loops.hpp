#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Common subexpression elimination for what the builder does not share: parallel loops that cannot fail, routines
/// and products.
Function share_common_loops(const Function& function);

}  // namespace clstats::ir
