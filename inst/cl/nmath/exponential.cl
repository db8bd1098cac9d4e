// The exponential distribution.
//
// @depends: conventions, elementary, normal, philox
// @provides: dexp, exp_rand, pexp, qexp, rexp

// The distribution function at a cumulative hazard, and its inverse.
double nm_cdf_of_hazard(double hazard, int lower_tail, int log_p) {
  if (!lower_tail) return nm_from_log(-hazard, log_p);
  return log_p ? log1mexp(hazard) : -expm1(-hazard);
}

double nm_hazard_of_cdf(double p, int lower_tail, int log_p) {
  if (!lower_tail) return 0 - (log_p ? p : log(p));
  return 0 - (log_p ? log1mexp(-p) : log1p(-p));
}

__attribute__((noinline)) double nm_dexp_edge(double x, double scale, int give_log) {
  if (isnan(x) || isnan(scale)) return nm_missing2(x, scale);
  if (scale <= 0) return NAN;
  return x < 0 ? nm_zero(give_log) : nm_from_log(-x / scale - log(scale), give_log);
}

double dexp(double x, double scale, int give_log) {
  const double rate = 1 / scale;
  const double density = give_log ? fma(-x, rate, -nm_log(scale)) : rate * exp(-x * rate);
  if (nm_within(scale, 0x1p-30, 0x1p1000) && nm_within(x, 0, INFINITY)) return density;
  return nm_dexp_edge(x, scale, give_log);
}

__attribute__((noinline)) double nm_pexp_edge(double x, double scale, int lower_tail, int log_p) {
  if (isnan(x) || isnan(scale)) return nm_missing2(x, scale);
  if (scale < 0) return NAN;
  if (x <= 0) return nm_step(0, lower_tail, log_p);
  if (lower_tail && log_p && x / scale < DBL_MIN) return log(x) - log(scale);
  return nm_cdf_of_hazard(x / scale, lower_tail, log_p);
}

double pexp(double x, double scale, int lower_tail, int log_p) {
  const double hazard = x * (1 / scale);
  if (nm_is_ordinary(scale) && nm_is_ordinary(hazard)) return nm_cdf_of_hazard(hazard, lower_tail, log_p);
  return nm_pexp_edge(x, scale, lower_tail, log_p);
}

double qexp(double p, double scale, int lower_tail, int log_p) {
  if (isnan(p) || isnan(scale)) return nm_missing2(p, scale);
  if (scale < 0 || !nm_is_probability(p, log_p)) return NAN;
  return nm_is_left_end(p, lower_tail, log_p) ? 0.0 : scale * nm_hazard_of_cdf(p, lower_tail, log_p);
}

double exp_rand(rng_state* rng) { return -nm_log(unif_rand(rng)); }

double rexp(rng_state* rng, double scale) { return nm_locate(exp_rand(rng), 0, scale); }
