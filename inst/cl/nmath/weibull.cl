// The Weibull distribution.
//
// @depends: conventions, elementary, exponential, philox, powers
// @provides: dweibull, pweibull, qweibull, rweibull

// (x / scale)^shape, corrected for the rounding of the quotient, which the shape would magnify.
double nm_weibull_hazard(double x, double shape, double scale) {
  const double ratio = x / scale;
  if (!nm_is_ordinary(ratio)) return exp(shape * (log(x) - log(scale)));
  return nm_rounded_pow(ratio, shape) * (shape < 0x1p30 ? fma(shape, fma(-ratio, scale, x) / x, 1.0) : 1.0);
}

__attribute__((noinline)) double nm_dweibull_edge(double x, double shape, double scale, int give_log) {
  const double missing = nm_missing3(x, shape, scale);
  if (isnan(missing)) return missing;
  if (shape <= 0 || scale <= 0) return NAN;
  if (x < 0 || isinf(x)) return nm_zero(give_log);
  if (x == 0 && shape < 1) return INFINITY;
  if (isinf(shape)) return x == scale ? INFINITY : NAN;
  const double log_power = shape == 1 ? 0.0 : (shape - 1) * nm_log_ratio(x, scale);
  return nm_from_log(log_power + nm_log_ratio(shape, scale) - nm_weibull_hazard(x, shape, scale), give_log);
}

double dweibull(double x, double shape, double scale, int give_log) {
  const double rate = 1 / scale;
  const double log_peak = nm_log(shape * rate);
  const double log_ratio = nm_log(x * rate);
  const double hazard = exp(shape * log_ratio);
  const double log_density = fma(shape - 1, log_ratio, log_peak - hazard);

  // The error of the logarithm is multiplied by shape * hazard.
  const int is_ordinary =
      nm_within(scale, 0x1p-900, 0x1p900) && nm_within(shape, 0x1p-30, 64) && nm_is_ordinary(x * rate);
  if (is_ordinary && nm_smaller(hazard, give_log ? INFINITY : 32)) return nm_from_log(log_density, give_log);
  return nm_dweibull_edge(x, shape, scale, give_log);
}

double pweibull(double x, double shape, double scale, int lower_tail, int log_p) {
  const double missing = nm_missing3(x, shape, scale);
  if (isnan(missing)) return missing;
  if (shape <= 0 || scale <= 0) return NAN;
  if (x <= 0) return nm_step(0, lower_tail, log_p);
  const double hazard = nm_weibull_hazard(x, shape, scale);
  if (lower_tail && log_p && hazard < DBL_MIN) return shape * nm_log_ratio(x, scale);
  return nm_cdf_of_hazard(hazard, lower_tail, log_p);
}

double qweibull(double p, double shape, double scale, int lower_tail, int log_p) {
  const double missing = nm_missing3(p, shape, scale);
  if (isnan(missing)) return missing;
  if (shape <= 0 || scale <= 0) return NAN;
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, 0, INFINITY, lower_tail, log_p);
  if (lower_tail && log_p && p < -700) return scale * exp(p / shape);
  return scale * nm_rounded_pow(nm_hazard_of_cdf(p, lower_tail, log_p), 1 / shape);
}

double rweibull(rng_state* rng, double shape, double scale) {
  const double standard = exp(nm_log(exp_rand(rng)) / shape);
  if (scale == 0) return 0;
  return shape > 0 && scale > 0 && isfinite(shape) && isfinite(scale) ? scale * standard : NAN;
}
