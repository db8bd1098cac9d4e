// Student's t distribution: t^2 / df is the odds of a beta variable with shapes 1/2 and df / 2.
//
// @depends: beta, conventions, elementary, gamma, gamma_function, incomplete_beta, normal, philox, saddle_point
// @depends: search
// @provides: dt, pt, qt, rt

// Whether the normal distribution is the same to the last digit, at a point whose square is given.
int nm_is_normal_limit(double df, double square) { return isinf(df) || df > 1e30 * fmax(1.0, square * square); }

__attribute__((noinline)) double dt(double x, double df, int give_log) {
  if (isnan(x) || isnan(df)) return nm_missing2(x, df);
  if (df <= 0) return NAN;
  if (isinf(df)) return nm_dnorm_edge(x, 0, 1, give_log);
  const double shape = 0.5 * df;
  const double log_peak = nm_stirling_error(shape + 0.5) - nm_stirling_error(shape) + shape * log1pmx(1 / df);
  const double odds = x * (x / df);
  const double log_base = isinf(odds) ? 2 * nm_ln(fabs(x)) - nm_ln(df) : nm_ln1p(odds);
  return nm_scaled(fma(-(shape + 0.5), log_base, log_peak), NM_INV_SQRT_2PI, give_log);
}

__attribute__((noinline)) double pt(double x, double df, int lower_tail, int log_p) {
  if (isnan(x) || isnan(df)) return nm_missing2(x, df);
  if (df <= 0) return NAN;
  if (x == 0 || isinf(x) || nm_is_normal_limit(df, x * x)) return nm_pnorm_edge(x, 0, 1, lower_tail, log_p);
  nm_tail tail = nm_beta_tail(0.5, 0.5 * df, nm_beta_point_at_ratio(fabs(x), fabs(x), df, 0.5, 0.5 * df)).tail;
  if (tail.lower) {
    tail.factor = nm_tail_value(tail, 0, 0);
    tail.exponent = 0;
  }
  tail.factor *= 0.5;
  tail.lower = x < 0;
  return nm_tail_value(tail, lower_tail, log_p);
}

__attribute__((noinline)) double qt(double p, double df, int lower_tail, int log_p) {
  if (isnan(p) || isnan(df)) return nm_missing2(p, df);
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, -INFINITY, INFINITY, lower_tail, log_p);
  if (df <= 0) return NAN;
  const nm_goal goal = nm_goal_of(p, lower_tail, log_p);
  if (goal.to_half == 0) return 0;
  if (nm_is_normal_limit(df, goal.log_p)) return nm_probit(goal);
  const nm_goal outside = {2 * goal.p, goal.log_p + M_LN2, 0.5 - 2 * goal.p, 0};
  const nm_search odds = nm_beta_odds(0.5, 0.5 * df, goal.p < 0.25 ? outside : nm_goal_of(2 * goal.to_half, 1, 0));
  const double size = sqrt(df) * sqrt(odds.at) * nm_exp(0.5 * odds.beyond);
  return goal.lower ? -size : size;
}

double rt(rng_state* rng, double df) {
  if (!(df > 0)) return NAN;
  const double z = norm_rand(rng);
  if (isinf(df)) return z;
  const nm_gamma_draw draw = nm_draw_gamma(rng, 0.5 * df);
  return z * sqrt(0.5 * df / draw.value) * (df < 2 ? nm_exp(-0.5 * draw.log_factor) : 1.0);
}
