// Vector forms of the common functions of inst/cl/nmath, by the same formulas. Each serves the ordinary arguments, and
// gives NaN in any other lane. The kernel then calls the scalar function for those.

long8 nm_is_ordinary8(double8 x) { return x >= 0x1p-1021 && x < 0x1p1021; }

__attribute__((always_inline)) double8 nm_gauss8(double8 z, double8 factor) {
  const double8 square = z * z;
  const double8 shifted = fma(square, (double8)(-0.5 * M_LOG2E), (double8)(0x1.8p52 + 256));
  const double8 twos = shifted - (0x1.8p52 + 256);
  const double8 rest = fma(twos, (double8)(2 * 1.9082149292705877e-10), fma(z, z, twos * (2 * 0x1.62e42feep-1)));
  const double8 mantissa = fma(rest, nm_polynomial8(rest, NM_GAUSS, 11), (double8)1);
  const double8 value = as_double8(as_ulong8(mantissa) + (as_ulong8(shifted) << 52)) * (factor * 0x1p-256);
  return square < 1664 ? value : (double8)0;
}

double8 pnorm8(double8 x, double8 mu, double8 sigma, int lower_tail, int log_p) {
  const double8 z = (x - mu) * ((lower_tail ? 1.0 : -1.0) / sigma);
  const double8 mills = nm_polynomial8(fabs(z), NM_MILLS_ABOVE, 11) / nm_polynomial8(fabs(z), NM_MILLS_BELOW, 12);
  const double8 tail = nm_gauss8(z, mills);
  double8 p = as_long8(z) < 0 ? tail : 1 - tail;
  if (log_p) p = z < 0 ? fma(-0.5 * z, z, nm_log8(mills)) : log1p(-tail);
  return nm_is_ordinary8(sigma) && fabs(z) < 0x1p64 ? p : (double8)NAN;
}

// The standard quantile at p, or with its sign changed, at 1 - p.
double8 nm_central_probit8(double8 p, int lower_tail) {
  const double8 spread = 4 * fma(-p, p, p);
  const double8 w = -nm_log8(spread);
  const double8 offset = lower_tail ? p - 0.5 : 0.5 - p;
  const double8 z = offset * nm_polynomial8(w, NM_PROBIT_ABOVE, 10) / nm_polynomial8(w, NM_PROBIT_BELOW, 10);
  return spread >= 0x3p-13 ? z : (double8)NAN;
}

double8 nm_locate8(double8 standard, double8 location, double8 scale) {
  return nm_is_ordinary8(scale) && isfinite(location) ? fma(scale, standard, location) : (double8)NAN;
}

double8 qnorm8(double8 p, double8 mu, double8 sigma, int lower_tail, int log_p) {
  return log_p ? (double8)NAN : nm_locate8(nm_central_probit8(p, lower_tail), mu, sigma);
}

double8 lgammafn8(double8 x) {
  const double8 logarithm = log(x);
  const double8 y = x < 0.5 ? x : x - 1;
  const double8 near = y * (1 - y) * nm_polynomial8(y, NM_LGAMMA_ABOVE, 10) / nm_polynomial8(y, NM_LGAMMA_BELOW, 10);
  const double8 t = 1 / x;
  const double8 error = t * nm_polynomial8(t, NM_STIRLING_ABOVE, 10) / nm_polynomial8(t, NM_STIRLING_BELOW, 10);
  const double8 far = fma(x - 0.5, logarithm - 1, NM_LOG_SQRT_2PI - 0.5 + error);
  return !nm_is_ordinary8(x) ? (double8)NAN : x > 4 ? far : 0 - near - (x < 0.5 ? logarithm : (double8)0);
}
