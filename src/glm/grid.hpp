// How many tangent points each axis gets, and where they go.
//
// The paper gives an axis one point or three. Here it may have any number, and two matter most: for a normal
// likelihood they take 1.315 candidates a draw on each axis, against 1.128 for three, on 2^p faces and not 3^p.
#pragma once

#include <functional>
#include <vector>

#include "glm/families.hpp"

namespace clstats::glm {

inline constexpr int kMostPoints = 64;

/// G and its slope along one axis, with the others at the mode. See inst/cl/glm/face.cl for G.
using Profile = std::function<glm_term(double x)>;

/// glm_slab_of(...).log_mass. It is in host.cpp, where the kernels' source is compiled.
double slab_log_mass(double low, double high, double slope);

/// `precision` is the posterior's along this axis at the mode, at least 1.
std::vector<glm_piece> cut_axis(const Profile& profile, double precision, int points);

/// A candidate remakes its face, and then evaluates the likelihood again. bench/glm.R measures the ratio of their
/// costs, which falls to this with many observations. It is not timed afresh in each call, since the draws for a seed
/// depend on the grid.
inline constexpr double kFacesPerCandidate = 2;

/// A grid's size, and what it would achieve if the likelihood were normal.
class GridPlan {
 public:
  /// The same number of points on every axis.
  GridPlan(std::vector<double> precisions, int points);

  const std::vector<int>& points() const { return points_; }
  double faces() const;
  double candidates_per_draw() const;

  /// Adds the point that saves most candidates for the faces that it adds. False if none fits.
  bool add_point(double most_faces);

  /// Adds points for as long as that lowers the cost of the faces and of the candidates for `draws`.
  void fit_to(double draws, double most_faces);

 private:
  std::vector<double> precisions_;
  std::vector<int> points_;
  /// For each axis, the logarithm of its factor in candidates_per_draw(), now and with one more point.
  std::vector<double> excess_, next_excess_;
};

}  // namespace clstats::glm
