// The checks on what callers give, with the messages that R shows too. Positions in them count from 1.
#pragma once

#include <clstats/glm.hpp>

#include "glm/families.hpp"

namespace clstats::glm {

/// A model that has been checked, without the observations of weight 0.
struct Data {
  const Family& family;
  Matrix x;
  std::vector<double> y, offset;
  std::vector<double> weights;  ///< Divided by the dispersion.

  double dispersion;
  LossFunction loss;  ///< If there is one, `family` is only a stand-in.

  /// A negative binomial's own observations. The members above are those of the binomial model that stands in for it.
  struct Counts {
    std::vector<double> y, offset, weights;
  };
  Counts counts{};
  double theta = 0;

  void set_theta(double value);
  bool draws_theta(const Prior& prior) const { return theta > 0 && prior.precision; }
  bool is_gaussian() const { return family.response == &kGaussian && !loss; }
  /// The loss of a perfect fit.
  double least_loss() const;
  /// Calls `loss`.
  Losses losses_at(const Matrix& eta) const;
  /// Each observation's loss, without its weight. A caller's gets its mean curvature within `widths` of `eta`, or with
  /// none, its curvature at `eta`.
  std::vector<glm_term> terms_at(const std::vector<double>& eta, const std::vector<double>& widths = {}) const;
};

Data checked_data(const Model& model, const Prior& prior);

void require_finite(std::string_view name, const Matrix& matrix);

/// With `digits` significant digits.
std::string in_digits(double number, int digits = 7);

}  // namespace clstats::glm
