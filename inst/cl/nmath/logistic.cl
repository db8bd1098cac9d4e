// The logistic distribution.
//
// @depends: conventions, elementary, philox
// @provides: dlogis, plogis, qlogis, rlogis

__attribute__((noinline)) double nm_dlogis_edge(double x, double location, double scale, int give_log) {
  const double missing = nm_missing3(x, location, scale);
  if (isnan(missing)) return missing;
  const double z = fabs((x - location) / scale);
  if (scale <= 0 || isnan(z)) return NAN;
  return nm_from_log(-z - 2 * log1p(exp(-z)) - log(scale), give_log);
}

double dlogis(double x, double location, double scale, int give_log) {
  const double inverse = 1 / scale;
  const double z = fabs((x - location) * inverse);
  if (!nm_within(scale, 0x1p-1000, 0x1p1000) || !nm_smaller(z, 700))
    return nm_dlogis_edge(x, location, scale, give_log);
  const double odds = exp(-z);
  const double reciprocal = scale * (1 + odds) * (1 + odds);
  return give_log ? -z - nm_log(reciprocal) : odds / reciprocal;
}

__attribute__((noinline)) double nm_plogis_edge(double x, double location, double scale, int lower_tail, int log_p) {
  const double missing = nm_missing3(x, location, scale);
  if (isnan(missing)) return missing;
  const double z = (x - location) / scale;
  if (scale <= 0 || isnan(z)) return NAN;
  return nm_from_log(-log1pexp(lower_tail ? -z : z), log_p);
}

double plogis(double x, double location, double scale, int lower_tail, int log_p) {
  const double against = (x - location) * ((lower_tail ? -1 : 1) / scale);
  const double odds = exp(against);
  const double p = log_p ? -log1p(odds) : 1 / (1 + odds);
  if (nm_is_ordinary(scale) && nm_smaller(against, 700)) return p;
  return nm_plogis_edge(x, location, scale, lower_tail, log_p);
}

double qlogis(double p, double location, double scale, int lower_tail, int log_p) {
  const double missing = nm_missing3(p, location, scale);
  if (isnan(missing)) return missing;
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, -INFINITY, INFINITY, lower_tail, log_p);
  if (scale < 0) return NAN;
  const nm_goal goal = nm_goal_of(p, lower_tail, log_p);
  const double z = goal.p < 0x1p-60 ? -goal.log_p : log1p(2 * goal.to_half / goal.p);
  return location + scale * (goal.lower ? -z : z);
}

double rlogis(rng_state* rng, double location, double scale) {
  const double u = unif_rand(rng);
  return isfinite(scale) && !isnan(location) ? fma(scale, nm_log(u / (1 - u)), location) : NAN;
}
