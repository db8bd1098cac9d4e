#include "glm/tangents.hpp"

#include <algorithm>
#include <cmath>

#include "glm/linear_algebra.hpp"

namespace clstats::glm {
namespace {

constexpr std::size_t kKnots = GLM_TABLE_SIZE / 2;  // on each side
constexpr double kReach = 14;                       // of the last knot, in standard deviations

/// `place(last, row, share)` for kKnots shares up to 1, and for each side's last knot.
template <class Place>
Matrix on_both_sides(const Matrix& reach, Place place) {
  Matrix places(2 * kKnots, reach.columns);
  for (std::size_t row = 0; row < places.columns; ++row) {
    for (std::size_t k = 0; k < places.rows; ++k)
      places(k, row) = place(reach(k / kKnots, row), row, static_cast<double>(k % kKnots + 1) / kKnots);
  }
  return places;
}

}  // namespace

Tangents::Tangents(const Machine& machine, const Data& data, const StandardForm& form)
    : machine_(machine), data_(data), form_(form), table_(std::size_t{2} * GLM_TABLE_SIZE, data.y.size()) {
  const std::size_t rows = data.y.size();
  const Losses at_mode = losses_at(Matrix(1, rows));
  for (std::size_t k = 0; k < table_.values.size(); ++k)
    table_.values[k] = (k % 2 == 0 ? at_mode.value : at_mode.slope)[k / table_.rows];

  const std::vector<double> deviations = predictor_deviations(form);
  Matrix reach(2, rows);
  for (std::size_t row = 0; row < rows; ++row) reach(0, row) = -(reach(1, row) = kReach * deviations[row]);
  reach = usable_reach(std::move(reach));

  // The knots are a third of a standard deviation apart near the mode, and further apart in the tails.
  const Matrix knots = on_both_sides(reach, [](double last, std::size_t /*row*/, double share) {
    return last * std::sinh(2.6 * share) / std::sinh(2.6);
  });
  const Losses losses = losses_at(knots);
  for (std::size_t k = 0; k < knots.values.size(); ++k) {
    const std::size_t row = k / knots.rows;
    const double height = losses.value[k] - losses.slope[k] * knots.values[k];
    if (!std::isfinite(height) || may_lack_digits(row, losses.value[k])) continue;
    table_(2 + k % knots.rows * 2, row) = height;
    table_(3 + k % knots.rows * 2, row) = losses.slope[k];
  }
  require_above(Matrix(1, rows), at_mode);
  require_above(knots, losses);

  // A heavy tail may hide another mode, anywhere that the prior allows.
  const double radius = 10 + std::sqrt(squared_length(form.mode.values));
  std::vector<double> variances(rows);
  for (std::size_t k = 0; k < form.design.values.size(); ++k) variances[k % rows] += std::pow(form.design.values[k], 2);
  const Matrix beyond = on_both_sides(reach, [&](double last, std::size_t row, double share) {
    return last * std::pow(std::fmax(radius * std::sqrt(variances[row]) / std::abs(last), 1), share * share);
  });
  require_above(beyond, losses_at(beyond));
}

glm_term Tangents::highest(std::size_t row, double from_mode) const {
  glm_term term{-HUGE_VAL, 0, 0};
  const std::span<const double> tangents = of(row);
  for (std::size_t k = 0; k < tangents.size(); k += 2) {
    const double value = tangents[k] + tangents[k + 1] * from_mode;
    if (value > term.value) term = {value, tangents[k + 1], 0};
  }
  return term;
}

std::vector<double> Tangents::true_losses(const Matrix& from_mode) const {
  const Matrix moves = transposed(product(form_.design, from_mode));
  const Losses losses = losses_at(moves);
  std::vector<double> sums(moves.rows);
  for (std::size_t k = 0; k < moves.values.size(); ++k) {
    const std::size_t row = k / moves.rows;
    if (std::isnan(losses.value[k])) {
      throw Error("The log-likelihood must be a number wherever the posterior may be, but is NaN " +
                  place_in_words(row, form_.eta[row] + moves.values[k]) +
                  ". Make it -Inf where the response is impossible, or use a link that rules that out.");
    }
    sums[k % moves.rows] += data_.weights[row] * losses.value[k];
  }
  return sums;
}

Losses Tangents::losses_at(const Matrix& from_mode) const {
  machine_.poll();
  Matrix eta = from_mode;
  for (std::size_t k = 0; k < eta.values.size(); ++k) eta.values[k] += form_.eta[k / eta.rows];
  return data_.losses_at(eta);
}

Matrix Tangents::usable_reach(Matrix reach) const {
  for (int round = 0, is_high = 1; is_high != 0 && round < 60; ++round) {
    const Losses losses = losses_at(reach);
    is_high = 0;
    for (std::size_t k = 0; k < reach.values.size(); ++k) {
      // The log posterior there is below its peak by at least the loss's rise above the mode's tangent.
      const std::size_t row = k / 2;
      const double rise = losses.value[k] - table_(0, row) - table_(1, row) * reach.values[k];
      if (data_.weights[row] * rise < 16 && std::isfinite(losses.slope[k])) continue;
      is_high = 1;
      reach.values[k] *= 0.6;
    }
  }
  return reach;
}

/// A NaN passes, since a formula may overflow far from any draw.
void Tangents::require_above(const Matrix& from_mode, const Losses& losses) const {
  for (std::size_t k = 0; k < from_mode.values.size(); ++k) {
    const std::size_t row = k / from_mode.rows;
    const double move = from_mode.values[k];
    const glm_term bound = highest(row, move);
    const double excess = bound.value - losses.value[k];
    const double rounding = 1e-7 * (1 + std::abs(bound.value) + std::abs(bound.slope * move));
    if (!(excess > rounding) || (excess < 1 && may_lack_digits(row, losses.value[k]))) continue;
    throw NotConcave("Exact draws need a log-likelihood that is concave in the linear predictor, but " +
                     place_in_words(row, form_.eta[row] + move) + " it is " + in_digits(excess, 3) +
                     " above one of its tangents. Use Hamiltonian chains.");
  }
}

std::string Tangents::place_in_words(std::size_t row, double eta) const {
  return "for the response " + in_digits(data_.y[row]) + " at the linear predictor " + in_digits(eta);
}

}  // namespace clstats::glm
