// A draw depends on the call's seed and on its element's index in the whole of X, of which a job may be only a part.
#pragma once

namespace clstats::rlang {

/// The parameter, numbered as in `Dependence`, that the caller fills with the number of elements before the job's own.
inline constexpr int kElementsBeforeSlot = 1;

}  // namespace clstats::rlang
