// Parts of the derivatives of log densities, for src/stats/library.cpp. As shapes grow, a difference of digamma
// functions tends to a logarithm that the rest of a derivative cancels. So that logarithm is taken out of both.
//
// @depends: beta_function, coefficients, conventions, elementary, polygamma, saddle_point

// digamma(a + h) - digamma(a) - log(1 + h / a), for a > 0 and h >= 0. Either may be infinite.
__attribute__((noinline)) double nm_digamma_gap(double a, double h) {
  if (isinf(a)) return 0;
  double steps = 0;
  double shifted = a;
  for (; shifted < 10; ++shifted) steps += 1 / fma(shifted, shifted / h, shifted);
  const double share = 1 / (1 + shifted / h);

  // The asymptotic series at shifted + h less that at shifted, where 1 - ratio^n is share times a geometric sum.
  const double ratio = 1 - share;
  double power = 1 / (shifted * shifted);  // (2k + 1)! / shifted^(2k + 2)
  double geometric = 1 + ratio;
  double series = 0.5 / shifted;
  for (int k = 0; k < 9; ++k) {
    series = fma(NM_BERNOULLI[k] * power, geometric, series);
    power *= (2 * k + 2) * (2 * k + 3) / (shifted * shifted);
    geometric = fma(ratio, fma(ratio, geometric, 1.0), 1.0);
  }
  return fma(share, series, shifted == a ? 0.0 : steps - nm_ln1p(share * (shifted - a) / a));
}

// log(above / below), given their difference without rounding error.
double nm_log_quotient(double above, double below, double difference) {
  return fabs(difference) < 0.5 * below ? nm_ln1p(difference / below) : nm_log_ratio(above, below);
}

// The same, less difference / below.
double nm_log_quotient_excess(double above, double below, double difference) {
  const double relative = difference / below;
  return fabs(relative) < 0.5 ? log1pmx(relative) : nm_log_ratio(above, below) - relative;
}

// digamma(a + h) - digamma(a).
double nm_digamma_rise(double a, double h) { return nm_log_quotient(a + h, a, h) + nm_digamma_gap(a, h); }

// In the first shape of a beta density. The mirrored point gives the second.
double nm_shape_score(nm_beta_point at, double a, double b) {
  return nm_log_quotient(at.x * (a + b), a, -at.deficit) + nm_digamma_gap(a, b);
}

double nm_beta_score1(double x, double a, double b) { return nm_shape_score(nm_beta_point_at(x, a, b), a, b); }
double nm_beta_score2(double x, double a, double b) {
  return nm_shape_score(nm_mirrored(nm_beta_point_at(x, a, b)), b, a);
}

// Twice the derivative in df of the part of a t density's logarithm that depends on x.
double nm_student_score(double x, double df) {
  const double odds = x * (x / df);
  const double share = 1 / (1 + 1 / odds);
  if (odds < 1) return log1pmx(-share) + share / df;
  return share - (isinf(odds) ? 2 * nm_ln(fabs(x)) - nm_ln(df) : nm_ln1p(odds)) + share / df;
}

// The derivative of lchoose(n, k) in n: the sum of 1 / (n - j) over the whole numbers j below k.
double nm_lchoose_derivative(double n, double k) {
  k = rint(k);
  if (k <= 0) return 0;
  if (n < 0) return -nm_digamma_rise(-n, k);
  return n > k - 1 ? nm_digamma_rise(n - (k - 1), k)
                   : digamma(n + 1) - digamma(k - n) + M_PI * nm_cospi(n) / nm_sinpi(n);
}

// That of choose(n, k), whose `value` is 0 at each of those j.
double nm_choose_derivative(double n, double k, double value) {
  k = rint(k);
  const double root = rint(n);
  if (value == 0 && root >= 0 && root < k) return nm_parity_sign(k - 1 - root) / (k * choose(k - 1, root));
  return value * nm_lchoose_derivative(n, k);
}
