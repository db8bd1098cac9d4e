#include "glm/inputs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "glm/linear_algebra.hpp"

namespace clstats::glm {
namespace {

std::string shape_of(const Matrix& matrix) {
  return std::to_string(matrix.rows) + " by " + std::to_string(matrix.columns);
}

void require_length(std::string_view name, std::size_t length, std::size_t wanted, std::string_view of_what) {
  if (length == wanted) return;
  throw Error(std::string(name) + " must have one value for each of the " + std::to_string(wanted) + " " +
              std::string(of_what) + ", but has " + std::to_string(length) + ".");
}

void require_each(std::string_view name, const std::vector<double>& values, Support support) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (support.holds(values[i])) continue;
    throw Error(std::string(name) + " must be " + std::string(support.in_words) + ", but value " +
                std::to_string(i + 1) + " is " + in_digits(values[i]) + ".");
  }
}

void require_positive(std::string_view name, double value) {
  if (!kPositive.holds(value))
    throw Error(std::string(name) + " must be finite and positive, but is " + in_digits(value) + ".");
}

void require_square(std::string_view name, const Matrix& matrix, std::size_t size) {
  require_finite(name, matrix);
  if (matrix.rows == size && matrix.columns == size) return;
  throw Error(std::string(name) + " must have a row and a column for each of the mean's " + std::to_string(size) +
              " values, but is " + shape_of(matrix) + ".");
}

void check_prior(const Prior& prior, const Model& model) {
  const std::size_t size = model.x.columns;
  require_length("The prior's mean", prior.mean.size(), size, "coefficients");
  require_each("The prior's mean", prior.mean, kFinite);
  require_square("The prior's root", prior.root, size);
  for (std::size_t j = 0; j < size; ++j) {
    for (std::size_t i = j; i < size; ++i) {
      if ((prior.root(i, j) != 0) != (i == j))
        throw Error("The prior's root must be upper triangular, with no 0 on its diagonal. Use normal_prior().");
    }
  }
  if (!prior.precision) return;
  require_positive("The prior's shape", prior.precision->shape);
  require_positive("The prior's rate", prior.precision->rate);
  if (prior.is_independent) {
    for (const Response* response : {&kGaussian, &kGamma, &kNegativeBinomial}) {
      if (!model.loss && model.family == response->family) return;
    }
    throw Error(
        "A gamma prior is for the dispersion of the gaussian and Gamma families, or for a negative binomial's theta, "
        "and not for the " +
        model.family + " family. Use a normal prior.");
  }
  if (model.family != kGaussian.family || model.loss)
    throw Error("A normal-gamma prior is for the gaussian family, not " + model.family + ". Use a normal prior.");
  if (model.dispersion != 1)
    throw Error("A normal-gamma prior makes the dispersion unknown. Leave out `dispersion`, or use a normal prior.");
}

const Family& family_of(const Model& model) {
  return model.loss ? tabulated_family() : find_family(model.family, model.link);
}

}  // namespace

std::string in_digits(double number, int digits) {
  if (std::isnan(number)) return "missing";
  if (std::isinf(number)) return number > 0 ? "Inf" : "-Inf";
  std::ostringstream text;
  text.precision(digits);
  text << number;
  return text.str();
}

void require_finite(std::string_view name, const Matrix& matrix) {
  require_length(name, matrix.values.size(), matrix.rows * matrix.columns, "cells");
  for (std::size_t k = 0; k < matrix.values.size(); ++k) {
    if (std::isfinite(matrix.values[k])) continue;
    throw Error(std::string(name) + " must be finite, but row " + std::to_string(k % matrix.rows + 1) + " of column " +
                std::to_string(k / matrix.rows + 1) + " is " + in_digits(matrix.values[k]) + ".");
  }
}

Prior normal_prior(std::vector<double> mean, const Matrix& covariance) {
  require_each("The prior's mean", mean, kFinite);
  require_square("The prior's covariance", covariance, mean.size());
  for (std::size_t j = 0; j < mean.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) {
      const double scale = std::sqrt(std::abs(covariance(i, i))) * std::sqrt(std::abs(covariance(j, j)));
      if (std::abs(covariance(i, j) - covariance(j, i)) <= 1e-8 * scale) continue;
      throw Error("The prior's covariance must be symmetric and positive definite, but has " +
                  in_digits(covariance(i, j)) + " in row " + std::to_string(i + 1) + " of column " +
                  std::to_string(j + 1) + " and " + in_digits(covariance(j, i)) + " opposite.");
    }
  }
  std::optional<Matrix> root = upper_root(covariance);
  // Rounding may leave a singular matrix with a tiny positive pivot.
  for (std::size_t j = 0; root && j < mean.size(); ++j) {
    if (!((*root)(j, j) > 3e-8 * std::sqrt(covariance(j, j)))) root.reset();
  }
  if (!root) {
    throw Error(
        "The prior's covariance must be positive definite, but it gives some combination of the coefficients a "
        "variance of 0 or less. Check its diagonal and its correlations.");
  }
  return {std::move(mean), std::move(*root)};
}

