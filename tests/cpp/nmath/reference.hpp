// High-precision values, as written by tools/accuracy/truth.py.
#pragma once

#include <span>
#include <vector>

#include "catalogue.hpp"

namespace clstats::nmath {

struct Case {
  const Function* function;
  Call call;
  double truth;
};

/// The rows of reference.csv, or of the file that the environment variable NMATH_REFERENCE names.
const std::vector<Case>& reference();

/// Expects a relative error of at most 1e-12, or 1e-11 for a quantile, and a median error of at most 1e-15.
/// With NMATH_REFERENCE set, it also prints each function's worst error.
void expect_accurate(std::span<const Case> cases, std::span<const double> values);

}  // namespace clstats::nmath
