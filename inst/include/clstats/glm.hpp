// Bayesian generalised linear models: draws from the posterior, and its density.
// docs/glm.md describes the method. Bad input throws clstats::Error.
#pragma once

#include <clstats/error.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace clstats::glm {

/// Column-major, as in R.
struct Matrix {
  Matrix() = default;
  Matrix(std::size_t row_count, std::size_t column_count)
      : rows(row_count), columns(column_count), values(row_count * column_count) {}

  double& operator()(std::size_t row, std::size_t column) { return values[row + column * rows]; }
  double operator()(std::size_t row, std::size_t column) const { return values[row + column * rows]; }

  std::size_t rows = 0, columns = 0;
  std::vector<double> values;
};

/// Minus the log-likelihood of single observations, and its derivative in the linear predictor.
struct Losses {
  std::vector<double> value, slope;
};

/// `eta` has a column for each value of `y`, and the losses are in the order of its values.
using LossFunction = std::function<Losses(const Matrix& eta, const std::vector<double>& y)>;

struct Model {
  /// R's names: "gaussian", "binomial", "quasibinomial", "poisson", "quasipoisson" or "Gamma"; or "negative_binomial".
  std::string family = "gaussian";
  /// Empty for the family's first: "identity", "logit" or "log". A binomial also takes "probit" and "cloglog".
  std::string link{};
  Matrix x{};
  /// A binomial response is a proportion, and its weight is the number of trials.
  std::vector<double> y{};
  /// Empty for all 1, and for all 0.
  std::vector<double> weights{}, offset{};
  /// Taken as known. It must be 1 with a conjugate prior. With an independent one, it is where the chains start.
  double dispersion = 1;
  /// A negative binomial's variance is mean + mean^2 / theta. With an independent prior, it is only a first guess.
  double theta = 0;
  /// Takes the place of `family` and `link`. Exact draws need it convex, and deviances are twice its sums.
  LossFunction loss{};
};

/// Throws if the model is invalid, as sample() and objective() would.
void check(const Model& model);

struct Gamma {
  double shape = 1, rate = 1;
};

/// The coefficients are mean + root z, for standard normal z and an upper triangular root.
struct Prior {
  std::vector<double> mean{};
  Matrix root{};
  /// Makes it the conjugate prior of a Gaussian model: 1 / dispersion has this distribution, and z's variance is the
  /// dispersion.
  std::optional<Gamma> precision{};
  /// With `precision`, leaves z's variance at 1. It is for a Gaussian or a Gamma model, and needs Hamiltonian chains.
  /// For a negative binomial, `precision` is then the prior of theta.
  bool is_independent = false;

  bool is_conjugate() const { return precision && !is_independent; }
};

/// Throws unless `covariance` is symmetric and positive definite.
Prior normal_prior(std::vector<double> mean, const Matrix& covariance);

struct Execution {
  /// "gpu", "cpu", part of a device's name, or "host" for threads with no OpenCL. Empty for what CLSTATS_DEVICE says,
  /// or else the best device, or else the host.
  std::string device{};
  /// Called often, on the calling thread, with the fraction done. Throw from it to stop.
  std::function<void(double)> progress{};
};

/// Where a call ran, and how long its stages took.
struct Run {
  std::string device;
  int compiled = 0, launches = 0;
  double build_seconds = 0, upload_seconds = 0, run_seconds = 0, download_seconds = 0;
};

/// Auto is Exact where that is possible and its counted cost is affordable, and otherwise Hmc.
enum class Method { Exact, Hmc, Auto };

struct Sampling {
  std::size_t draws = 4000;
  std::uint64_t seed = 0;
  /// Tangent points on every axis of the grid, or 0 for the grid that costs least.
  int points = 0;
  /// A model that is predicted to take longer throws TooCostly.
  double max_seconds = 300;
  Method method = Method::Exact;
};

class TooCostly : public Error {
 public:
  using Error::Error;
};

/// How Hamiltonian chains ran. Draw d is of chain d % count.
struct Chains {
  int count = 0, warmup = 0, iterations = 0, steps = 0, divergences = 0;
  double step_size = 0;
  /// Whether trajectories needed more steps than are allowed. The widest directions may then be unexplored.
  bool is_truncated = false;
  /// For each coefficient, and then for a dispersion or theta that is drawn. They count all the iterations, of which
  /// there are at least 80, however few draws are kept.
  std::vector<double> rhat{}, effective_size{};
  /// Why Auto did not take exact draws, as a clause.
  std::string reason{};
};

struct Draws {
  /// A row for each draw.
  Matrix coefficients;
  /// For each draw: its dispersion, its unscaled deviance, and the candidates that it took.
  std::vector<double> dispersion, deviance, candidates;
  std::vector<double> mode;
  /// The tangent points on each axis of the last grid. Empty for a Gaussian model, which needs none.
  std::vector<int> grid;
  Run run;
  /// Empty for exact draws.
  std::optional<Chains> chains{};
  /// For each draw, if a negative binomial's is drawn.
  std::vector<double> theta{};
};

Draws sample(const Model& model, const Prior& prior, const Sampling& sampling = {}, const Execution& execution = {});

struct Objective {
  std::vector<double> value;
  /// A row for each point.
  Matrix gradient;
  Run run;
};

/// The negative log posterior density of the coefficients, less its constants, and its gradient, at each row of
/// `at`. The prior must be normal.
Objective objective(const Model& model, const Prior& prior, const Matrix& at, const Execution& execution = {});

}  // namespace clstats::glm
