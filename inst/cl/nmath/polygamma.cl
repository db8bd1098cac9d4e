// The derivatives of log(gamma): a rational function around the root of digamma, and elsewhere the Euler-Maclaurin
// formula after enough steps of the recurrence.
//
// @depends: coefficients, conventions, elementary
// @provides: digamma, pentagamma, psigamma, tetragamma, trigamma

// The sum over k >= 1 of B(2k) / (2k)! * (s + 1) ... (s + 2k - 2) / x^(2k - 1).
double nm_euler_maclaurin(double s, double x) {
  double rising = 1 / x;
  double sum = 0;
  for (int k = 0; k < 12; ++k) {
    sum = fma(NM_BERNOULLI[k], rising, sum);
    rising *= (s + 2 * k + 1) * (s + 2 * k + 2) / (x * x);
  }
  return sum;
}

__attribute__((noinline)) double digamma(double x) {
  if (isnan(x)) return x;
  if (x <= 0 && x == floor(x)) return NAN;
  double sum = 0;
  if (x < 0) {
    sum = -M_PI * nm_cospi(x) / nm_sinpi(x);
    x = 1 - x;
  }
  if (x >= 10) return sum + nm_ln(x) - (0.5 + nm_euler_maclaurin(1, x)) / x;
  while (x > 2) sum += 1 / --x;
  if (x < 1) sum -= 1 / x;
  const double t = x < 1 ? x : x - 1;
  const double from_root = (t - 0.46163214496836236) + 1.5522348162858677e-17;
  return sum + from_root * nm_polynomial(t, NM_DIGAMMA_ABOVE, 7) / nm_polynomial(t, NM_DIGAMMA_BELOW, 7);
}

// n! times the sum over k >= 0 of (x + k)^-(n + 1), for x > 0 and a whole n from 1 to 100.
__attribute__((noinline)) double nm_polygamma_size(double x, int n) {
  if (isinf(x)) return 0;
  double sum = 0;  // in units of x^-(n + 1)
  double k = 0;
  for (; x + k < 12 + 1.2 * n; ++k) sum += pown(x / (x + k), n + 1);
  sum += pown(x / (x + k), n + 1) * ((x + k) / n + 0.5 + (n + 1) * nm_euler_maclaurin(n + 1, x + k));
  for (int j = n; j > 0; --j) sum = sum / x * j;
  return sum / x;
}

double psigamma(double x, double deriv) {
  if (isnan(x) || isnan(deriv)) return nm_missing2(x, deriv);
  if (rint(deriv) < 0 || rint(deriv) > 100) return NAN;
  const int n = (int)rint(deriv);
  if (n == 0) return digamma(x);
  const double sign = n % 2 == 1 ? 1.0 : -1.0;
  if (x > 0) return sign * nm_polygamma_size(x, n);
  if (x == floor(x)) return sign > 0 ? INFINITY : NAN;

  // The terms to the right of zero, and those to its left as a difference of two infinite sums.
  const double whole_line = sign * nm_polygamma_size(x - floor(x), n) + nm_polygamma_size(ceil(x) - x, n);
  return whole_line - nm_polygamma_size(1 - x, n);
}

double trigamma(double x) { return psigamma(x, 1); }
double tetragamma(double x) { return psigamma(x, 2); }
double pentagamma(double x) { return psigamma(x, 3); }
