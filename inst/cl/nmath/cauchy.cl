// The Cauchy distribution.
//
// @depends: conventions, elementary, normal, philox
// @provides: dcauchy, pcauchy, qcauchy, rcauchy

__attribute__((noinline)) double nm_dcauchy_edge(double x, double location, double scale, int give_log) {
  const double missing = nm_missing3(x, location, scale);
  if (isnan(missing)) return missing;
  if (scale <= 0 || isnan((x - location) / scale)) return NAN;
  if (isinf(scale)) return nm_zero(give_log);
  return nm_from_log(log(scale) - log(M_PI) - 2 * log(hypot(x - location, scale)), give_log);
}

double dcauchy(double x, double location, double scale, int give_log) {
  const double curvature = M_PI / scale;
  const double distance = x - location;
  const double reciprocal = fma(distance * curvature, distance, M_PI * scale);
  const double density = give_log ? -nm_log(reciprocal) : 1 / reciprocal;
  return nm_is_ordinary(reciprocal) ? density : nm_dcauchy_edge(x, location, scale, give_log);
}

double pcauchy(double x, double location, double scale, int lower_tail, int log_p) {
  const double missing = nm_missing3(x, location, scale);
  if (isnan(missing)) return missing;
  const double z = (x - location) / scale;
  if (scale <= 0 || isnan(z)) return NAN;
  const nm_tail tail = {0, atan(1 / fabs(z)) / M_PI, z < 0};
  return nm_tail_value(tail, lower_tail, log_p);
}

double qcauchy(double p, double location, double scale, int lower_tail, int log_p) {
  const double missing = nm_missing3(p, location, scale);
  if (isnan(missing)) return missing;
  if (!nm_is_probability(p, log_p) || scale < 0 || isinf(scale)) return NAN;
  if (scale == 0) return location;
  const nm_goal goal = nm_goal_of(p, lower_tail, log_p);
  if (goal.to_half == 0) return location;
  const double z = sinpi(goal.to_half) / sinpi(fabs(goal.p));
  return location + scale * (goal.lower ? -z : z);
}

double rcauchy(rng_state* rng, double location, double scale) {
  const double u = unif_rand(rng);
  return nm_locate(sinpi(u - 0.5) / sinpi(fmin(u, 1 - u)), location, scale);
}
