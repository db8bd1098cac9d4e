#pragma once

#include <cmath>
#include <span>
#include <string_view>

namespace clstats::glm {

#define GLM_VECTOR(scalar) scalar
#include "../../inst/cl/glm/types.cl"

/// The values that an input may take.
struct Support {
  std::string_view in_words;
  bool (*holds)(double value);
};

inline constexpr Support kFinite{"finite", [](double x) { return std::isfinite(x); }};
inline constexpr Support kNotNegative{"finite and not negative", [](double x) { return x >= 0 && std::isfinite(x); }};
inline constexpr Support kPositive{"finite and positive", [](double x) { return x > 0 && std::isfinite(x); }};
inline constexpr Support kProportion{"a proportion between 0 and 1", [](double x) { return x >= 0 && x <= 1; }};

/// What a distribution's links share.
struct Response {
  std::string_view family, quasi_family;
  Support support;
  double (*least_loss)(double y);  ///< The loss of a perfect fit, from which deviance is measured.
};

extern const Response kGaussian, kBinomial, kPoisson, kGamma, kNegativeBinomial;

/// The observations that a CPU takes at once.
inline constexpr int kCpuLanes = 16;
/// The most axes that an envelope may have. Long before this, only a prior that outweighs the data is affordable.
inline constexpr int kMaxAxes = 256;

/// glm_likelihood() on the host.
using Likelihood = double (*)(int width, const double* rows, int blocks, const double* point, double* gradient,
                              int wants_gradient);

struct Family {
  const Response* response;
  std::string_view link;
  double (*start)(double y);  ///< A linear predictor that fits y roughly.
  std::string_view loss_name;
  glm_term (*loss)(double eta, double y);
  Likelihood likelihood;
  int tangents = 0;  ///< GLM_TANGENTS
};

/// The table is in host.cpp, where the losses are compiled.
std::span<const Family> families();

/// The stand-in for a caller's loss.
const Family& tabulated_family();

/// Throws an Error that lists the choices if there is no such row.
const Family& find_family(std::string_view family, std::string_view link);

}  // namespace clstats::glm
