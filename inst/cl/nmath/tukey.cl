// The studentised range: the largest of `ranges` ranges of `means` standard normal variables, over an independent S.
//
// Two nested trapezoidal rules, over the largest normal variable and over log(S). Each tail has its own positive
// integrand, so both keep their relative accuracy.
//
// @depends: conventions, elementary, normal, peak_sum, search
// @provides: ptukey, qtukey

// The logarithm of the normal probability between top - width and top.
double nm_log_normal_band(double top, double width) {
  const double radius = 0.5 * width;
  const double middle = fabs(top - radius);
  if (radius * (1 + middle) > 0.5) {
    const double outer = nm_normal_cdf(-middle - radius, 0);
    const double inner = nm_normal_cdf(-fabs(middle - radius), 0);
    return middle < radius ? nm_ln1p(-inner - outer) : nm_ln(inner - outer);
  }

  // The difference would cancel: integrate the density's Taylor series, whose terms are Hermite polynomials.
  double even = 1;
  double odd = middle * radius;
  double sum = 1;
  for (int k = 2; k <= 24; k += 2) {
    even = radius * (middle * odd - radius * even) / k;
    odd = radius * (middle * even - radius * odd) / (k + 1);
    sum += even / (k + 1);
  }
  return nm_ln(width * sum) - 0.5 * middle * middle - NM_LOG_SQRT_2PI;
}

// About the median of the largest of this many standard normal variables.
double nm_typical_maximum(double count) { return -nm_normal_from_unit(M_LN2 / (count + 0.4)); }

// The logarithm of a tail of the largest range, at w.
__attribute__((noinline)) double nm_log_range_tail(double w, double ranges, double means, int lower_tail) {
  if (w == 0 || w > 0x1p500) return nm_step(w > 0, lower_tail, 1);
  const double typical = nm_typical_maximum(means);
  const int lower = w < 2 * typical;
  double stride = 0.4 / (0.6 + typical);
  double start = fmax(typical, 0.5 * w);
  if (lower) {
    const double curvature =
        1 + (means - 1) * nm_exp(nm_ln(w) - w * w / 8 - NM_LOG_SQRT_2PI - nm_log_normal_band(w / 2, w));
    stride = fmin(stride, 0.4 / sqrt(curvature));
    start = 0.5 * w * (1 - 1 / curvature);
  }
  nm_peak_sum sum = nm_peak_sum_from(start, stride, -INFINITY);
  while (!sum.done) {
    const double z = sum.at;
    double others = 0;  // the logarithm of the chance that all lie below z and, or but not, within w of it
    if (lower) {
      others = (means - 1) * nm_log_normal_band(z, w);
    } else {
      const double below = nm_pnorm_edge(z, 0, 1, 1, 1);
      const double outside = fmin(nm_pnorm_edge(z, w, 1, 1, 1) - below, 0.0);
      const double any_outside =
          outside < -50 ? outside + nm_ln(means - 1) : log1mexp((1 - means) * log1mexp(-outside));
      others = fma(means - 1, below, any_outside);
    }
    nm_peak_sum_add(&sum, fma(-0.5 * z, z, others));
  }
  const double log_one = nm_peak_sum_log(sum) + nm_ln(means * NM_INV_SQRT_2PI);
  if (!lower && !lower_tail && log_one < -600) return log_one + nm_ln(ranges);
  const double log_all_within = ranges * (lower ? log_one : log1mexp(-log_one));
  return lower_tail ? log_all_within : log1mexp(-log_all_within);
}

double nm_log_tukey_tail(double q, double ranges, double means, double df, int lower_tail) {
  if (isinf(df)) return nm_log_range_tail(q, ranges, means, lower_tail);
  const double typical = 2 * nm_typical_maximum(means * ranges);
  const double power = lower_tail ? ranges * (means - 1) : 0.0;  // of q in the lower tail near 0
  const double centre = lower_tail ? 0.5 * nm_ln1p(power * nm_exp(-q * q / 8) / (df + power * q * q / 12))
                                   : -nm_ln(hypot(1.0, sqrt(0.5 / df) * fmax(q - typical, 0.0)));
  const double stride = 1 / sqrt(8 * (df + power) + 64 + pown(1 + typical, 4) / 2);
  nm_peak_sum sum = nm_peak_sum_from(centre, stride, -INFINITY);
  while (!sum.done) {
    const double log_range = nm_log_range_tail(q * nm_exp(sum.at), ranges, means, lower_tail);
    nm_peak_sum_add(&sum, log_range + nm_log_chi_fall(sum.at, df));
  }
  return nm_peak_sum_log(sum) + nm_log_chi_peak(df);
}

int nm_is_valid_tukey(double ranges, double means, double df) { return df >= 2 && ranges >= 1 && means >= 2; }

__attribute__((noinline)) double ptukey(double q, double ranges, double means, double df, int lower_tail, int log_p) {
  const double missing = nm_missing4(q, ranges, means, df);
  if (isnan(missing)) return missing;
  if (q <= 0) return nm_step(0, lower_tail, log_p);
  if (!nm_is_valid_tukey(ranges, means, df)) return NAN;
  if (isinf(q) || (isinf(ranges) && isfinite(means))) return nm_step(isinf(q), lower_tail, log_p);
  if (isinf(ranges * means)) return NAN;
  nm_tail tail = {0, 1, q >= 2 * nm_typical_maximum(means * ranges)};
  for (int pass = 0; pass < 2 && nm_is_nearly_all(tail.exponent); ++pass) {
    tail.lower = !tail.lower;
    tail.exponent = nm_log_tukey_tail(q, ranges, means, df, tail.lower);
  }
  return nm_tail_value(tail, lower_tail, log_p);
}

__attribute__((noinline)) double qtukey(double p, double ranges, double means, double df, int lower_tail, int log_p) {
  const double missing = nm_missing4(p, ranges, means, df);
  if (isnan(missing)) return missing;
  if (!nm_is_valid_tukey(ranges, means, df)) return NAN;
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, 0, INFINITY, lower_tail, log_p);
  if (isinf(ranges * means)) return NAN;
  const nm_goal goal = nm_goal_of(p, lower_tail, log_p);
  nm_search search = nm_search_from(2 * nm_typical_maximum(means * ranges) + fmax(nm_probit(goal), 0.0));
  while (search.steps_left > 0) {
    nm_search_by_secant(&search, goal.log_p - ptukey(search.at, ranges, means, df, goal.lower, 1), goal.lower);
  }
  return nm_search_root(search, 1);
}
