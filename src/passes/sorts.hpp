#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Asks each sort for only as many leading places as are ever read, which turns a top-k into a selection.
Function shorten_sorts(const Function& function);

}  // namespace clstats::ir
