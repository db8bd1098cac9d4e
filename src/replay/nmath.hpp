// The statistical library, compiled as C++. Each file needs only those before it.
#pragma once

#include "glm/opencl_c.hpp"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wattributes"  // OpenCL C has `always_inline` without `inline`

namespace clstats::nmath {
namespace {

#ifdef _WIN32
#define long std::int64_t  // OpenCL's has 64 bits, and that of Windows 32.
#endif

// clang-format off
#include "../../inst/cl/nmath/philox.cl"
#include "../../inst/cl/nmath/coefficients.cl"
#include "../../inst/cl/nmath/conventions.cl"
#include "../../inst/cl/nmath/elementary.cl"
#include "../../inst/cl/nmath/powers.cl"
#include "../../inst/cl/nmath/rounding.cl"
#include "../../inst/cl/nmath/complex.cl"
#include "../../inst/cl/nmath/gamma_function.cl"
#include "../../inst/cl/nmath/saddle_point.cl"
#include "../../inst/cl/nmath/beta_function.cl"
#include "../../inst/cl/nmath/polygamma.cl"
#include "../../inst/cl/nmath/normal.cl"
#include "../../inst/cl/nmath/cauchy.cl"
#include "../../inst/cl/nmath/logistic.cl"
#include "../../inst/cl/nmath/uniform.cl"
#include "../../inst/cl/nmath/exponential.cl"
#include "../../inst/cl/nmath/lognormal.cl"
#include "../../inst/cl/nmath/weibull.cl"
#include "../../inst/cl/nmath/incomplete_gamma.cl"
#include "../../inst/cl/nmath/incomplete_beta.cl"
#include "../../inst/cl/nmath/search.cl"
#include "../../inst/cl/nmath/gamma.cl"
#include "../../inst/cl/nmath/beta.cl"
#include "../../inst/cl/nmath/student.cl"
#include "../../inst/cl/nmath/fisher.cl"
#include "../../inst/cl/nmath/poisson.cl"
#include "../../inst/cl/nmath/binomial.cl"
#include "../../inst/cl/nmath/geometric.cl"
#include "../../inst/cl/nmath/negative_binomial.cl"
#include "../../inst/cl/nmath/hypergeometric.cl"
#include "../../inst/cl/nmath/peak_sum.cl"
#include "../../inst/cl/nmath/noncentral_chisq.cl"
#include "../../inst/cl/nmath/noncentral_beta.cl"
#include "../../inst/cl/nmath/noncentral_t.cl"
#include "../../inst/cl/nmath/scores.cl"
#include "../../inst/cl/nmath/noncentral_scores.cl"
#include "../../inst/cl/nmath/rank.cl"
#include "../../inst/cl/nmath/tukey.cl"
#include "../../inst/cl/nmath/modified_bessel.cl"
#include "../../inst/cl/nmath/bessel.cl"
// clang-format on

#undef long

}  // namespace
}  // namespace clstats::nmath

#pragma GCC diagnostic pop
