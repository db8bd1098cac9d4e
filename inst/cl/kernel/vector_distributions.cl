// Vector forms of the common functions of inst/cl/nmath, by the same formulas. Each serves the ordinary arguments, and
// gives NaN in any other lane. The kernel then calls the scalar function for those.

longN nm_is_ordinaryN(doubleN x) { return x >= 0x1p-1021 && x < 0x1p1021; }

__attribute__((always_inline)) doubleN nm_gaussN(doubleN z, doubleN factor) {
  const doubleN square = z * z;
  const doubleN shifted = fma(square, (doubleN)(-0.5 * M_LOG2E), (doubleN)(0x1.8p52 + 256));
  const doubleN twos = shifted - (0x1.8p52 + 256);
  const doubleN rest = fma(twos, (doubleN)(2 * 1.9082149292705877e-10), fma(z, z, twos * (2 * 0x1.62e42feep-1)));
  const doubleN mantissa = fma(rest, nm_polynomialN(rest, NM_GAUSS, 11), (doubleN)1);
  const doubleN value = as_doubleN(as_ulongN(mantissa) + (as_ulongN(shifted) << 52)) * (factor * 0x1p-256);
  return square < 1664 ? value : (doubleN)0;
}

__attribute__((always_inline)) doubleN nm_millsN(doubleN z) {
  return nm_polynomialN(z, NM_MILLS_ABOVE, 11) / nm_polynomialN(z, NM_MILLS_BELOW, 12);
}

doubleN pnormN(doubleN x, doubleN mu, doubleN sigma, int lower_tail, int log_p) {
  const doubleN z = (x - mu) * ((lower_tail ? 1.0 : -1.0) / sigma);
  const doubleN mills = nm_millsN(fabs(z));
  const doubleN tail = nm_gaussN(z, mills);
  doubleN p = as_longN(z) < 0 ? tail : 1 - tail;
  if (log_p) p = z < 0 ? fma(-0.5 * z, z, nm_logN(mills)) : log1pN(-tail);
  return nm_is_ordinaryN(sigma) && fabs(z) < 0x1p64 ? p : (doubleN)NAN;
}

// The standard quantile at p, or with its sign changed, at 1 - p.
doubleN nm_central_probitN(doubleN p, int lower_tail) {
  const doubleN spread = 4 * fma(-p, p, p);
  const doubleN w = -nm_logN(spread);
  const doubleN offset = lower_tail ? p - 0.5 : 0.5 - p;
  const doubleN z = offset * nm_polynomialN(w, NM_PROBIT_ABOVE, 10) / nm_polynomialN(w, NM_PROBIT_BELOW, 10);
  return spread >= 0x3p-13 ? z : (doubleN)NAN;
}

doubleN nm_locateN(doubleN standard, doubleN location, doubleN scale) {
  return nm_is_ordinaryN(scale) && isfinite(location) ? fma(scale, standard, location) : (doubleN)NAN;
}

doubleN qnormN(doubleN p, doubleN mu, doubleN sigma, int lower_tail, int log_p) {
  return log_p ? (doubleN)NAN : nm_locateN(nm_central_probitN(p, lower_tail), mu, sigma);
}

doubleN lgammafnN(doubleN x) {
  const doubleN logarithm = log(x);
  const doubleN y = x < 0.5 ? x : x - 1;
  const doubleN near = y * (1 - y) * nm_polynomialN(y, NM_LGAMMA_ABOVE, 10) / nm_polynomialN(y, NM_LGAMMA_BELOW, 10);
  const doubleN t = 1 / x;
  const doubleN error = t * nm_polynomialN(t, NM_STIRLING_ABOVE, 10) / nm_polynomialN(t, NM_STIRLING_BELOW, 10);
  const doubleN far = fma(x - 0.5, logarithm - 1, NM_LOG_SQRT_2PI - 0.5 + error);
  return !nm_is_ordinaryN(x) ? (doubleN)NAN : x > 4 ? far : 0 - near - (x < 0.5 ? logarithm : (doubleN)0);
}
