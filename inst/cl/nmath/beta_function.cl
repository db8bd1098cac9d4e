// The beta function and binomial coefficients.
//
// @depends: conventions, elementary, gamma_function, saddle_point
// @provides: beta, choose, lbeta, lchoose

__attribute__((noinline)) double lbeta(double a, double b) {
  if (isnan(a) || isnan(b)) return nm_missing2(a, b);
  const double small = fmin(a, b);
  const double large = fmax(a, b);
  if (small < 0) return NAN;
  if (small == 0) return INFINITY;
  if (isinf(large)) return -INFINITY;
  if (small == 1) return 0 - nm_ln(large);
  const double log_growth = nm_ln1p(small / large);  // of the sum over the larger
  const double entropy = small * (nm_log_ratio(small, large) - log_growth) - large * log_growth;
  return entropy + NM_LOG_SQRT_2PI - 0.5 * (nm_ln(small) - log_growth) + nm_beta_stirling_error(a, b);
}

double beta(double a, double b) {
  if (isnan(a) || isnan(b)) return nm_missing2(a, b);
  if (fmin(a, b) > 0x1p-500 && a + b < 20) return gammafn(a) * gammafn(b) / gammafn(a + b);
  return nm_exp(lbeta(a, b));
}

double nm_parity_sign(double k) { return k == 2 * floor(0.5 * k) ? 1.0 : -1.0; }

// log(abs(choose(n, k))) for a whole k.
__attribute__((noinline)) double lchoose(double n, double k) {
  if (isnan(n) || isnan(k)) return nm_missing2(n, k);
  k = rint(k);
  if (k < 2) return k < 0 ? -INFINITY : k == 0 ? 0.0 : nm_ln(fabs(n));
  if (isinf(n) || (isinf(k) && n < 0)) return NAN;  // as in R
  if (n < 0) return n == -1 ? 0.0 : -nm_ln(k) - lbeta(-n, k);
  if (!nm_is_fractional(n)) {
    n = rint(n);
    if (n <= k) return n < k ? -INFINITY : 0.0;
  }
  if (n < k - 1) return lbeta(n + 1, k - n) + nm_ln(fabs(nm_sinpi(n)) / M_PI);
  return -nm_ln1p(n) - lbeta(n - k + 1, k + 1);
}

__attribute__((noinline)) double choose(double n, double k) {
  if (isnan(n) || isnan(k)) return nm_missing2(n, k);
  k = rint(k);
  const int is_whole = !nm_is_fractional(n);
  if (is_whole && n >= 0 && n - k < k) k = rint(n - k);
  if (k < 0) return 0;
  double value = 1;
  if (k < 64) {
    for (double j = 0; j < k; ++j) {
      value = fabs(value * n) < 0x1p1000 ? value * (n - j) / (j + 1) : value * ((n - j) / (j + 1));
    }
  } else {
    const double negative_factors = n < 0 ? k : fmax(k - 1 - floor(n), 0.0);
    value = nm_parity_sign(negative_factors) * nm_exp(lchoose(n, k));
  }
  return is_whole ? rint(value) : value;
}
