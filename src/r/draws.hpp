// A replay's draws: their places in the random stream, and the device's generators on the host.
#pragma once

#include <cpp11/sexp.hpp>

#include "rlang/draws.hpp"

namespace clstats::r {

/// A list of their `generators`, the user's `calls`, and their `places`, each a column of a raw matrix.
SEXP describe_draws(const std::vector<rlang::LoggedDraw>& draws);

}  // namespace clstats::r
