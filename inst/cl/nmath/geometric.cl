// The geometric distribution: the whole part of an exponential variable.
//
// @depends: conventions, exponential, philox, search
// @provides: dgeom, pgeom, qgeom, rgeom

double dgeom(double x, double p, int give_log) {
  if (isnan(x) || isnan(p)) return nm_missing2(x, p);
  if (p <= 0 || p > 1) return NAN;
  if (x < 0 || isinf(x) || nm_is_fractional(x)) return nm_zero(give_log);
  return nm_scaled(rint(x) == 0 ? 0.0 : rint(x) * log1p(-p), p, give_log);
}

double pgeom(double x, double p, int lower_tail, int log_p) {
  if (isnan(x) || isnan(p)) return nm_missing2(x, p);
  if (p <= 0 || p > 1) return NAN;
  if (x < 0) return nm_step(0, lower_tail, log_p);
  return nm_cdf_of_hazard(-log1p(-p) * (nm_floor_count(x) + 1), lower_tail, log_p);
}

__attribute__((noinline)) double qgeom(double p, double prob, int lower_tail, int log_p) {
  if (isnan(p) || isnan(prob)) return nm_missing2(p, prob);
  if (prob <= 0 || prob > 1 || !nm_is_probability(p, log_p)) return NAN;
  if (prob == 1) return 0;
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, 0, INFINITY, lower_tail, log_p);
  const double guess = floor(nm_hazard_of_cdf(p, lower_tail, log_p) / -log1p(-prob));
  nm_count_search search = nm_count_search_from(p, guess, 0, 0, 0, INFINITY, lower_tail, log_p);
  while (!search.done) nm_count_search_step(&search, pgeom(search.at, prob, lower_tail, log_p));
  return search.at;
}

double rgeom(rng_state* rng, double p) {
  const double rate = -log1p(-p);
  return p > 0 && p <= 1 ? floor(exp_rand(rng) / rate) : NAN;
}
