#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// The parameters on which the lengths of arrays depend. Compiled in, they turn index arithmetic into constants, prove
/// checks, and let short loops unroll.
Values shape_parameters(const Function& function);
/// Those, and the parameters on which the counts of sequential loops depend.
Values size_parameters(const Function& function);

}  // namespace clstats::ir
