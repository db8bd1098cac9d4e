// The distributions of a dispersion and of a negative binomial's theta, given the coefficients.
#pragma once

#include <map>
#include <random>

#include "glm/standard_form.hpp"

namespace clstats::glm {

/// That of a chain's scale, the model's dispersion over the chain's.
class ScaleConditional {
 public:
  /// `terms` counts the terms of the loss that the scale multiplies.
  ScaleConditional(const Data& data, Gamma precision, std::size_t terms);

  /// Metropolis steps in the scale's logarithm. `loss` is the sum of those terms at a scale of 1.
  double update(double scale, double loss, std::mt19937_64& bits) const;

 private:
  double log_density(double scale, double loss) const;

  bool is_gaussian_;
  double shape_, rate_;
  std::map<double, double> rows_of_weight_;
};

class ThetaConditional {
 public:
  ThetaConditional(const Data& data, Gamma prior);

  /// Of theta's logarithm, up to a constant. `loss` is that of the binomial model which this theta makes.
  double log_density(double theta, double loss) const;
  /// That loss for a perfect fit.
  double least_loss(double theta) const;
  /// That of a typical count about its linear predictor, up to a factor.
  double information(double theta) const { return theta / (theta + mean_count_); }

 private:
  Gamma prior_;
  double mean_count_ = 0;
  std::map<double, double> weight_of_count_;
};

/// Gives `data` the theta of the joint mode of the coefficients and log(theta), and the standard form there.
StandardForm standard_form_with_theta(Machine& machine, Data& data, const Prior& prior);

}  // namespace clstats::glm
