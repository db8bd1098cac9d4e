// The statistical library and the kernels' draws, compiled as C++. Each file needs only those before it. These are
// definitions, so only one unit of a program may include them.
#pragma once

#include "glm/opencl_c.hpp"

// As on the device. Compilers would otherwise contract wherever the processor has fma, as all of Apple's own do.
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off")
#endif

namespace clstats::nmath {

using int_array = int*;  // NOLINT(readability-identifier-naming): the kernels' name.
#define ITEM(array, index) (array)[index]

inline ulong upsample(uint high, uint low) { return ulong{high} << 32 | low; }
inline ulong mul_hi(ulong a, ulong b) { return static_cast<ulong>(__uint128_t{a} * b >> 64); }

#define always_inline  // NOLINT(readability-identifier-naming): GCC takes it only with `inline`.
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
#include "../../inst/cl/kernel/factorials.cl"
#include "../../inst/cl/kernel/draw.cl"
#include "../../inst/cl/kernel/sample.cl"
// clang-format on

#undef long
#undef always_inline
#undef ITEM

}  // namespace clstats::nmath
