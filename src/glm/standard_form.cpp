#include "glm/standard_form.hpp"

#include <algorithm>
#include <cmath>

#include "glm/evaluator.hpp"
#include "glm/linear_algebra.hpp"

namespace clstats::glm {
namespace {

std::vector<double> predictors(const StandardForm& form, const std::vector<double>& eta_at_zero) {
  std::vector<double> eta = product(form.design, form.mode).values;
  for (std::size_t i = 0; i < eta.size(); ++i) eta[i] += eta_at_zero[i];
  return eta;
}

/// The likelihood around a point, by a factor of the weighted design. The Hessian's condition number is its square.
class ByDesign {
 public:
  ByDesign(const Data& data, StandardForm& form, const std::vector<double>& eta_at_zero)
      : data_(data), form_(form), by_rows_(transposed(form.design)), eta_at_zero_(eta_at_zero) {}

  void expand_around(const std::vector<double>& anchors) {
    terms_ = data_.terms_at(anchors);
    for (std::size_t i = 0; i < terms_.size(); ++i)
      terms_[i].slope += terms_[i].curvature * (eta_at_zero_[i] - anchors[i]);
  }

  void expand() {
    const std::vector<double> eta = predictors(form_, eta_at_zero_);
    terms_ = data_.terms_at(eta, widths_);
    form_.loss = form_.magnitude = 0;
    for (std::size_t i = 0; i < eta.size(); ++i) {
      const glm_term term = terms_[i];
      form_.loss += data_.weights[i] * term.value;
      form_.magnitude +=
          data_.weights[i] * (std::abs(term.value) + (std::abs(term.slope) + term.curvature) * (1 + std::abs(eta[i])));
    }
  }

  std::optional<Matrix> factor_and_gradient() {
    const std::size_t rows = terms_.size();
    Matrix slopes(rows, 1);
    std::vector<double> scales(rows);
    for (std::size_t i = 0; i < rows; ++i) {
      slopes.values[i] = data_.weights[i] * terms_[i].slope;
      scales[i] = std::sqrt(data_.weights[i] * std::max(terms_[i].curvature, 0.0));
    }
    if (scales != factored_scales_) {
      Matrix weighted = stacked(form_.design, identity(form_.rank()));
      for (std::size_t j = 0; j < form_.rank(); ++j) {
        for (std::size_t i = 0; i < rows; ++i) weighted(i, j) *= scales[i];
      }
      form_.factor = triangular_factor(weighted);
      factored_scales_ = std::move(scales);
    }
    if (data_.loss) update_widths();
    return product(by_rows_, slopes);
  }

 private:
  /// A caller's loss may have kinks, with no curvature between them. What shapes the posterior is its mean curvature
  /// over the posterior's own width, which these approach.
  void update_widths() {
    const std::vector<double> deviations = predictor_deviations(form_);
    widths_.resize(deviations.size());
    for (std::size_t i = 0; i < widths_.size(); ++i)
      widths_[i] = std::sqrt(std::max(widths_[i], 1e-6 * deviations[i]) * deviations[i]);
  }

  const Data& data_;
  StandardForm& form_;
  Matrix by_rows_;
  const std::vector<double>& eta_at_zero_;
  std::vector<glm_term> terms_;
  std::vector<double> factored_scales_, widths_;
};

/// The same by the Hessian, which a machine can sum. It gives no gradient if the factor would be inaccurate.
class ByHessian {
 public:
  ByHessian(Machine& machine, const Data& data, StandardForm& form, const std::vector<double>& eta_at_zero)
      : form_(form), evaluator_(machine, data, form.design, eta_at_zero) {}

  void expand_around(const std::vector<double>& anchors) { here_ = evaluator_.expand(form_.mode.values, anchors); }

  void expand() {
    here_ = evaluator_.expand(form_.mode.values);
    form_.loss = here_.loss;
    form_.magnitude = here_.magnitude;
  }

  std::optional<Matrix> factor_and_gradient() {
    Matrix hessian = here_.hessian;
    for (std::size_t j = 0; j < hessian.rows; ++j) ++hessian(j, j);
    std::optional<Matrix> factor = accurate_cholesky(hessian);
    if (!factor) return std::nullopt;
    form_.factor = std::move(*factor);
    return here_.gradient;
  }

 private:
  StandardForm& form_;
  Evaluator evaluator_;
  Evaluator::Expansion here_;
};

template <class Likelihood>
class ModeSearch {
 public:
  ModeSearch(StandardForm& form, Likelihood likelihood) : form_(form), likelihood_(std::move(likelihood)) {}

