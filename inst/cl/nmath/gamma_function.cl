// The gamma function and its logarithm. OpenCL promises no accuracy for its own lgamma.
//
// Two rational functions do the work: one for log(gamma) around its zeros at 1 and 2, and one for the error of
// Stirling's formula from 1/2 up. Negative arguments are reflected.
//
// @depends: coefficients, conventions, elementary
// @provides: gammafn, lgamma1p, lgammafn

// log(gamma(1 + x)) for -1/2 <= x <= 3.
double nm_lgamma_near_zeros(double x) {
  return 0 - x * (1 - x) * nm_polynomial(x, NM_LGAMMA_ABOVE, 10) / nm_polynomial(x, NM_LGAMMA_BELOW, 10);
}

// log(gamma(a)) - (a - 1/2) log(a) + a - log(2 pi) / 2 for a > 0.
__attribute__((noinline)) double nm_stirling_error(double a) {
  if (a < 0.5) return nm_lgamma_near_zeros(a) - (a + 0.5) * nm_ln(a) + a - NM_LOG_SQRT_2PI;
  const double t = 1 / a;
  return t * nm_polynomial(t, NM_STIRLING_ABOVE, 10) / nm_polynomial(t, NM_STIRLING_BELOW, 10);
}

__attribute__((noinline)) double lgammafn(double x) {
  if (isnan(x)) return x;
  if (isinf(x) || (x <= 0 && x == floor(x))) return INFINITY;
  const double size = fabs(x);
  if (size <= 4 && x > -0.5) return nm_lgamma_near_zeros(x < 0.5 ? x : x - 1) - (x < 0.5 ? nm_ln(size) : 0.0);
  const double positive = fma(size - 0.5, nm_ln(size) - 1, NM_LOG_SQRT_2PI - 0.5 + nm_stirling_error(size));
  return x > 0 ? positive : nm_ln(M_PI / fabs(x * nm_sinpi(x))) - positive;
}

// log(gamma(1 + x)), accurate for small x too.
double lgamma1p(double x) {
  if (isnan(x)) return x;
  return x >= -0.5 && x <= 3 ? nm_lgamma_near_zeros(x) : lgammafn(x + 1);
}

// By the recurrence, whose factors are exact, so that factorials are exact as far as a double holds them.
__attribute__((noinline)) double gammafn(double x) {
  if (isnan(x)) return x;
  if (x <= 0 && x == floor(x)) return NAN;
  if (x > 172) return INFINITY;
  if (x < -170) return copysign(nm_exp(lgammafn(x)), nm_sinpi(x));
  if (fabs(x) < 1 && x > -0.5) return nm_exp(nm_lgamma_near_zeros(x)) / x;
  double size = fabs(x);
  double product = 1;
  while (size > 2) product *= --size;
  const double positive = product * nm_exp(nm_lgamma_near_zeros(size - 1));
  return x > 0 ? positive : -M_PI / (x * nm_sinpi(x)) / positive;
}

// log(gamma(b + a) / gamma(b)) - a log(b + 10) for 0 < a < 1, with an error that is small beside a.
double nm_lgamma_increment(double b, double a) {
  double excess = 0;  // of the product of 1 + a / (b + k) over 1
  for (int k = 1; k < 10; ++k) excess = fma(1 + excess, a / (b + k), excess);
  const double first = a < b ? nm_ln1p(a / b) : nm_log_ratio(a + b, b);

  // Stirling's series at b + 10 + a less that at b + 10, where (1 - ratio^n) / (1 - ratio) is summed, not subtracted.
  const double shifted = b + 10;
  const double ratio = shifted / (shifted + a);
  double power = 1 / shifted;  // (2k)! / shifted^(2k + 1)
  double geometric = 1;
  double series = 0;
  for (int k = 0; k < 9; ++k) {
    series = fma(NM_BERNOULLI[k] * power, geometric, series);
    power *= (2 * k + 1) * (2 * k + 2) / (shifted * shifted);
    geometric = fma(ratio, fma(ratio, geometric, 1.0), 1.0);
  }
  const double t = a / shifted;
  return shifted * log1pmx(t) + (a - 0.5) * nm_ln1p(t) - series * t * ratio - nm_ln1p(excess) - first;
}
