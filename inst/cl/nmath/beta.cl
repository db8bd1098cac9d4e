// The beta distribution. Its quantile is found as the odds x / (1 - x), which the t and F distributions need too.
//
// @depends: beta_function, conventions, elementary, gamma, incomplete_beta, normal, philox, saddle_point, search
// @provides: dbeta, pbeta, qbeta, rbeta

int nm_are_proper_shapes(double a, double b) { return a > 0 && b > 0 && isfinite(a) && isfinite(b); }

// Where a shape of 0 or infinity puts all the mass. If both are 0, half lies at each end.
double nm_beta_atom(double a, double b) { return a == b ? 0.5 : a < b ? 0.0 : 1.0; }

__attribute__((noinline)) double dbeta(double x, double a, double b, int give_log) {
  const double missing = nm_missing3(x, a, b);
  if (isnan(missing)) return missing;
  if (a < 0 || b < 0) return NAN;
  if (x < 0 || x > 1) return nm_zero(give_log);
  if (!nm_are_proper_shapes(a, b)) return nm_spike(a + b == 0 ? x == 0 || x == 1 : x == nm_beta_atom(a, b), give_log);
  if (x == 0 || x == 1) {
    const double near = x == 0 ? a : b;
    return near == 1 ? nm_scaled(0, x == 0 ? b : a, give_log) : nm_spike(near < 1, give_log);
  }
  if (a < 2 || b < 2) return nm_from_log((a - 1) * nm_ln(x) + (b - 1) * nm_ln1p(-x) - lbeta(a, b), give_log);
  nm_beta_point at = nm_beta_point_at(x, a, b);
  at.deficit += at.x - at.y;
  const double factor = (0.5 * a + 0.5 * b - 0.5) * (2 * NM_INV_SQRT_2PI) / sqrt(nm_reduced_shape(a - 1, b - 1));
  return nm_scaled(nm_beta_exponent(a - 1, b - 1, at), factor, give_log);
}

double pbeta(double x, double a, double b, int lower_tail, int log_p) {
  if (nm_are_proper_shapes(a, b) && !isnan(x)) return nm_beta_cdf(a, b, nm_beta_point_at(x, a, b), lower_tail, log_p);
  const double missing = nm_missing3(x, a, b);
  if (isnan(missing)) return missing;
  if (a < 0 || b < 0) return NAN;
  if (x <= 0 || x >= 1) return nm_step(x > 0, lower_tail, log_p);
  return a + b == 0 ? nm_scaled(0, 0.5, log_p) : nm_step(x >= nm_beta_atom(a, b), lower_tail, log_p);
}

// The odds from a Cornish-Fisher expansion of their logarithm, held between the bounds that the power law of each tail
// gives. NaN when a vast shape puts the bulk of the odds out of range, since no power law holds there.
__attribute__((noinline)) double nm_beta_start(double a, double b, nm_goal goal) {
  double guess = nm_log_ratio(a, b);
  if (a > 1 && b > 1) {
    const double z = nm_probit(goal);
    const double first = 1 / (2 * a - 1);
    const double second = 1 / (2 * b - 1);
    const double harmonic = 2 / (first + second);
    const double shift = (z * z - 3) / 6;
    guess += 2 * (z * sqrt(harmonic + shift) / harmonic + (second - first) * (shift + 5.0 / 6 - 2 / (3 * harmonic)));
  }
  const double log_beta = lbeta(a, b);
  const double least = (nm_goal_log(goal, 1) + nm_ln(a) + log_beta) / a;
  const double most = -(nm_goal_log(goal, 0) + nm_ln(b) + log_beta) / b;
  if (fmax(a, b) > 0x1p950 && fmin(a, b) < 0x1p440) return NAN;
  return nm_exp(fmin(fmax(guess, least), most));
}

__attribute__((noinline)) nm_search nm_beta_odds(double a, double b, nm_goal goal) {
  nm_search search = nm_search_from(nm_beta_start(a, b, goal));
  while (search.steps_left > 0) {
    const nm_beta_point at = nm_beta_point_at_odds(search.at, a, b);
    nm_search_with_slope(&search, goal, nm_beta_tail(a, b, at), at.deficit);
  }
  return search;
}

double nm_proportion(double odds) { return odds < 1 ? odds / (1 + odds) : 1 - 1 / (1 + odds); }

double qbeta(double p, double a, double b, int lower_tail, int log_p) {
  const double missing = nm_missing3(p, a, b);
  if (isnan(missing)) return missing;
  if (a < 0 || b < 0) return NAN;
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, 0, 1, lower_tail, log_p);
  const nm_goal goal = nm_goal_of(p, lower_tail, log_p);
  if (a == b && goal.to_half == 0) return 0.5;
  if (a + b == 0) return goal.lower ? 0.0 : 1.0;
  if (!nm_are_proper_shapes(a, b)) return nm_beta_atom(a, b);
  const double larger = fmax(a, b);
  if (larger > 0x1p950 && fmin(a, b) < 0x1p440) {
    const double gap = -nm_expm1(-qgamma(p, fmin(a, b), 1, a < b ? lower_tail : !lower_tail, log_p) / larger);
    return a < b ? gap : 1 - gap;
  }
  return nm_proportion(nm_search_root(nm_beta_odds(a, b, goal), 1));
}

// The quotient of two standard gamma variates.
double nm_draw_odds(rng_state* rng, double a, double b) {
  const nm_gamma_draw above = nm_draw_gamma(rng, a);
  const nm_gamma_draw below = nm_draw_gamma(rng, b);
  return above.value / below.value * (a < 1 || b < 1 ? nm_exp(above.log_factor - below.log_factor) : 1.0);
}

double rbeta(rng_state* rng, double a, double b) {
  if (!(a >= 0 && b >= 0)) return NAN;
  if (a + b == 0) return rint(unif_rand(rng));
  return nm_are_proper_shapes(a, b) ? nm_proportion(nm_draw_odds(rng, a, b)) : nm_beta_atom(a, b);
}
