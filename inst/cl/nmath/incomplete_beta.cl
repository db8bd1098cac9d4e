// The regularised incomplete beta function.
//
// The shapes are exchanged, if need be, to put x below (a + 1) / (a + b + 2). Three methods then mirror those of the
// incomplete gamma function: the continued fraction of DiDonato and Morris (1992), which takes the distance from the
// mean as an argument; Temme's uniform expansion for two large shapes near the mean; and, for a < 1/2, the logarithm of
// the power series.
//
// @depends: conventions, elementary, gamma_function, incomplete_gamma, saddle_point

// x^a y^b / beta(a, b) over the lower tail, by Steed's method.
double nm_beta_fraction(double a, double b, nm_beta_point at) {
  double reciprocal = 1 / (a + 1);  // of a + 2k - 1
  double sum = a * reciprocal * (at.deficit + 1);
  double inverse = 0;
  double change = 0;
  for (double k = 1; k < 400; ++k) {
    const double weight = k * ((b - k) * at.x * reciprocal);
    const double numerator = (a + (k - 1)) * reciprocal * weight;
    const double spread = (a + b + (k - 1)) * at.x;
    reciprocal = 1 / (a + (2 * k + 1));
    const double denominator = k + weight + (a + k) * reciprocal * fma(k, 1 + at.y, at.deficit + 1);
    const double pull = numerator * (spread * inverse);
    inverse = 1 / (denominator + pull);
    change = k == 1 ? numerator * (spread * inverse) : change * (-pull * inverse);
    sum += change;
    if (!(fabs(change) > 0x1p-55 * sum)) break;
  }
  return sum;
}

// With m the reduced shape, deviance = m eta^2 / 2, and v = -deficit / m, the density of eta is a normal one times
// f = eta / v. That satisfies f - eta f' = f^3 + c eta f^2 - d eta^2 f, which gives its Taylor series term by term.
__attribute__((noinline)) double nm_beta_temme_correction(double a, double b, double eta) {
  const double shape = nm_reduced_shape(a, b);
  const double c = shape / a - shape / b;
  const double d = (shape / a) * (shape / b);
  double f[17] = {1, -c / 3};
  double square[17] = {1, -2 * c / 3};
  for (int k = 2; k < 17; ++k) {
    double inner = 0;
    double cube = 0;
    for (int j = 1; j < k; ++j) {
      inner = fma(f[j], f[k - j], inner);
      cube = fma(square[j], f[k - j], cube);
    }
    f[k] = (d * f[k - 2] - c * square[k - 1] - inner - cube) / (k + 2);
    square[k] = inner + 2 * f[k];
  }
  nm_temme_sum temme = {0, 0, 0};
  for (int k = 16; k > 0; --k) nm_temme_add(&temme, k, f[k], eta, 1 / shape);
  return nm_temme_correction(temme, shape);
}

// For a < 1/2.
__attribute__((noinline)) nm_sloped_tail nm_small_beta_tail(double a, double b, nm_beta_point at) {
  const double x = at.x;
  double sum = 0;
  double term = 1;
  for (double k = 1; k < 100 && fabs(term) > 0x1p-56 * fabs(sum); ++k) {
    term *= (k - b) * x / k;
    sum += term / (a + k);
  }
  const double log_mean = nm_is_ordinary(x) ? nm_ln(x * (b + 10)) : nm_ln(x) + nm_ln(b + 10);
  const double leading = a * (log_mean + at.beyond) + nm_lgamma_increment(b, a) - nm_lgamma_near_zeros(a);
  const nm_tail tail = nm_tail_from_log(leading + nm_ln1p(a * sum), 1);
  const double log_rate = b * nm_ln1p(-x) + (tail.lower ? -nm_ln1p(a * sum) : leading);
  const nm_sloped_tail result = {tail, a * nm_exp(log_rate) / tail.factor};
  return result;
}

// For finite shapes above 0 and x, y > 0. The rate is with respect to the logarithm of the odds.
__attribute__((noinline)) nm_sloped_tail nm_beta_tail(double shape1, double shape2, nm_beta_point point) {
  const int exchanged = point.deficit < point.x - point.y;
  const double a = exchanged ? shape2 : shape1;
  const double b = exchanged ? shape1 : shape2;
  const nm_beta_point at = exchanged ? nm_mirrored(point) : point;
  nm_sloped_tail result;
  if (a < 0.5) {
    result = nm_small_beta_tail(a, b, at);
  } else {
    const double shape = nm_reduced_shape(a, b);
    const double deviance = nm_beta_deviance(a, b, at);
    const double stirling = nm_beta_stirling_error(a, b);
    const double peak = NM_INV_SQRT_2PI * sqrt(shape);
    if (shape > 100 && deviance < 0.045 * shape) {
      const double eta = copysign(sqrt(2 * deviance / shape), -at.deficit);
      result.tail = nm_corrected_normal_tail(deviance, nm_beta_temme_correction(a, b, eta), at.deficit > 0);
      result.rate = peak * nm_exp(-stirling) / result.tail.factor;
    } else {
      result.rate = nm_beta_fraction(a, b, at);
      const nm_tail tail = {-deviance - stirling, peak / result.rate, 1};
      result.tail = tail;
    }
  }
  result.tail.lower = result.tail.lower != exchanged;
  return result;
}

// The distribution function for finite shapes above 0.
double nm_beta_cdf(double a, double b, nm_beta_point at, int lower_tail, int log_p) {
  if (at.x <= 0 || at.y <= 0) return nm_step(at.x > 0, lower_tail, log_p);
  return nm_tail_value(nm_beta_tail(a, b, at).tail, lower_tail, log_p);
}
