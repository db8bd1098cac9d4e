// The non-central chi-squared distribution: a Poisson mixture of gamma distributions. Each tail is summed from the
// same tail of the components, so nothing cancels.
//
// @depends: conventions, exponential, gamma, incomplete_gamma, peak_sum, philox, poisson, saddle_point, search
// @provides: dnchisq, pnchisq, qnchisq, rnchisq

// Past this, the indices of a mixture's terms are no longer exact, and the functions give NaN.
__constant double NM_MAX_NCP = 0x1p52;

// The index of a mixture's largest term, given the root of j^2 + linear j = root_product^2, where a density's lies.
double nm_mixture_peak(double mean, double linear, double root_product, int kind) {
  const double reach = hypot(0.5 * linear, root_product);
  const double peak = linear > 0 ? root_product * (root_product / (reach + 0.5 * linear)) : reach - 0.5 * linear;
  return kind == NM_DENSITY ? peak : kind == NM_LOWER_TAIL ? fmin(peak, mean) : fmax(peak, mean);
}

nm_peak_sum nm_gamma_mixture_sum(double z, double a, double mean, int kind) {
  return nm_poisson_sum_from(nm_mixture_peak(mean, a, sqrt(mean) * sqrt(z), kind), 0);
}

// z - a - j, rounded as little as can be.
double nm_component_excess(double z, double a, double j) { return (z - fmax(a, j)) - fmin(a, j); }

// The logarithm of the Poisson probability of j times a tail, or the density of 2 z, for the shape a + j.
__attribute__((noinline)) double nm_log_gamma_component(double z, double a, double mean, double j, int kind) {
  const double shape = a + j;
  const double excess = nm_component_excess(z, a, j);
  double component = nm_point_mass(kind == NM_LOWER_TAIL, 1);
  if (shape > 0 && kind == NM_DENSITY) {
    component = nm_scaled_ratio(nm_gamma_exponent(shape, z, excess), NM_INV_SQRT_2PI * sqrt(shape), 2 * z, 1);
  } else if (shape > 0) {
    component = nm_tail_value(nm_gamma_tail(shape, z, excess).tail, kind, 1);
  }
  return dpois_raw(j, mean, 1) + component;
}

// The logarithm of a tail or of the density, for finite x > 0 and ncp > 0.
__attribute__((noinline)) double nm_log_nchisq(double x, double df, double ncp, int kind) {
  nm_peak_sum sum = nm_gamma_mixture_sum(0.5 * x, 0.5 * df, 0.5 * ncp, kind);
  while (!sum.done) nm_peak_sum_add(&sum, nm_log_gamma_component(0.5 * x, 0.5 * df, 0.5 * ncp, sum.at, kind));
  return nm_peak_sum_log(sum);
}

int nm_is_valid_nchisq(double df, double ncp) { return df >= 0 && isfinite(df) && ncp >= 0 && ncp <= NM_MAX_NCP; }

double dnchisq(double x, double df, double ncp, int give_log) {
  const double missing = nm_missing3(x, df, ncp);
  if (isnan(missing)) return missing;
  if (!nm_is_valid_nchisq(df, ncp)) return NAN;
  if (ncp == 0 || x <= 0 || isinf(x)) return nm_from_log(dchisq(x, df, 1) - 0.5 * ncp, give_log);
  return nm_from_log(nm_log_nchisq(x, df, ncp, NM_DENSITY), give_log);
}

__attribute__((noinline)) double pnchisq(double x, double df, double ncp, int lower_tail, int log_p) {
  const double missing = nm_missing3(x, df, ncp);
  if (isnan(missing)) return missing;
  if (!nm_is_valid_nchisq(df, ncp)) return NAN;
  if (x == 0 && df == 0) return nm_cdf_of_hazard(0.5 * ncp, !lower_tail, log_p);
  if (ncp == 0 || x <= 0 || isinf(x)) return pchisq(x, df, lower_tail, log_p);
  nm_tail tail = {0, 1, x >= df + ncp};
  for (int pass = 0; pass < 2 && nm_is_nearly_all(tail.exponent); ++pass) {
    tail.lower = !tail.lower;
    tail.exponent = nm_log_nchisq(x, df, ncp, tail.lower);
  }
  return nm_tail_value(tail, lower_tail, log_p);
}

// Patnaik's approximation: a multiple of a central variable with the same mean and variance.
double nm_patnaik_scale(double df, double ncp) { return (df + 2 * ncp) / (df + ncp); }

__attribute__((noinline)) double qnchisq(double p, double df, double ncp, int lower_tail, int log_p) {
  const double missing = nm_missing3(p, df, ncp);
  if (isnan(missing)) return missing;
  if (!nm_is_valid_nchisq(df, fmin(ncp, 0.0))) return NAN;
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, 0, INFINITY, lower_tail, log_p);
  if (ncp > NM_MAX_NCP || df + ncp == 0) return NAN;
  const nm_goal goal = nm_goal_of(p, lower_tail, log_p);
  if (df == 0 && nm_goal_log(goal, 1) <= -0.5 * ncp) return 0;
  const double scale = 2 * nm_patnaik_scale(df, ncp);
  nm_search search = nm_search_from(scale * nm_gamma_start((df + ncp) / scale, goal));
  while (search.steps_left > 0) {
    nm_search_by_secant(&search, goal.log_p - pnchisq(search.at, df, ncp, goal.lower, 1), goal.lower);
  }
  return nm_search_root(search, 1);
}

double rnchisq(rng_state* rng, double df, double ncp) {
  return df >= 0 ? rgamma(rng, 0.5 * df + rpois(rng, 0.5 * ncp), 2) : NAN;
}
