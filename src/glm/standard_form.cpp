#include "glm/standard_form.hpp"

#include <algorithm>
#include <cmath>

#include "glm/linear_algebra.hpp"

namespace clstats::glm {
namespace {

class ModeSearch {
 public:
  ModeSearch(const Data& data, const Prior& prior, StandardForm& form)
      : data_(data), form_(form), by_rows_(transposed(form.design)), eta_at_zero_(data.offset) {
    const Matrix from_mean = product(data.x, as_column(prior.mean));
    for (std::size_t i = 0; i < eta_at_zero_.size(); ++i) eta_at_zero_[i] += from_mean.values[i];
  }

  /// The prior's mean may be where the likelihood overflows. So the first step is from each loss's quadratic around a
  /// rough fit to its own observation.
  void start() {
    std::vector<glm_term> terms;
    for (std::size_t i = 0; i < data_.y.size(); ++i) {
      const double rough = data_.family.start(data_.y[i]);
      glm_term& term = terms.emplace_back(data_.family.loss(rough, data_.y[i]));
      term.slope += term.curvature * (eta_at_zero_[i] - rough);
    }
    form_.mode = Matrix(form_.rank(), 1);
    move_to(moved(newton_step(terms), 1));
  }

  /// Says whether another step is worth taking. The factor is for the point that this one leaves.
  bool step() {
    const Matrix full_step = newton_step(terms_);
    const double gain = squared_length(product(form_.factor, full_step).values);
    const Matrix from = form_.mode;
    const double before = objective();
    for (double fraction = 1; fraction > 1e-12; fraction /= 2) {
      move_to(moved(full_step, fraction));
      if (objective() < before + 1e-15 * form_.magnitude) return gain > std::max(1e-12, 1e-15 * form_.magnitude);
      form_.mode = from;
    }
    move_to(from);
    return false;
  }

 private:
  double objective() const { return form_.loss + squared_length(form_.mode.values) / 2; }

  Matrix moved(const Matrix& step, double fraction) const {
    Matrix point = form_.mode;
    for (std::size_t j = 0; j < point.rows; ++j) point.values[j] -= fraction * step.values[j];
    return point;
  }

  void move_to(Matrix point) {
    form_.mode = std::move(point);
    form_.eta = product(form_.design, form_.mode).values;
    form_.loss = form_.magnitude = 0;
    terms_.clear();
    for (std::size_t i = 0; i < form_.eta.size(); ++i) {
      const double eta = form_.eta[i] += eta_at_zero_[i];
      const glm_term term = terms_.emplace_back(data_.family.loss(eta, data_.y[i]));
      form_.loss += data_.weights[i] * term.value;
      form_.magnitude +=
          data_.weights[i] * (std::abs(term.value) + (std::abs(term.slope) + term.curvature) * (1 + std::abs(eta)));
    }
  }

  /// Factors the weighted design and not the Hessian, whose condition number is that one's square.
  Matrix newton_step(const std::vector<glm_term>& terms) {
    const std::size_t rows = terms.size();
    Matrix slopes(rows, 1);
    std::vector<double> scales(rows);
    for (std::size_t i = 0; i < rows; ++i) {
      slopes.values[i] = data_.weights[i] * terms[i].slope;
      scales[i] = std::sqrt(data_.weights[i] * std::max(terms[i].curvature, 0.0));
    }
    if (scales != factored_scales_) {
      Matrix stacked(rows + form_.rank(), form_.rank());
      for (std::size_t j = 0; j < form_.rank(); ++j) {
        for (std::size_t i = 0; i < rows; ++i) stacked(i, j) = scales[i] * form_.design(i, j);
        stacked(rows + j, j) = 1;
      }
      form_.factor = triangular_factor(stacked);
      factored_scales_ = std::move(scales);
    }
    Matrix gradient = product(by_rows_, slopes);
    for (std::size_t j = 0; j < form_.rank(); ++j) gradient.values[j] += form_.mode.values[j];
    return solve(form_.factor, solve_transposed(form_.factor, std::move(gradient)));
  }

  const Data& data_;
  StandardForm& form_;
  Matrix by_rows_;
  std::vector<double> eta_at_zero_;
  std::vector<glm_term> terms_;
  std::vector<double> factored_scales_;
};

}  // namespace

StandardForm standard_form(const Data& data, const Prior& prior, const std::function<void()>& poll) {
  constexpr int kMostSteps = 1000;  // From far up an exponential, a step lowers eta by only 1.
  StandardForm form;
  form.design = product(data.x, prior.root);
  if (data.x.rows < data.x.columns) {
    form.basis = orthonormal_factor(transposed(form.design));
    form.design = product(form.design, form.basis);
  } else {
    form.basis = Matrix(form.rank(), form.rank());
    for (std::size_t j = 0; j < form.rank(); ++j) form.basis(j, j) = 1;
  }

  ModeSearch search(data, prior, form);
  search.start();
  for (int steps = 0; steps < kMostSteps && search.step(); ++steps) poll();
  if (!std::isfinite(form.magnitude + squared_length(form.factor.values))) {
    throw Error(
        "The likelihood overflows wherever the search for the posterior's mode went. Rescale the predictors, and check "
        "the offset and the prior.");
  }
  return form;
}

void diagonalise(StandardForm& form) {
  const SingularAxes axes = singular_axes(form.factor);
  form.basis = product(form.basis, axes.vectors);
  form.design = product(form.design, axes.vectors);
  form.mode = product(transposed(axes.vectors), form.mode);
  form.factor = Matrix(form.rank(), form.rank());
  for (std::size_t j = 0; j < form.rank(); ++j) form.factor(j, j) = axes.values[j];
}

}  // namespace clstats::glm
