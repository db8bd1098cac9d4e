#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Replaces the calls of subroutines that are small, or called from one place, by their code, so that it can fuse.
Function inline_subroutines(const Function& function);

/// Makes the optional scopes that dead-code elimination has left ordinary ones, which then dissolve.
Function commit_optional_scopes(const Function& function);

}  // namespace clstats::ir
