#pragma once

#include "rlang/context.hpp"

namespace clstats::rlang {

/// The element of the host's list at a position that only the device knows.
RValue import_element(Context& cx, Handle list, Value position);
/// Whether all the elements are of one form, and none is a function.
bool can_stack(Context& cx, Handle list);

}  // namespace clstats::rlang
