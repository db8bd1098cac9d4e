// Short forms of the simplest distribution functions, for arguments away from their edges.
#pragma once

#include "ir/builder.hpp"
#include "stats/log_sums.hpp"

namespace clstats::ir {

struct FastPath {
  Value value = nullptr;
  Value holds = nullptr;  ///< then the value is not NaN
  Factor factor{};        ///< if its rule has a `power`
};

struct FastPathRule {
  FastPath (*make)(Builder&, const Values& arguments) = nullptr;
  int sign = 0;   ///< of the function wherever it is defined, if it has only one
  int power = 0;  ///< 1 or -1 if the value is the logarithm of that power of a factor
  bool (*applies)(const Values& arguments) = nullptr;  ///< null: to all arguments
};

namespace fast_path {

using Maker = FastPath(Builder&, const Values&);
Maker normal_density, normal_log_density, cauchy_density, cauchy_log_density, bernoulli_mass, bernoulli_log_mass,
    logistic, logarithm;
bool has_one_trial(const Values& x);

}  // namespace fast_path

/// For Op::Log, where only its factor is wanted.
const FastPathRule& logarithm_fast_path();

}  // namespace clstats::ir
