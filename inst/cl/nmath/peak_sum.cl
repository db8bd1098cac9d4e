// Sums of positive terms with one peak, for mixtures and for integrals by the trapezoidal rule.
//
// The sum walks up from a guess at the peak until the terms vanish, then down. Terms arrive as logarithms, so it works
// however far out in a tail they lie. Where they vary smoothly over many indices it takes only every stride-th one:
// like the trapezoidal rule, that is exact to rounding once the stride is under 2/3 of the peak's standard deviation,
// and it keeps the work independent of the parameters.
//
// @depends: conventions, elementary, gamma_function

typedef struct {
  double at;  // where the next term is wanted
  double start, stride, least;
  double log_scale, sum;
  int index, done;
} nm_peak_sum;

nm_peak_sum nm_peak_sum_from(double start, double stride, double least) {
  const nm_peak_sum sum = {start, start, stride, least, -DBL_MAX, 0, 0, 0};
  return sum;
}

// For terms j = least, least + 1, ... that are no narrower than a product of two Poisson probabilities. A stride needs
// the first terms to be negligible too.
nm_peak_sum nm_poisson_sum_from(double peak, double least) {
  return nm_peak_sum_from(fmax(floor(peak), least), peak < 52 ? 1.0 : floor(0.42 * sqrt(peak)), least);
}

__attribute__((noinline)) void nm_peak_sum_add(nm_peak_sum* sum, double log_term) {
  const double ratio = nm_exp(-fabs(log_term - sum->log_scale));
  const int is_largest = log_term > sum->log_scale;
  sum->sum = is_largest ? fma(sum->sum, ratio, 1.0) : sum->sum + ratio;
  sum->log_scale = is_largest ? log_term : sum->log_scale;

  const int has_vanished = !is_largest && ratio < 0x1p-57 && (sum->sum > 0 || sum->index != 0);
  const int was_rising = sum->index >= 0;
  sum->index = !was_rising ? sum->index - 1 : has_vanished ? -1 : sum->index + 1;
  sum->at = fma((double)sum->index, sum->stride, sum->start);
  if (sum->index > 8192 || sum->index < -8192) sum->sum = NAN;

  // A logarithm this large has no digits left for the number of terms.
  const int is_saturated = sum->sum > 0 && sum->log_scale < -0x1p54;
  sum->done = (has_vanished && !was_rising) || sum->at < sum->least || is_saturated || isnan(sum->sum);
}

double nm_peak_sum_log(nm_peak_sum sum) { return sum.log_scale + nm_ln(sum.sum * sum.stride); }

// What a mixture or an integral adds up.
enum { NM_UPPER_TAIL, NM_LOWER_TAIL, NM_DENSITY };

// Whether a tail with this logarithm is too close to 1 to yield its complement.
int nm_is_nearly_all(double log_tail) { return log_tail > -0.1; }

// exp(x) - 1 - x.
double nm_expm1mx(double x) { return fabs(x) < 1 ? -log1pmx(nm_expm1(x)) : nm_expm1(x) - x; }

// The density of u = log(S), where df S^2 is chi-squared, is exp(nm_log_chi_peak(df) + nm_log_chi_fall(u, df)).
double nm_log_chi_peak(double df) { return 0.5 * nm_ln(df / M_PI) - nm_stirling_error(0.5 * df); }
double nm_log_chi_fall(double u, double df) { return -0.5 * df * nm_expm1mx(2 * u); }
