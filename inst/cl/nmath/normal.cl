// The normal distribution.
//
// A tail is exp(-z^2 / 2), with the square taken exactly, times one rational function of |z|. The quantile is a
// rational function of log(4 p (1 - p)), the variable of Giles's erfinv, which serves all but 2 draws in 10,000
// without a branch; further out it is Halley's method on the logarithm of the tail.
//
// @depends: coefficients, conventions, elementary, philox
// @provides: dnorm, norm_rand, pnorm, qnorm, rnorm

// factor * exp(-z^2 / 2) for finite z and a factor between 2^-110 and 2^110, with gradual underflow.
double nm_gauss(double z, double factor) {
  const double square = z * z;
  const double shifted = fma(square, -0.5 * M_LOG2E, 0x1.8p52 + 256);  // its low word is the power of two, plus 256
  const double twos = shifted - (0x1.8p52 + 256);
  const double rest = fma(twos, 2 * 1.9082149292705877e-10, fma(z, z, twos * (2 * 0x1.62e42feep-1)));
  const double mantissa = fma(rest, nm_polynomial(rest, NM_GAUSS, 11), 1.0);
  const double value = as_double(as_ulong(mantissa) + (as_ulong(shifted) << 52)) * (factor * 0x1p-256);
  return nm_high_word(square) < nm_high_word(1664.0) ? value : 0.0;
}

// exp(z^2 / 2) times the tail beyond z, for 0 <= z < 2^64.
double nm_mills(double z) { return nm_polynomial(z, NM_MILLS_ABOVE, 11) / nm_polynomial(z, NM_MILLS_BELOW, 12); }

// The same for any z >= 0.
double nm_wide_mills(double z) { return z < 0x1p64 ? nm_mills(z) : NM_INV_SQRT_2PI / z; }

// The lower tail of the standard normal, for |z| < 2^64.
double nm_normal_cdf(double z, int log_p) {
  const double mills = nm_mills(fabs(z));
  if (log_p && z < 0) return fma(-0.5 * z, z, nm_log(mills));
  const double tail = nm_gauss(z, mills);
  if (log_p) return log1p(-tail);
  return signbit(z) ? tail : 1 - tail;
}

// The z whose upper tail has the logarithm log_p < -9.
__attribute__((noinline)) double nm_far_probit(double log_p) {
  double z = M_SQRT2 * sqrt(-log_p);
  if (z > 0x1p40) return z;
  z = sqrt(-2 * (log_p + nm_log(z) + NM_LOG_SQRT_2PI));
  for (int i = 0; i < 2; ++i) {
    const double mills = nm_mills(z);
    const double newton = (fma(-0.5 * z, z, -log_p) + nm_log(mills)) * (mills / NM_INV_SQRT_2PI);
    const double bend = z / fma(z, z, 2.0);  // the hazard less z, nearly
    z += newton / fma(0.5 * bend, newton, 1.0);
  }
  return z;
}

// The standard quantile at p = 1/2 + offset, given spread = 4 p (1 - p) >= 3 / 2^13.
double nm_central_probit(double offset, double spread) {
  const double w = -nm_log(spread);
  return offset * nm_polynomial(w, NM_PROBIT_ABOVE, 10) / nm_polynomial(w, NM_PROBIT_BELOW, 10);
}

int nm_is_central(double spread) { return nm_within(spread, 0x3p-13, 2); }

// The standard quantile at a goal.
__attribute__((noinline)) double nm_probit(nm_goal goal) {
  const double spread = 4 * fma(-goal.p, goal.p, goal.p);
  const double z = nm_is_central(spread) ? nm_central_probit(goal.to_half, spread) : nm_far_probit(goal.log_p);
  return goal.lower ? -z : z;
}

__attribute__((noinline)) double nm_dnorm_edge(double x, double mu, double sigma, int give_log) {
  const double missing = nm_missing3(x, mu, sigma);
  if (isnan(missing)) return missing;
  if (sigma < 0) return NAN;
  if (isinf(sigma)) return nm_zero(give_log);
  if (isnan(x - mu)) return NAN;
  if (sigma == 0) return nm_spike(x == mu, give_log);
  const double z = (x - mu) / sigma;
  return nm_from_log(fma(-0.5 * z, z, -NM_LOG_SQRT_2PI - log(sigma)), give_log);
}

double dnorm(double x, double mu, double sigma, int give_log) {
  const double inverse = 1 / sigma;
  const double peak = give_log ? -NM_LOG_SQRT_2PI - nm_log(sigma) : NM_INV_SQRT_2PI * inverse;
  const double z = (x - mu) * inverse;
  const double density = give_log ? fma(-0.5 * z, z, peak) : nm_gauss(z, peak);
  if (nm_within(sigma, 0x1p-100, 0x1p100) && nm_smaller(z, INFINITY)) return density;
  return nm_dnorm_edge(x, mu, sigma, give_log);
}

__attribute__((noinline)) double nm_pnorm_edge(double x, double mu, double sigma, int lower_tail, int log_p) {
  const double missing = nm_missing3(x, mu, sigma);
  if (isnan(missing)) return missing;
  if (sigma < 0 || isnan(x - mu)) return NAN;
  const double z = (x - mu) / sigma;
  if (!isfinite(z)) return nm_step(x >= mu, lower_tail, log_p);
  const nm_tail tail = {-0.5 * z * z, nm_wide_mills(fabs(z)), z < 0};
  return nm_tail_value(tail, lower_tail, log_p);
}

double pnorm(double x, double mu, double sigma, int lower_tail, int log_p) {
  const double z = (x - mu) * ((lower_tail ? 1 : -1) / sigma);
  if (nm_is_ordinary(sigma) && nm_smaller(z, 0x1p64)) return nm_normal_cdf(z, log_p);
  return nm_pnorm_edge(x, mu, sigma, lower_tail, log_p);
}

__attribute__((noinline)) double nm_qnorm_edge(double p, double mu, double sigma, int lower_tail, int log_p) {
  const double missing = nm_missing3(p, mu, sigma);
  if (isnan(missing)) return missing;
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, -INFINITY, INFINITY, lower_tail, log_p);
  if (sigma < 0) return NAN;
  return fma(sigma, nm_probit(nm_goal_of(p, lower_tail, log_p)), mu);
}

double qnorm(double p, double mu, double sigma, int lower_tail, int log_p) {
  const double spread = 4 * fma(-p, p, p);
  if (!log_p && nm_is_central(spread) && nm_is_ordinary(sigma) && nm_smaller(mu, INFINITY)) {
    return fma(sigma, nm_central_probit(lower_tail ? p - 0.5 : 0.5 - p, spread), mu);
  }
  return nm_qnorm_edge(p, mu, sigma, lower_tail, log_p);
}

// The standard quantile of a uniform draw.
double nm_normal_from_unit(double u) {
  const double spread = 4 * fma(-u, u, u);
  if (nm_is_central(spread)) return nm_central_probit(u - 0.5, spread);
  return copysign(nm_far_probit(nm_log(fmin(u, 1 - u))), u - 0.5);
}

double norm_rand(rng_state* rng) { return nm_normal_from_unit(unif_rand(rng)); }

// A draw from a location and scale family, given one from its standard member.
double nm_locate(double standard, double location, double scale) {
  if (nm_within(scale, 0, INFINITY) && nm_smaller(location, INFINITY)) return fma(scale, standard, location);
  return isnan(location) || !isfinite(scale) || scale < 0 ? NAN : location;
}

double rnorm(rng_state* rng, double mu, double sigma) { return nm_locate(norm_rand(rng), mu, sigma); }
