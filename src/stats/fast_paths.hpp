// Short forms of the common distribution functions, for arguments away from their edges.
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
  /// A letter for each of the first arguments. The formula has a costly term in them, and is quick only if that can be
  /// computed beforehand: `d` where the argument is data that all elements share, `i` where it is the same throughout a
  /// loop.
  std::string_view needs{};
};

namespace fast_path {

using Maker = FastPath(Builder&, const Values&);
Maker normal_density, normal_log_density, cauchy_density, cauchy_log_density, bernoulli_mass, bernoulli_log_mass,
    logistic, log_logistic, logarithm;
Maker binomial_log_mass, poisson_log_mass, geometric_log_mass, exponential_log_density, gamma_log_density,
    chi_squared_log_density, beta_log_density, lognormal_log_density, student_log_density, logistic_log_density,
    weibull_log_density;
bool has_one_trial(const Values& x);

}  // namespace fast_path

/// For Op::Log, where only its factor is wanted.
const FastPathRule& logarithm_fast_path();

}  // namespace clstats::ir
