// The gamma and chi-squared distributions. Draws follow Marsaglia and Tsang, "A simple method for generating gamma
// variables" (2000).
//
// @depends: conventions, elementary, exponential, gamma_function, incomplete_gamma, normal, philox, saddle_point
// @depends: search
// @provides: dchisq, dgamma, pchisq, pgamma, qchisq, qgamma, rchisq, rgamma

// x / scale - shape, without the rounding error of the quotient.
double nm_gamma_excess(double x, double shape, double scale) {
  const double z = x / scale;
  return (z - shape) + fma(-z, scale, x) / scale;
}

__attribute__((noinline)) double dgamma(double x, double shape, double scale, int give_log) {
  const double missing = nm_missing3(x, shape, scale);
  if (isnan(missing)) return missing;
  if (shape < 0 || scale <= 0) return NAN;
  if (x < 0) return nm_zero(give_log);
  if (shape == 0 || (x == 0 && shape != 1)) return nm_spike(x == 0 && shape < 1, give_log);
  const double z = x / scale;
  if (!isfinite(z) || isinf(shape) || isinf(scale)) return nm_zero(give_log);
  if (shape < 2 || z < DBL_MIN) {
    const double log_power = shape == 1 ? 0.0 : (shape - 1) * nm_log_ratio(x, scale);
    return nm_scaled_ratio(log_power - z - lgammafn(shape), 1, scale, give_log);
  }
  const double exponent = nm_gamma_exponent(shape - 1, z, nm_gamma_excess(x, shape, scale) + 1);
  return nm_scaled_ratio(exponent, NM_INV_SQRT_2PI / sqrt(shape - 1), scale, give_log);
}

double pgamma(double x, double shape, double scale, int lower_tail, int log_p) {
  const double z = x / scale;
  if (nm_is_ordinary(z) && nm_within(shape, DBL_MIN, INFINITY) && scale > 0) {
    return nm_tail_value(nm_gamma_tail(shape, z, nm_gamma_excess(x, shape, scale)).tail, lower_tail, log_p);
  }
  const double missing = nm_missing3(x, shape, scale);
  if (isnan(missing)) return missing;
  if (shape < 0 || scale <= 0 || isnan(z)) return NAN;
  if (x <= 0 || isinf(scale)) return nm_step(0, lower_tail, log_p);
  if (isinf(shape) && z < 1) return NAN;  // as in R
  if (shape == 0 || isinf(z) || isinf(shape)) return nm_step(z >= shape, lower_tail, log_p);
  const nm_sloped_tail found =
      z < 1.5 ? nm_small_gamma_tail(shape, z, nm_ln(x) - nm_ln(scale)) : nm_gamma_tail(shape, z, z - shape);
  return nm_tail_value(found.tail, lower_tail, log_p);
}

// Wilson and Hilferty's cube, held between a bound from the power series and one from Chernoff's inequality.
double nm_gamma_start(double shape, nm_goal goal) {
  const double spread = 1 / (3 * sqrt(shape));
  const double root = fma(spread, nm_probit(goal) - spread, 1.0);
  const double least = nm_exp((nm_goal_log(goal, 1) + lgamma1p(shape)) / shape);
  const double surprise = -nm_goal_log(goal, 0);
  const double most = shape + sqrt(2 * shape) * sqrt(surprise) + surprise;
  return fmin(fmax(shape * root * root * root, least * (1 + least / (shape + 1))), most);
}

__attribute__((noinline)) double qgamma(double p, double shape, double scale, int lower_tail, int log_p) {
  const double missing = nm_missing3(p, shape, scale);
  if (isnan(missing)) return missing;
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, 0, INFINITY, lower_tail, log_p);
  if (shape < 0 || scale <= 0) return NAN;
  if (shape == 0) return 0;
  if (shape >= NM_SEARCH_MAX) return shape * scale;
  const nm_goal goal = nm_goal_of(p, lower_tail, log_p);
  nm_search search = nm_search_from(nm_gamma_start(shape, goal));
  while (search.steps_left > 0) {
    nm_search_with_slope(&search, goal, nm_gamma_tail(shape, search.at, search.at - shape), shape - search.at);
  }
  return search.beyond > 0 ? scale * -goal.log_p : nm_search_root(search, scale);
}

// A standard gamma variate, value * exp(log_factor). The factor of a small shape may be out of range.
typedef struct {
  double value, log_factor;
} nm_gamma_draw;

__attribute__((noinline)) nm_gamma_draw nm_draw_gamma(rng_state* rng, double shape) {
  nm_gamma_draw draw = {NAN, shape < 1 ? -exp_rand(rng) / shape : 0.0};
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  const double c = 1 / (3 * sqrt(d));
  for (int attempt = 0; attempt < 64; ++attempt) {
    const philox_words block = nm_next_block(rng);
    const double z = nm_normal_from_unit(nm_first_unit(block));
    const double u = nm_second_unit(block);
    const double t = c * z;
    if (t <= -1) continue;
    const double growth = t * (3 + t * (3 + t));  // (1 + t)^3 - 1
    if (u < 1 - 0.0331 * (z * z) * (z * z) || nm_log(u) < fma(d, log1pmx(growth), 0.5 * z * z)) {
      draw.value = d * (1 + t) * (1 + t) * (1 + t);
      break;
    }
  }
  return draw;
}

double rgamma(rng_state* rng, double shape, double scale) {
  if (isnan(shape) || isnan(scale)) return NAN;
  if (shape <= 0 || scale <= 0) return shape == 0 || scale == 0 ? 0.0 : NAN;
  if (isinf(shape) || isinf(scale)) return INFINITY;
  const nm_gamma_draw draw = nm_draw_gamma(rng, shape);
  return scale * draw.value * (shape < 1 ? nm_exp(draw.log_factor) : 1.0);
}

// Halves degrees of freedom, keeping NA.
double nm_half(double df) { return isnan(df) ? df : 0.5 * df; }

double dchisq(double x, double df, int give_log) { return dgamma(x, nm_half(df), 2, give_log); }
double pchisq(double x, double df, int lower_tail, int log_p) { return pgamma(x, nm_half(df), 2, lower_tail, log_p); }
double qchisq(double p, double df, int lower_tail, int log_p) { return qgamma(p, nm_half(df), 2, lower_tail, log_p); }
double rchisq(rng_state* rng, double df) { return isfinite(df) ? rgamma(rng, 0.5 * df, 2) : NAN; }
