#pragma once

#include "rlang/context.hpp"

namespace clstats::rlang {

/// An object from the session. Its numbers and sizes become launch arguments; only flags and single strings, which
/// choose between ways of computing, are compiled in.
RValue import_object(Context& cx, Handle object);
/// A constant in the source, which is compiled in.
RValue import_constant(Context& cx, Handle object);

}  // namespace clstats::rlang
