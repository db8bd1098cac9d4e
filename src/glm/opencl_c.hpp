// What C++ lacks of OpenCL C, so that the library's own files compile for the host.
#pragma once

#include <bit>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): the names are OpenCL's.
#define __constant const
#define __global
#define __kernel

namespace clstats::nmath {

using uint = std::uint32_t;
using ulong = std::uint64_t;
struct double2 {
  double lo, hi;
};
// NOLINTEND(readability-identifier-naming)

using std::isfinite;
using std::isinf;
using std::isnan;
using std::signbit;

inline double as_double(ulong bits) { return std::bit_cast<double>(bits); }
inline ulong as_ulong(double x) { return std::bit_cast<ulong>(x); }
inline double clamp(double x, double low, double high) { return std::fmin(std::fmax(x, low), high); }
inline double pown(double x, int n) { return std::pow(x, n); }
inline double sinpi(double x) { return std::sin(M_PI * x); }  // The library keeps |x| <= 1/2.

}  // namespace clstats::nmath
