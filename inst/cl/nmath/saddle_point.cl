// The exponents that the gamma and beta densities share with their discrete kin (Loader, "Fast and accurate
// computation of binomial probabilities", 2000).
//
// Written around the mean, no large terms cancel. What is left is the sensitivity to the distance from the mean, so
// callers pass that distance, computed from their own arguments without rounding error.
//
// @depends: conventions, elementary, gamma_function
// @provides: dbinom_raw, dpois_raw

// exp(exponent) * factor / divisor.
double nm_scaled_ratio(double exponent, double factor, double divisor, int give_log) {
  const int in_range = nm_is_ordinary(factor / divisor);
  if (!in_range) exponent += nm_ln(factor) - nm_ln(divisor);
  return nm_scaled(exponent, in_range ? factor / divisor : 1.0, give_log);
}

// k log(k / mean) + mean - k, where mean = n p = k + excess.
__attribute__((noinline)) double nm_deviance(double k, double n, double p, double excess) {
  const double mean = n * p;
  const double v = 0.25 * excess / fma(0.25, excess, 0.5 * k);  // (mean - k) / (mean + k)
  if (fabs(v) <= 0.5) return fma(excess, v, -2 * nm_atanh_excess(v) * k);
  const double ratio = mean / k;
  const int in_range = nm_is_ordinary(mean) && nm_is_ordinary(ratio);
  return fma(-k, in_range ? nm_log(ratio) : nm_ln(n) + nm_ln(p) - nm_ln(k), excess);
}

// x^a exp(-x) / gamma(a) is sqrt(a / (2 pi)) times the exponential of this; excess = x - a.
double nm_gamma_exponent(double a, double x, double excess) {
  return -nm_stirling_error(a) - nm_deviance(a, x, 1, excess);
}

// An argument of a beta distribution with shapes a and b, in the forms that cannot be had from one another
// without losing digits.
typedef struct {
  double x, y;     // y = 1 - x
  double deficit;  // a - (a + b) x
  double beyond;   // where x / y is out of range, how far its logarithm lies past the point that x and y describe
} nm_beta_point;

nm_beta_point nm_beta_point_at(double x, double a, double b) {
  const double y = 1 - x;
  const nm_beta_point point = {x, y, fma(a, (1 - y) - x, nm_cross_difference(a, y, b, x)), 0};
  return point;
}

// The point with x / y = odds.
nm_beta_point nm_beta_point_at_odds(double odds, double a, double b) {
  const double y = 1 / (1 + odds);
  const double deficit = fma(-b, odds, a) * y;
  const nm_beta_point point = {odds * y, y, isfinite(deficit) ? deficit : a * y - b * (odds * y), 0};
  return point;
}

// The point with x / y = first * second / divisor, of three finite positive numbers.
nm_beta_point nm_beta_point_at_ratio(double first, double second, double divisor, double a, double b) {
  double odds = first * (second / divisor);
  double beyond = 0;
  if (!nm_is_ordinary(odds) || !nm_is_ordinary(second / divisor)) {
    const double log_odds = nm_ln(first) + nm_ln(second) - nm_ln(divisor);
    beyond = log_odds - clamp(log_odds, -707.0, 707.0);
    odds = nm_exp(log_odds - beyond);

    // Out there the distribution is a power of the odds, unless a shape is vast enough to offset them.
    if (beyond != 0 && (beyond < 0 ? b : a) > 0x1p950) beyond = NAN;
  }
  nm_beta_point point = nm_beta_point_at_odds(odds, a, b);
  point.beyond = beyond;
  return point;
}

// The same point for the shapes exchanged.
nm_beta_point nm_mirrored(nm_beta_point point) {
  const nm_beta_point mirror = {point.y, point.x, -point.deficit, -point.beyond};
  return mirror;
}

// a b / (a + b).
double nm_reduced_shape(double a, double b) { return fmin(a, b) / (1 + fmin(a, b) / fmax(a, b)); }

// It is proportional to the shapes, so it can be had from their halves where their sum overflows.
double nm_beta_deviance(double a, double b, nm_beta_point at) {
  const double part = isinf(a + b) ? 0.5 : 1.0;
  const double total = part * a + part * b;
  const double in_range =
      nm_deviance(part * a, total, at.x, -part * at.deficit) + nm_deviance(part * b, total, at.y, part * at.deficit);
  return fma(at.beyond < 0 ? -a : b, at.beyond, part == 1 ? in_range : 2 * in_range);
}

double nm_beta_stirling_error(double a, double b) {
  return nm_stirling_error(a) + nm_stirling_error(b) - nm_stirling_error(a + b);
}

// x^a y^b / beta(a, b) is sqrt(reduced shape / (2 pi)) times the exponential of this.
double nm_beta_exponent(double a, double b, nm_beta_point at) {
  return -nm_beta_stirling_error(a, b) - nm_beta_deviance(a, b, at);
}

// x^a y^b / beta(a, b) / divisor: a density of some function of the odds.
double nm_beta_term(double a, double b, nm_beta_point at, double divisor, int give_log) {
  const double exponent = nm_beta_exponent(a, b, at);
  return nm_scaled_ratio(exponent, NM_INV_SQRT_2PI * sqrt(nm_reduced_shape(a, b)), divisor, give_log);
}

// The Poisson probability of a real x >= 0, given excess = lambda - x.
double nm_poisson_term(double x, double lambda, double excess, int give_log) {
  if (x < 1) return nm_from_log((x == 0 ? 0.0 : x * nm_ln(lambda) - nm_lgamma_near_zeros(x)) - lambda, give_log);
  return nm_scaled(nm_gamma_exponent(x, lambda, excess), NM_INV_SQRT_2PI / sqrt(x), give_log);
}

// The binomial probability of a > 0 successes and b > 0 failures.
double nm_binomial_term(double a, double b, nm_beta_point at, int give_log) {
  return nm_scaled(nm_beta_exponent(a, b, at), NM_INV_SQRT_2PI / sqrt(nm_reduced_shape(a, b)), give_log);
}

__attribute__((noinline)) double dpois_raw(double x, double lambda, int give_log) {
  if (isnan(x) || isnan(lambda)) return nm_missing2(x, lambda);
  if (lambda == 0) return nm_point_mass(x == 0, give_log);
  if (x < 0 || isinf(x) || isinf(lambda)) return nm_zero(give_log);
  return nm_poisson_term(x, lambda, lambda - x, give_log);
}

// q = 1 - p; the smaller of the two is taken as exact.
__attribute__((noinline)) double dbinom_raw(double x, double n, double p, double q, int give_log) {
  const double missing = nm_missing4(x, n, p, q);
  if (isnan(missing)) return missing;
  if (p == 0 || n == 0) return nm_point_mass(x == 0, give_log);
  if (q == 0) return nm_point_mass(x == n, give_log);
  if (x == 0 || x == n) {
    const double chance = x == 0 ? q : p;
    return nm_from_log(n * (chance <= 0.5 ? nm_ln(chance) : nm_ln1p(x == 0 ? -p : -q)), give_log);
  }
  if (x < 0 || x > n) return nm_zero(give_log);
  if (isinf(n)) return NAN;
  const nm_beta_point at = {p, q, p < q ? fma(-n, p, x) : fma(n, q, x - n), 0};
  return nm_binomial_term(x, n - x, at, give_log);
}
