// The regularised incomplete gamma function, after Gil, Segura and Temme, "Efficient and accurate algorithms for the
// computation and inversion of the incomplete gamma function ratios" (2012).
//
// Temme's uniform expansion serves a large shape near its mean, which bounds the work of the power series below the
// mean and of Legendre's continued fraction above it. A small shape puts nearly all the mass in the lower tail, so
// that tail's logarithm is summed with an error that is small beside the shape.
//
// @depends: coefficients, conventions, elementary, gamma_function, normal, saddle_point

// A tail of a positive variable r, and the density of log(r) over that tail: the rate at which its logarithm moves.
typedef struct {
  nm_tail tail;
  double rate;
} nm_sloped_tail;

// Temme's form of a tail is the normal tail at sqrt(2 deviance), plus or minus the normal density times a correction.
nm_tail nm_corrected_normal_tail(double deviance, double correction, int lower) {
  const double mills = nm_wide_mills(sqrt(2 * deviance));
  const nm_tail tail = {-deviance, fma(lower ? -NM_INV_SQRT_2PI : NM_INV_SQRT_2PI, correction, mills), lower};
  return tail;
}

// The state of the backward recurrence that turns a Taylor series in eta into that correction.
typedef struct {
  double next, after_next, sum;
} nm_temme_sum;

// Takes the coefficients of eta^k from the highest k down to 1.
void nm_temme_add(nm_temme_sum* temme, int k, double coefficient, double eta, double inverse_shape) {
  const double term = fma((k + 1) * inverse_shape, temme->after_next, coefficient);
  temme->after_next = temme->next;
  temme->next = term;
  temme->sum = fma(temme->sum, eta, term);
}

double nm_temme_correction(nm_temme_sum temme, double shape) {
  return temme.sum * sqrt(shape) / (shape + temme.after_next);
}

// 1 + x / (a + 1) + x^2 / ((a + 1) (a + 2)) + ..., over a common denominator so that no term needs a division.
double nm_gamma_series(double a, double x) {
  const double unit = 1 / (a + 1);
  const double ratio = x * unit;
  double power = ratio;
  double above = 1 + ratio;
  double below = 1;
  for (double k = 1; k < 100 && power > 0x1p-55 * above; k += 2) {
    const double first = fma(k, unit, 1.0);
    const double second = first + unit;
    power *= ratio;
    above = fma(above, first, power);
    power *= ratio;
    above = fma(above, second, power);
    below *= first * second;
  }
  return above / below;
}

// x^a exp(-x) / gamma(a) over the upper tail, by Steed's method.
double nm_gamma_fraction(double a, double excess) {
  double sum = excess + 1;
  double denominator = excess + 3;
  double inverse = 1 / denominator;
  double change = (a - 1) * inverse;
  for (double k = 2; k < 200 && fabs(change) > 0x1p-55 * sum; ++k) {
    sum += change;
    denominator += 2;
    const double pull = k * ((a - k) * inverse);
    inverse = 1 / (denominator + pull);
    change *= -pull * inverse;
  }
  return sum + change;
}

// For a < 1/2 and x < 3/2, or for any shape when x is negligible and only its logarithm is known.
__attribute__((noinline)) nm_sloped_tail nm_small_gamma_tail(double a, double x, double log_x) {
  double sum = 0;
  double term = 1;
  for (double k = 1; k < 30 && fabs(term) > 0x1p-55 * x; ++k) {
    term *= -x / k;
    sum += term / (a + k);
  }
  const double leading = a * log_x - lgamma1p(a);
  const nm_tail tail = nm_tail_from_log(leading + nm_ln1p(a * sum), 1);
  const nm_sloped_tail result = {tail, a * nm_exp(tail.lower ? -x - nm_ln1p(a * sum) : leading - x) / tail.factor};
  return result;
}

// For finite a > 0 and x > 0, with excess = x - a.
__attribute__((noinline)) nm_sloped_tail nm_gamma_tail(double a, double x, double excess) {
  if (a < 0.5 && x < 1.5) return nm_small_gamma_tail(a, x, nm_ln(x));
  const double deviance = nm_deviance(a, x, 1, excess);
  const double stirling = nm_stirling_error(a);
  const double peak = NM_INV_SQRT_2PI * sqrt(a);
  nm_sloped_tail result;
  if (a >= 12 && deviance < 0.5 * a) {
    const double inverse = 1 / a;
    const double eta = copysign(sqrt(2 * deviance * inverse), excess);
    nm_temme_sum temme = {0, 0, 0};
    for (int k = 27; k > 0; --k) nm_temme_add(&temme, k, NM_TEMME[k], eta, inverse);
    result.tail = nm_corrected_normal_tail(deviance, nm_temme_correction(temme, a), excess < 0);
    result.rate = peak / (result.tail.factor * fma(temme.after_next, inverse, 1.0));
    return result;
  }
  result.tail.lower = excess < 1;
  result.rate = result.tail.lower ? a / nm_gamma_series(a, x) : nm_gamma_fraction(a, excess);
  result.tail.exponent = -deviance - stirling;
  result.tail.factor = peak / result.rate;
  if (!nm_is_ordinary(result.tail.factor)) {
    result.tail.exponent += nm_log_ratio(peak, result.rate);
    result.tail.factor = 1;
  }
  return result;
}
