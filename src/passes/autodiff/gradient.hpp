// Reverse-mode differentiation of a region of the function that a builder is making.
#pragma once

#include "ir/builder.hpp"

namespace clstats::ir {

/// What the code of a gradient may have to report.
struct Alarms {
  /// A warning: a value that varies was found exactly equal to another, so the path taken may hold at that point alone.
  int on_equality = 0;
  /// A check's site: a loop has more than 2^31 - 1 values to save.
  int on_long_tape = 0;
};

/// Builds `f`, which takes an array of doubles and gives a double and any other values. Gives those values at `x`, and
/// then the gradient of the first. Throws NoDerivative if a rule is missing.
Values with_gradient(Builder& builder, Value x, Value length, const Alarms& alarms,
                     const std::function<Values(Value)>& f);

}  // namespace clstats::ir
