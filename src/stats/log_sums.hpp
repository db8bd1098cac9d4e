// A sum of logarithms as the logarithm of a product, which takes a few multiplications a term.
#pragma once

#include "ir/builder.hpp"

namespace clstats::ir {

/// A positive number, or NaN.
struct Factor {
  /// The product of two factors, and what its rounding loses, must be normal numbers. The least is this one's inverse.
  static constexpr double kLargest = 0x1p450;

  Value value = nullptr;
  Value lost = nullptr;  ///< what rounding took from the value
};

/// The leading part and the correction of the sum of the factors' logarithms, together within about an ulp of the
/// exact sum. The leading part is NaN where a factor is, and where that accuracy cannot be had.
Values sum_logarithms(Builder& b, Value count, const std::function<Factor(Value)>& factor_at);

}  // namespace clstats::ir
