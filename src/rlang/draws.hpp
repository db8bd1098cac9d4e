// A draw depends on the call's seed and on its element's index in the whole of X, of which a job may be only a part.
#pragma once

#include "rlang/lower.hpp"

namespace clstats::rlang {

/// The parameter, numbered as in `Dependence`, that the caller fills with the number of elements before the job's own.
inline constexpr int kElementsBeforeSlot = 1;

/// For a program that has a `seed_slot`.
void place_draws(Program& program, std::uint64_t seed, std::int32_t elements_before);

}  // namespace clstats::rlang
