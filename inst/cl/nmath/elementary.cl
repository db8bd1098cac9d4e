// Elementary functions in the forms that avoid cancellation, and the tools of the fast paths.
//
// A fast path tests ranges on the high word of a double, which leaves a GPU's double-precision units to the
// arithmetic, and has no other branch, so that a driver can fold it, or hoist the part that depends on parameters.
//
// @depends: coefficients, conventions
// @provides: log1mexp, log1pexp, log1pmx, logspace_add, logspace_sub

uint nm_high_word(double x) { return (uint)(as_ulong(x) >> 32); }

// low <= x < high, for positive bounds of at most 21 significant bits. False for NaN.
int nm_within(double x, double low, double high) {
  return nm_high_word(x) - nm_high_word(low) < nm_high_word(high) - nm_high_word(low);
}

// |x| < bound, likewise.
int nm_smaller(double x, double bound) { return (nm_high_word(x) & 0x7FFFFFFFU) < nm_high_word(bound); }

// Positive, and neither it nor its reciprocal is subnormal or infinite.
int nm_is_ordinary(double x) { return nm_within(x, 0x1p-1021, 0x1p1021); }

// PoCL unrolls no loop unless asked, and then spends longer on counting than on the arithmetic.
double nm_polynomial(double x, __constant double* coefficients, int count) {
  double sum = coefficients[count - 1];
#ifdef __OPENCL_VERSION__
#pragma unroll
#endif
  for (int k = count - 2; k >= 0; --k) sum = fma(sum, x, coefficients[k]);
  return sum;
}

// The logarithm of an ordinary number, with no branch, division or indexed table.
double nm_log(double x) {
  const int twos = (int)(nm_high_word(x) - nm_high_word(M_SQRT1_2)) >> 20;
  const double f = as_double(as_ulong(x) - ((ulong)(uint)twos << 52)) - 1;
  const double square = f * f;
  double even = NM_LOG[18];
  double odd = NM_LOG[19];
#ifdef __OPENCL_VERSION__
#pragma unroll
#endif
  for (int k = 16; k >= 0; k -= 2) {
    even = fma(even, square, NM_LOG[k]);
    odd = fma(odd, square, NM_LOG[k + 1]);
  }
  return fma((double)twos, M_LN2, fma(square, fma(odd, f, even), f));
}

// log(a / b), also where the quotient is out of range.
__attribute__((noinline)) double nm_log_ratio(double a, double b) {
  return nm_is_ordinary(a / b) ? nm_log(a / b) : log(a) - log(b);
}

// atanh(v) - v for |v| <= 1/2.
double nm_atanh_excess(double v) { return v * v * v * nm_polynomial(v * v, NM_ATANH, 14); }

// log(1 + x) - x.
double log1pmx(double x) {
  if (isnan(x)) return x;
  if (x == INFINITY) return -x;
  const double v = x / (2 + x);
  return fabs(v) <= 0.5 ? fma(-x, v, 2 * nm_atanh_excess(v)) : log1p(x) - x;
}

// log(1 + exp(x)).
double log1pexp(double x) { return isnan(x) ? x : fmax(x, 0.0) + log1p(exp(-fabs(x))); }

// log(1 - exp(-x)) for x >= 0.
double log1mexp(double x) {
  if (isnan(x)) return x;
  return x < M_LN2 ? log(-expm1(-x)) : log1p(-exp(-x));
}

// log(exp(log_x) + exp(log_y)).
double logspace_add(double log_x, double log_y) {
  if (isnan(log_x) || isnan(log_y)) return nm_missing2(log_x, log_y);
  const double larger = fmax(log_x, log_y);
  return isinf(larger) ? larger : larger + log1p(exp(-fabs(log_x - log_y)));
}

// log(exp(log_x) - exp(log_y)).
double logspace_sub(double log_x, double log_y) {
  if (isnan(log_x) || isnan(log_y)) return nm_missing2(log_x, log_y);
  return log_y == -INFINITY ? log_x : log_x + log1mexp(log_x - log_y);
}

// sinpi and its kin are OpenCL builtins, but not every driver's are accurate near their zeros, or reach 1. These reduce
// exactly first.
double nm_sinpi(double x) {
  if (isnan(x)) return x;
  const double turn = x - 2 * rint(0.5 * x);
  if (fabs(turn) == 0.5) return 2 * turn;
  return sinpi(fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn);
}

double nm_cospi(double x) { return isnan(x) ? x : nm_sinpi(0.5 - fabs(x - 2 * rint(0.5 * x))); }

// NaN at its poles, as in R.
double nm_tanpi(double x) {
  if (isnan(x)) return x;
  const double cosine = nm_cospi(x);
  return cosine == 0 ? NAN : nm_sinpi(x) / cosine;
}

// a b - c d, accurate however much cancels (Kahan).
double nm_cross_difference(double a, double b, double c, double d) {
  const double product = c * d;
  return fma(a, b, -product) - fma(c, d, -product);
}
