// The F distribution: x df1 / df2 is the odds of a beta variable with shapes df1 / 2 and df2 / 2. With one of the
// degrees of freedom infinite, x or its reciprocal is a gamma variable.
//
// @depends: beta, conventions, elementary, gamma, gamma_function, incomplete_beta, philox, saddle_point, search
// @provides: df, pf, qf, rf

nm_beta_point nm_fisher_point(double x, double df1, double df2) {
  nm_beta_point at = nm_beta_point_at_ratio(x, df1, df2, 0.5 * df1, 0.5 * df2);
  if (at.beyond == 0) at.deficit = 0.5 * df1 * (at.y * (1 - x));
  return at;
}

// Infinity, if `own` is so vast that the odds are out of range. The limit is then exact.
double nm_df_or_limit(double own, double other, double x) {
  return own > 0x1p950 && other < 0x1p450 && x * other < 0x1p-60 * own ? INFINITY : own;
}

__attribute__((noinline)) double df(double x, double df1, double df2, int give_log) {
  const double missing = nm_missing3(x, df1, df2);
  if (isnan(missing)) return missing;
  if (df1 <= 0 || df2 <= 0) return NAN;
  if (x == INFINITY && isfinite(df2) && (df1 < 2 || (isinf(df1) && df2 < 2))) return NAN;  // as in R
  if (x < 0 || isinf(x)) return nm_zero(give_log);
  if (x == 0) return df1 == 2 ? nm_one(give_log) : nm_spike(df1 < 2, give_log);
  df1 = nm_df_or_limit(df1, df2, 1 / x);
  df2 = nm_df_or_limit(df2, df1, x);
  if (isinf(df1) && isinf(df2)) return nm_spike(x == 1, give_log);
  if (isinf(df1) || isinf(df2)) {
    const double shape = 0.5 * fmin(df1, df2);
    const double mean = isinf(df2) ? x : 1 / x;
    const double deviance = nm_deviance(shape, shape, mean, shape * (isinf(df2) ? x - 1 : (1 - x) / x));
    if (!isfinite(deviance)) return nm_zero(give_log);
    return nm_scaled_ratio(-nm_stirling_error(shape) - deviance, NM_INV_SQRT_2PI * sqrt(shape), x, give_log);
  }
  return nm_beta_term(0.5 * df1, 0.5 * df2, nm_fisher_point(x, df1, df2), x, give_log);
}

__attribute__((noinline)) double pf(double x, double df1, double df2, int lower_tail, int log_p) {
  const double missing = nm_missing3(x, df1, df2);
  if (isnan(missing)) return missing;
  if (df1 <= 0 || df2 <= 0) return NAN;
  if (x <= 0 || isinf(x)) return nm_step(x > 0, lower_tail, log_p);
  df1 = nm_df_or_limit(df1, df2, 1 / x);
  df2 = nm_df_or_limit(df2, df1, x);
  if (isinf(df1) && isinf(df2)) return x == 1 ? nm_scaled(0, 0.5, log_p) : nm_step(x > 1, lower_tail, log_p);
  if (isinf(df1) || isinf(df2)) {
    const double shape = 0.5 * fmin(df1, df2);
    const int direct = isinf(df2);
    return pgamma(direct ? shape * x : shape, shape, direct ? 1.0 : x, direct ? lower_tail : !lower_tail, log_p);
  }
  return nm_beta_cdf(0.5 * df1, 0.5 * df2, nm_fisher_point(x, df1, df2), lower_tail, log_p);
}

__attribute__((noinline)) double qf(double p, double df1, double df2, int lower_tail, int log_p) {
  const double missing = nm_missing3(p, df1, df2);
  if (isnan(missing)) return missing;
  if (df1 <= 0 || df2 <= 0) return NAN;
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, 0, INFINITY, lower_tail, log_p);
  const double farthest = log_p ? 1 - 4 * p / fmin(df1, df2) : 1.0;
  df1 = nm_df_or_limit(df1, df2, farthest);
  df2 = nm_df_or_limit(df2, df1, farthest);
  if (isinf(df1) && isinf(df2)) return 1;
  if (isinf(df1) || isinf(df2)) {
    const double shape = 0.5 * fmin(df1, df2);
    const double mean = qgamma(p, shape, 1 / shape, isinf(df2) ? lower_tail : !lower_tail, log_p);
    return isinf(df2) ? mean : 1 / mean;
  }
  nm_search odds = nm_beta_odds(0.5 * df1, 0.5 * df2, nm_goal_of(p, lower_tail, log_p));
  const int is_in_range = nm_is_ordinary(df2 / df1);
  if (!is_in_range) odds.beyond += nm_ln(df2) - nm_ln(df1);
  return nm_search_root(odds, is_in_range ? df2 / df1 : 1.0);
}

double rf(rng_state* rng, double df1, double df2) {
  if (!(df1 > 0 && df2 > 0)) return NAN;
  if (isfinite(df1) && isfinite(df2)) return nm_draw_odds(rng, 0.5 * df1, 0.5 * df2) * (df2 / df1);
  const double shape = 0.5 * fmin(df1, df2);
  const double mean = isinf(shape) ? 1.0 : rgamma(rng, shape, 1 / shape);
  return isinf(df2) ? mean : 1 / mean;
}
