// The modified Bessel functions, for any real order. With expo = 2 they are scaled: exp(-x) I and exp(x) K.
//
// Both are sums of positive terms around one peak: I is its power series, read as products of two Poisson
// probabilities, and K is the trapezoidal rule on the integral of exp(nu t - x cosh(t)) / 2 over all t.
//
// @depends: conventions, elementary, gamma_function, peak_sum, saddle_point
// @provides: bessel_i, bessel_k

// log(exp(x) K) for finite x > 0 and nu >= 0.
__attribute__((noinline)) double nm_log_scaled_bessel_k(double x, double nu) {
  const double curvature = hypot(x, nu);
  const double peak = nu < 0x1p500 * x ? asinh(nu / x) : M_LN2 + nm_ln(nu) - nm_ln(x);
  const double log_root_gap = nm_ln(x) - 0.5 * nm_ln(0.5 * curvature + 0.5 * nu) - M_LN2;  // of (curvature - nu) / 2
  const double root_gap = 0.5 * x / sqrt(0.5 * curvature + 0.5 * nu);
  nm_peak_sum sum = nm_peak_sum_from(0, 1 / sqrt(20 + 2.5 * curvature), -INFINITY);
  while (!sum.done) {
    const double distance = fabs(sum.at);
    const double swing = distance < 700 ? 2 * root_gap * sinh(0.5 * distance) : nm_exp(0.5 * distance + log_root_gap);
    nm_peak_sum_add(&sum, -swing * swing - (nu > 0 ? nu * nm_expm1mx(sum.at) : 0.0));
  }
  return nu * (peak - nu / (curvature + x)) + nm_peak_sum_log(sum) - M_LN2;
}

// log(exp(-x) I) for finite x > 0 and nu >= 0.
__attribute__((noinline)) double nm_log_scaled_bessel_i(double x, double nu) {
  if (x > 0x1p52) return -0.5 * nu * (nu / x) - NM_LOG_SQRT_2PI - 0.5 * nm_ln(x);
  if (x < 0x1p-60) return nu * (nm_ln(x) - M_LN2) - lgamma1p(nu);
  const double mean = 0.5 * x;
  nm_peak_sum sum = nm_poisson_sum_from(mean * (x / (hypot(x, nu) + nu)), 0);
  while (!sum.done) {
    nm_peak_sum_add(&sum, dpois_raw(sum.at, mean, 1) + nm_poisson_term(sum.at + nu, mean, (mean - sum.at) - nu, 1));
  }
  return nm_peak_sum_log(sum);
}

double bessel_k(double x, double nu, double expo) {
  const double missing = nm_missing3(x, nu, expo);
  if (isnan(missing)) return missing;
  if (x < 0 || isinf(nu)) return NAN;
  if (x == 0 || isinf(x)) return x == 0 ? INFINITY : 0.0;
  return nm_exp(nm_log_scaled_bessel_k(x, fabs(nu)) - (expo == 2 ? 0.0 : x));
}

double bessel_i(double x, double nu, double expo) {
  const double missing = nm_missing3(x, nu, expo);
  if (isnan(missing)) return missing;
  if (x < 0 || isinf(nu)) return NAN;
  if (isinf(x)) return expo == 2 ? 0.0 : x;
  const double reflection = nu < 0 ? M_2_PI * nm_sinpi(-nu) : 0.0;  // the multiple of K that a negative order adds
  if (x == 0) return reflection != 0 ? reflection * INFINITY : nm_point_mass(nu == 0, 0);
  const double value = nm_exp(nm_log_scaled_bessel_i(x, fabs(nu)) + (expo == 2 ? 0.0 : x));
  if (reflection == 0) return value;
  return fma(reflection, nm_exp(nm_log_scaled_bessel_k(x, -nu) - (expo == 2 ? 2 * x : x)), value);
}
