// The model in coordinates where the prior is standard normal, and its mode there.
#pragma once

#include "glm/inputs.hpp"
#include "glm/machine.hpp"

namespace clstats::glm {

/// The coefficients are prior.mean + prior.root basis theta, and theta's prior is N(0, I). With fewer observations than
/// coefficients, the basis spans only the directions that the data can inform.
struct StandardForm {
  Matrix basis;   ///< Its columns are orthonormal.
  Matrix design;  ///< x prior.root basis
  Matrix mode;    ///< One column.
  /// The Hessian of the negative log posterior at the mode is factor' factor. It is upper triangular.
  Matrix factor;
  std::vector<double> eta;  ///< The linear predictors at the mode.
  double loss = 0;          ///< The likelihood's part of the negative log posterior there.
  double magnitude = 0;     ///< The size of the numbers that are summed for it, which decides its rounding error.

  std::size_t rank() const { return design.columns; }
  /// The negative log posterior at the mode.
  double least_energy() const;
};

/// Newton's method, on the machine if the model is large. An inexact mode costs a sampler efficiency, and nothing else.
StandardForm standard_form(Machine& machine, const Data& data, const Prior& prior);

/// The standard deviation of each linear predictor, by Laplace's approximation.
std::vector<double> predictor_deviations(const StandardForm& form);

/// Rotates theta so that `factor` is diagonal, with its largest entry first.
void diagonalise(StandardForm& form);

}  // namespace clstats::glm
