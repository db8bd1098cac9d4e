// A caller's loss, in a form that the envelope's kernels can use without calling it.
//
// Each observation gets GLM_TABLE_SIZE tangents of its loss, spread over the linear predictors that the posterior
// reaches. If the loss is convex, the highest of them is a convex lower bound that nearly equals it. The kernels build
// their envelope on that bound, and reject nearly all that they should. The few candidates that pass are then tested
// against the loss itself with the same uniform, so the draws are exact.
#pragma once

#include <algorithm>

#include "glm/standard_form.hpp"

namespace clstats::glm {

class NotConcave : public Error {
 public:
  using Error::Error;
};

class Tangents {
 public:
  /// Throws NotConcave if a loss is below one of its tangents, at some point of a grid that covers the prior.
  Tangents(const Machine& machine, const Data& data, const StandardForm& form);

  /// An observation's heights and slopes in turn. Their argument is its linear predictor less that at the mode.
  std::span<const double> of(std::size_t row) const { return {&table_.values[row * table_.rows], table_.rows}; }
  glm_term highest(std::size_t row, double from_mode) const;

  /// The caller's loss, summed with the weights, at each column of `from_mode`.
  std::vector<double> true_losses(const Matrix& from_mode) const;

 private:
  /// These have a column for each observation.
  Losses losses_at(const Matrix& from_mode) const;
  /// Draws the last knot of each side back from a wall of the loss, so that the others resolve its foot.
  Matrix usable_reach(Matrix reach) const;
  void require_above(const Matrix& from_mode, const Losses& losses) const;

  /// A formula such as log(1 - p) loses its digits before it overflows. Losses in that range say nothing of concavity,
  /// if they are far above the mode's.
  bool may_lack_digits(std::size_t row, double loss) const {
    return loss > std::max(table_(0, row) + 8, 16.0) && loss < 38;
  }
  std::string place_in_words(std::size_t row, double eta) const;

  const Machine& machine_;
  const Data& data_;
  const StandardForm& form_;
  Matrix table_;  // with a column for each observation, which starts with the tangent at the mode
};

}  // namespace clstats::glm
