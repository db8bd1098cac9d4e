#pragma once

#include "rlang/interpreter.hpp"

namespace clstats::rlang {

/// The element of the host's list at a position that only the device knows.
RValue import_element(Interpreter& interpreter, Handle list, Value position);
/// Whether all the elements are of one form, and hold only data.
bool can_stack(Context& cx, Handle list);

}  // namespace clstats::rlang
