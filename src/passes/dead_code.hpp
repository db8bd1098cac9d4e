#pragma once

#include "ir/rewriter.hpp"

namespace clstats::ir {

/// Drops whatever neither a result nor an effect depends on, down to single carried values of loops.
Function eliminate_dead_code(const Function& function);

/// A pruned function whose results `build` makes, once the source's uniform values have been copied.
Function derive(const Function& source, const std::function<Values(Rewriter&)>& build);

}  // namespace clstats::ir
