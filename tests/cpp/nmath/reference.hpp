// High-precision values, as written by tools/accuracy/truth.py.
#pragma once

#include <span>
#include <vector>

#include "catalogue.hpp"

namespace clstats::nmath {

struct Row {
  std::string name;
  Call call;
  double value;
};

/// A line with a function's name, four numbers, two flags and a value.
Row parse_row(const std::string& line);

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
