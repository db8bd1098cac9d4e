#include "glm/grid.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

namespace clstats::glm {
namespace {

/// Where a tangent belongs, in standard deviations of a normal posterior. The constants give the best places for two
/// points, at 1, and for three, at the square root of 2.
double normal_place(int index, int points) { return 0.741 * std::log((index + 0.35) / (points - 1 - index + 0.35)); }

/// The point on place's side at which the posterior has fallen as far as a normal one has at `place`.
double matching_point(const Profile& profile, double precision, double place) {
  double near = 0;
  double far = place;  // The prior alone falls that far.
  double x = place / std::sqrt(precision);
  for (int step = 0; step < 200 && place != 0; ++step) {
    const double fall = (profile(x).value + x * x / 2) / (place * place / 2);
    if (std::abs(fall - 1) < 0.1) break;
    (fall < 1 ? near : far) = x;
    x = near == 0 ? far / 2 : std::abs(far) > 4 * std::abs(near) ? 2 * near : (near + far) / 2;
  }
  return x;
}

/// The logarithm of the envelope's mass over the target's, on one axis of a normal likelihood.
double normal_excess(double precision, int points) {
  const auto parabola = [&](double x) { return glm_term{(precision - 1) * x * x / 2, (precision - 1) * x, 0}; };
  double ratio = 0;
  for (const glm_piece& piece : cut_axis(parabola, precision, points)) ratio += std::exp(piece.log_mass);
  return std::log(ratio * std::sqrt(precision / (2 * std::numbers::pi)));
}

}  // namespace

std::vector<glm_piece> cut_axis(const Profile& profile, double precision, int points) {
  std::vector<double> places(points);
  for (int k = 0; k < points; ++k) places[k] = matching_point(profile, precision, normal_place(k, points));
  std::ranges::sort(places);

  std::vector<glm_piece> pieces;
  std::vector<double> heights;  // of the tangents at 0
  std::vector<double> slopes;
  for (const double place : places) {
    const glm_term tangent = profile(place);
    const double height = tangent.value - tangent.slope * place;
    double low = -HUGE_VAL;
    if (!pieces.empty()) {
      // Neighbours meet where their tangents cross. Parallel ones may meet anywhere.
      const double crossing = (heights.back() - height) / (tangent.slope - slopes.back());
      low = pieces.back().high = std::fmin(std::fmax(crossing, pieces.back().point), place);
    }
    pieces.push_back({low, HUGE_VAL, place, 0});
    heights.push_back(height);
    slopes.push_back(tangent.slope);
  }
  for (int k = 0; k < points; ++k)
    pieces[k].log_mass = slab_log_mass(pieces[k].low, pieces[k].high, slopes[k]) - heights[k];
  return pieces;
}

GridPlan::GridPlan(std::vector<double> precisions, int points)
    : precisions_(std::move(precisions)), points_(precisions_.size(), points) {
  for (const double precision : precisions_) {
    excess_.push_back(normal_excess(precision, points));
    next_excess_.push_back(normal_excess(precision, points + 1));
  }
}

double GridPlan::faces() const {
  return std::accumulate(points_.begin(), points_.end(), 1.0, std::multiplies<double>());
}

double GridPlan::candidates_per_draw() const { return std::exp(std::accumulate(excess_.begin(), excess_.end(), 0.0)); }

bool GridPlan::add_point(double most_faces) {
  const double room = most_faces / faces();
  std::optional<std::size_t> best;
  double best_return = -HUGE_VAL;
  for (std::size_t j = 0; j < points_.size(); ++j) {
    const double growth = (points_[j] + 1.0) / points_[j];
    const double axis_return = (excess_[j] - next_excess_[j]) / std::log(growth);
    if (growth > room || points_[j] >= kMostPoints || axis_return <= best_return) continue;
    best = j;
    best_return = axis_return;
  }
  if (!best) return false;
  excess_[*best] = next_excess_[*best];
  next_excess_[*best] = normal_excess(precisions_[*best], ++points_[*best] + 1);
  return true;
}

void GridPlan::fit_to(double draws, double most_faces) {
  const auto cost = [&](const GridPlan& plan) {
    return plan.faces() + kFacesPerCandidate * draws * plan.candidates_per_draw();
  };
  for (GridPlan finer = *this; finer.add_point(most_faces) && cost(finer) <= cost(*this);) *this = finer;
}

}  // namespace clstats::glm
