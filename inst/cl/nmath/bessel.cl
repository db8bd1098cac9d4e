// The Bessel functions J and Y, for any real order, by Temme's methods (1975, 1976).
//
// The Hankel function J + iY is found at the two orders mu and mu + 1, with |mu| <= 1/2, and carried up by the
// recurrence. That is stable for Y always, and for J while the order is below x; above, J comes from its continued
// fraction and the Wronskian. Orders past 2^22 give NaN unless Y has overflowed by then.
//
// @depends: complex, conventions, gamma_function
// @provides: bessel_j, bessel_y

typedef struct {
  nm_complex current, next;
} nm_hankel_pair;

// For x >= 2, by backward recurrence on the confluent hypergeometric functions U(mu + 1/2 + n, 2 mu + 1, -2ix).
nm_hankel_pair nm_hankel_by_recurrence(double x, double mu) {
  nm_complex ratio = {0, 0};
  nm_complex sum = {1, 0};
  for (double n = x < 0x1p60 ? floor(14 + 400 / x) : 0.0; n > 0; --n) {
    const double weight = (n - 0.5 - mu) * (n - 0.5 + mu);
    ratio = nm_over(nm_complex_of(weight, 0), nm_complex_of(2 * n - ratio.re, -2 * x - ratio.im));
    sum = nm_times(sum, ratio);
    sum = nm_complex_of(1 + sum.re / n, sum.im / n);
  }
  const double size = sqrt(M_2_PI) / sqrt(x);
  const nm_complex wave = nm_times(nm_complex_of(size * cos(x), size * sin(x)), nm_half_turns(-0.5 * mu - 0.25));
  const nm_complex hankel = nm_over(wave, sum);
  const nm_hankel_pair pair = {hankel, nm_times(hankel, nm_complex_of((mu + 0.5 - ratio.re) / x, -1 - ratio.im / x))};
  return pair;
}

// Y alone, for x < 2, by a power series arranged to stay accurate as mu goes to 0.
nm_hankel_pair nm_hankel_by_series(double x, double mu) {
  const double log_inverse = M_LN2 - nm_ln(x);
  const double power = pow(x, -mu) * exp2(mu);
  const double log_above = nm_lgamma_near_zeros(mu);
  const double log_below = nm_lgamma_near_zeros(-mu);
  double p = power * nm_exp(log_above) / M_PI;
  double q = nm_exp(log_below) / (power * M_PI);
  const double log_quotient = fma(2 * mu, log_inverse, log_above - log_below);  // of p over q
  const int is_whole = fabs(mu) < 0x1p-70;
  double f = is_whole ? M_2_PI * (log_inverse - 0.5772156649015329)
                      : (fabs(log_quotient) < 1 ? q * nm_expm1(log_quotient) : p - q) / mu;
  const double coupling = is_whole ? 0.0 : 2 * sinpi(0.5 * mu) * sinpi(0.5 * mu) / mu;
  double term = 1;
  double sum = fma(coupling, q, f);
  double next_sum = p;
  for (double k = 1; k < 16; ++k) {
    f = (k * f + p + q) / (k * k - mu * mu);
    p /= k - mu;
    q /= k + mu;
    term *= -0.25 * x * x / k;
    const double change = term * fma(coupling, q, f);
    sum += change;
    next_sum += term * p - k * change;
  }
  const nm_hankel_pair pair = {{0, -sum}, {0, -2 * next_sum / x}};
  return pair;
}

// J for x < 2.
double nm_bessel_j_series(double x, double nu) {
  double sum = 1;
  for (double k = 14; k > 0; --k) sum = fma(-0.25 * x * x / (k * (k + nu)), sum, 1.0);
  return sum * pow(x, nu) * exp2(-nu) * nm_exp(-lgamma1p(nu));
}

// J(nu + 1) / J(nu) for nu > x, from far enough up that the start is forgotten.
double nm_bessel_j_ratio(double x, double nu) {
  double ratio = 0;
  for (double k = floor(20 + 8 * cbrt(x)); k > 0; --k) ratio = x / fma(-x, ratio, 2 * (nu + k));
  return ratio;
}

// J + iY for finite x > 0 and nu >= 0.
__attribute__((noinline)) nm_complex nm_hankel(double x, double nu) {
  const double steps = rint(nu);
  const double mu = nu - steps;
  nm_hankel_pair pair = x < 2 ? nm_hankel_by_series(x, mu) : nm_hankel_by_recurrence(x, mu);
  for (double k = 1; k <= steps && isfinite(pair.current.im); ++k) {
    if (k > 0x1p22) return nm_complex_of(NAN, NAN);
    const double factor = 2 * (mu + k) / x;
    const nm_complex after = {fma(factor, pair.next.re, -pair.current.re), fma(factor, pair.next.im, -pair.current.im)};
    pair.current = pair.next;
    pair.next = after;
  }
  if (x < 2) {
    pair.current.re = nu < 200 ? nm_bessel_j_series(x, nu) : 0.0;
  } else if (!isfinite(pair.next.im)) {
    pair.current.re = 0;
  } else if (nu > x) {
    pair.current.re = M_2_PI / x / fma(nm_bessel_j_ratio(x, nu), pair.current.im, -pair.next.im);
  }
  return pair.current;
}

// J or Y at any order: a negative one turns the Hankel function through -nu half turns.
double nm_bessel(double x, double nu, int second_kind) {
  if (isnan(x) || isnan(nu)) return nm_missing2(x, nu);
  if (x < 0 || isinf(nu)) return NAN;
  if (isinf(x)) return 0;
  const nm_complex hankel = x == 0 ? nm_complex_of(nm_point_mass(nu == 0, 0), -INFINITY) : nm_hankel(x, fabs(nu));
  const nm_complex turn = nm_half_turns(fmax(-nu, 0.0));
  const double of_j = second_kind ? turn.im : turn.re;
  const double of_y = second_kind ? turn.re : -turn.im;
  return of_j * hankel.re + (of_y == 0 ? 0.0 : of_y * hankel.im);
}

double bessel_j(double x, double nu) { return nm_bessel(x, nu, 0); }
double bessel_y(double x, double nu) { return nm_bessel(x, nu, 1); }
