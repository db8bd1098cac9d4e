#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Only what it takes to write the function's log: all that follows its last Log is dropped, and its results are zero.
Function slice_for_log(const Function& function);

}  // namespace clstats::ir