  /// False if the likelihood could not be factored.
  bool run(const Machine& machine, const Data& data) {
    constexpr int kMostSteps = 1000;  // From far up an exponential, a step lowers eta by only 1.
    form_.mode = Matrix(form_.rank(), 1);
    // The prior's mean may be where the likelihood overflows. So the first step is from each loss's quadratic around a
    // rough fit to its own observation.
    if (!data.loss) {
      std::vector<double> rough(data.y.size());
      std::ranges::transform(data.y, rough.begin(), data.family.start);
      likelihood_.expand_around(rough);
      const std::optional<Matrix> first_step = newton_step();
      if (!first_step) return false;
      form_.mode = moved(*first_step, 1);
    }
    likelihood_.expand();
    for (int steps = 0; steps < kMostSteps; ++steps) {
      const std::optional<Matrix> full_step = newton_step();
      if (!full_step) return false;
      const double before = form_.least_energy();
      const bool is_converged = !step(*full_step);
      // A caller's loss needs some steps for its widths to settle. At a kink, its steps shrink and never converge.
      const bool has_stalled = fraction_ < 0.1 && before - form_.least_energy() < 1e-3;
      if (data.loss ? steps >= 8 && (is_converged || has_stalled) : is_converged) break;
      machine.poll();
    }
    return true;
  }

 private:
  /// Says whether another step is worth taking. The factor is for the point that this one leaves.
  bool step(const Matrix& full_step) {
    const double gain = squared_length(product(form_.factor, full_step).values);
    const Matrix from = form_.mode;
    const double before = form_.least_energy();
    for (fraction_ = 1; fraction_ > 1e-12; fraction_ /= 2) {
      move_to(moved(full_step, fraction_));
      if (form_.least_energy() < before + 1e-15 * form_.magnitude)
        return gain > std::max(1e-12, 1e-15 * form_.magnitude);
      form_.mode = from;
    }
    move_to(from);
    return false;
  }

  Matrix moved(const Matrix& step, double fraction) const {
    Matrix point = form_.mode;
    for (std::size_t j = 0; j < point.rows; ++j) point.values[j] -= fraction * step.values[j];
    return point;
  }

  void move_to(Matrix point) {
    form_.mode = std::move(point);
    likelihood_.expand();
  }

  std::optional<Matrix> newton_step() {
    std::optional<Matrix> gradient = likelihood_.factor_and_gradient();
    if (!gradient) return std::nullopt;
    for (std::size_t j = 0; j < form_.rank(); ++j) gradient->values[j] += form_.mode.values[j];
    return solve(form_.factor, solve_transposed(form_.factor, std::move(*gradient)));
  }

  StandardForm& form_;
  Likelihood likelihood_;
  double fraction_ = 1;  // of Newton's step, that the last one took
};

}  // namespace

double StandardForm::least_energy() const { return loss + squared_length(mode.values) / 2; }

StandardForm standard_form(Machine& machine, const Data& data, const Prior& prior) {
  StandardForm form;
  form.design = product(data.x, prior.root);
  if (data.x.rows < data.x.columns) {
    form.basis = orthonormal_factor(transposed(form.design));
    form.design = product(form.design, form.basis);
  } else {
    form.basis = identity(form.rank());
  }
  std::vector<double> eta_at_zero = product(data.x, as_column(prior.mean)).values;
  for (std::size_t i = 0; i < eta_at_zero.size(); ++i) eta_at_zero[i] += data.offset[i];

  // A Gaussian model's draws are made from the factor itself, and not only guided by it.
  const bool is_found = Evaluator::suits(data) && !data.is_gaussian() &&
                        ModeSearch(form, ByHessian(machine, data, form, eta_at_zero)).run(machine, data);
  if (!is_found) ModeSearch(form, ByDesign(data, form, eta_at_zero)).run(machine, data);
  form.eta = predictors(form, eta_at_zero);
  if (!std::isfinite(form.magnitude + squared_length(form.factor.values))) {
    throw Error(
        "The likelihood overflows, or is undefined, wherever the search for the posterior's mode went. Rescale the "
        "predictors, and check the offset and the prior.");
  }
  return form;
}

std::vector<double> predictor_deviations(const StandardForm& form) {
  const Matrix whitened = solve_transposed(form.factor, transposed(form.design));
  std::vector<double> deviations(whitened.columns);
  for (std::size_t i = 0; i < deviations.size(); ++i)
    deviations[i] = std::sqrt(squared_length(std::span(whitened.values).subspan(i * whitened.rows, whitened.rows)));
  return deviations;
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