void check(const Model& model) {
  const Response& response = *family_of(model).response;
  const std::size_t rows = model.x.rows;
  if (model.x.columns == 0) throw Error("The model has no coefficients. Give it an intercept or a predictor.");
  require_finite("The design matrix", model.x);
  require_length("The response", model.y.size(), rows, "observations");
  if (!model.weights.empty()) require_length("`weights`", model.weights.size(), rows, "observations");
  if (!model.offset.empty()) require_length("`offset`", model.offset.size(), rows, "observations");
  require_each("A " + model.family + " response", model.y, response.support);
  require_each("`weights`", model.weights, kNotNegative);
  require_each("`offset`", model.offset, kFinite);
  require_positive("`dispersion`", model.dispersion);
  if (&response == &kNegativeBinomial) require_positive("`theta`", model.theta);
  if (static_cast<std::size_t>(std::ranges::count(model.weights, 0.0)) == rows)
    throw Error("The model has no observations with a positive weight. Check the data and `weights`.");
}

Data checked_data(const Model& model, const Prior& prior) {
  check(model);
  check_prior(prior, model);
  std::vector<std::size_t> kept;
  Data data{family_of(model), {}, {}, {}, {}, model.dispersion, model.loss};
  for (std::size_t i = 0; i < model.x.rows; ++i) {
    const double weight = model.weights.empty() ? 1 : model.weights[i];
    if (weight == 0) continue;
    kept.push_back(i);
    data.y.push_back(model.y[i]);
    data.offset.push_back(model.offset.empty() ? 0 : model.offset[i]);
    data.weights.push_back(weight / model.dispersion);
  }
  data.x = Matrix(kept.size(), model.x.columns);
  for (std::size_t j = 0; j < data.x.columns; ++j) {
    for (std::size_t i = 0; i < kept.size(); ++i) data.x(i, j) = model.x(kept[i], j);
  }
  if (data.family.response == &kNegativeBinomial) {
    data.counts = {data.y, data.offset, data.weights};
    data.set_theta(model.theta);
  }
  return data;
}

/// With theta known, a negative binomial's likelihood is that of y successes and theta failures, whose log odds are
/// eta - log(theta).
void Data::set_theta(double value) {
  theta = value;
  for (std::size_t i = 0; i < y.size(); ++i) {
    weights[i] = counts.weights[i] * (counts.y[i] + theta);
    y[i] = counts.y[i] / (counts.y[i] + theta);
    offset[i] = counts.offset[i] - std::log(theta);
  }
}

double Data::least_loss() const {
  double sum = 0;
  for (std::size_t i = 0; i < y.size(); ++i) sum += weights[i] * family.response->least_loss(y[i]);
  return sum;
}

Losses Data::losses_at(const Matrix& eta) const {
  Losses losses = loss(eta, y);
  require_length("The loss", losses.value.size(), eta.values.size(), "linear predictors");
  require_length("The loss's slope", losses.slope.size(), eta.values.size(), "linear predictors");
  return losses;
}

std::vector<glm_term> Data::terms_at(const std::vector<double>& eta, const std::vector<double>& widths) const {
  std::vector<glm_term> terms(y.size());
  if (!loss) {
    for (std::size_t i = 0; i < y.size(); ++i) terms[i] = family.loss(eta[i], y[i]);
    return terms;
  }
  // The curvature only guides the search and the whitening, so a difference of slopes is close enough.
  enum { Here, Near, Below, Above, Points };
  Matrix around(Points, y.size());
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double width = widths.empty() ? 0 : widths[i];
    std::ranges::copy(std::array{eta[i], eta[i] + 1e-7 * (1 + std::abs(eta[i])), eta[i] - width, eta[i] + width},
                      &around(0, i));
  }
  const Losses losses = losses_at(around);
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double* slope = &losses.slope[Points * i];
    const double near = around(Near, i) - eta[i];
    const double width = around(Above, i) - eta[i];
    const double wide = (slope[Above] - slope[Below]) / (2 * width);
    // A wall at the edge of the width must not count for much more than that width.
    const double curvature = width > near && std::isfinite(wide) ? std::min(wide, 100 / (weights[i] * width * width))
                                                                 : (slope[Near] - slope[Here]) / near;
    terms[i] = {losses.value[Points * i], slope[Here], std::fmax(curvature, 0)};
  }
  return terms;
}

}  // namespace clstats::glm
