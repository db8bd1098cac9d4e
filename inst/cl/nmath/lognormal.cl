// The log-normal distribution.
//
// @depends: conventions, elementary, normal, philox
// @provides: dlnorm, plnorm, qlnorm, rlnorm

__attribute__((noinline)) double nm_dlnorm_edge(double x, double meanlog, double sdlog, int give_log) {
  const double missing = nm_missing3(x, meanlog, sdlog);
  if (isnan(missing)) return missing;
  if (sdlog < 0 || (isinf(x) && log(x) == meanlog)) return NAN;
  if (sdlog == 0) return nm_spike(log(x) == meanlog, give_log);
  if (x <= 0) return nm_zero(give_log);
  const double z = (log(x) - meanlog) / sdlog;
  return nm_from_log(fma(-0.5 * z, z, -NM_LOG_SQRT_2PI - log(sdlog) - log(x)), give_log);
}

double dlnorm(double x, double meanlog, double sdlog, int give_log) {
  const double inverse = 1 / sdlog;
  const double peak = give_log ? -NM_LOG_SQRT_2PI - nm_log(sdlog) : NM_INV_SQRT_2PI * inverse;
  const double log_x = nm_log(x);
  const double z = (log_x - meanlog) * inverse;
  const double density = give_log ? fma(-0.5 * z, z, peak - log_x) : nm_gauss(z, peak / x);
  if (nm_within(sdlog, 0x1p-30, 0x1p30) && nm_within(x, 0x1p-75, 0x1p75) && nm_smaller(z, INFINITY)) return density;
  return nm_dlnorm_edge(x, meanlog, sdlog, give_log);
}

double plnorm(double x, double meanlog, double sdlog, int lower_tail, int log_p) {
  if (x > 0) return pnorm(log(x), meanlog, sdlog, lower_tail, log_p);
  const double missing = nm_missing3(x, meanlog, sdlog);
  if (isnan(missing)) return missing;
  return sdlog < 0 ? NAN : nm_step(0, lower_tail, log_p);
}

double qlnorm(double p, double meanlog, double sdlog, int lower_tail, int log_p) {
  const double log_quantile = qnorm(p, meanlog, sdlog, lower_tail, log_p);
  return isnan(log_quantile) ? log_quantile : exp(log_quantile);
}

double rlnorm(rng_state* rng, double meanlog, double sdlog) { return exp(rnorm(rng, meanlog, sdlog)); }
