// Vector forms of the densities and tails that inst/cl/nmath takes from a saddle point: saddle_point.cl,
// incomplete_gamma.cl and incomplete_beta.cl have the methods. As in vector_distributions.cl, NaN leaves a lane to the
// scalar function. A lane that has converged stops changing, so that its value does not depend on its neighbours.

longN nm_is_moderateN(doubleN x) { return x >= 0x1p-100 && x <= 0x1p100; }
longN nm_is_countN(doubleN x) { return x >= 0 && x <= 0x1p40 && x == floorN(x); }

// a log(a / mean) + mean - a, where excess = mean - a.
__attribute__((noinline)) doubleN nm_devianceN(doubleN a, doubleN mean, doubleN excess) {
  const doubleN v = excess / (a + mean);
  const doubleN near = fma(excess, v, -2 * a * (v * v * v * nm_polynomialN(v * v, NM_ATANH, 14)));
  return fabs(v) <= 0.5 ? near : fma(-a, nm_logN(mean / a), excess);
}

// For a >= 1/2.
__attribute__((noinline)) doubleN nm_stirling_errorN(doubleN a) {
  const doubleN t = 1 / a;
  return t * nm_polynomialN(t, NM_STIRLING_ABOVE, 10) / nm_polynomialN(t, NM_STIRLING_BELOW, 10);
}

// log(x^a y^b / beta(a, b)), less the logarithm of a normal density's peak. The deficit is a y - b x.
doubleN nm_beta_exponentN(doubleN a, doubleN b, doubleN x, doubleN y, doubleN deficit) {
  const doubleN deviance = nm_devianceN(a, (a + b) * x, -deficit) + nm_devianceN(b, (a + b) * y, deficit);
  return -deviance - (nm_stirling_errorN(a) + nm_stirling_errorN(b) - nm_stirling_errorN(a + b));
}

// factor exp(exponent), where that does not pass through underflow.
doubleN nm_scaledN(longN is_served, doubleN exponent, doubleN factor, int give_log) {
  if (give_log) return is_served ? exponent + nm_logN(factor) : (doubleN)NAN;
  return is_served && exponent > -700 ? expN(exponent) * factor : (doubleN)NAN;
}

doubleN nm_tail_valueN(longN is_served, doubleN exponent, doubleN factor, longN is_lower, int lower_tail, int log_p) {
  const doubleN tail = nm_scaledN(is_served, exponent, factor, 0);
  const longN is_wanted = lower_tail ? is_lower : ~is_lower;
  if (log_p) return is_wanted ? nm_scaledN(is_served, exponent, factor, 1) : log1pN(-tail);
  return is_wanted ? tail : 1 - tail;
}

__attribute__((noinline)) doubleN dpoisN(doubleN x, doubleN lambda, int give_log) {
  const doubleN exponent = x == 0 ? -lambda : -nm_devianceN(x, lambda, lambda - x) - nm_stirling_errorN(x);
  const doubleN factor = x == 0 ? (doubleN)1 : NM_INV_SQRT_2PI / sqrt(x);
  return nm_scaledN(nm_is_countN(x) && nm_is_moderateN(lambda), exponent, factor, give_log);
}

__attribute__((noinline)) doubleN dbinomN(doubleN x, doubleN n, doubleN p, int give_log) {
  const longN is_end = x == 0 || x == n;
  const doubleN at_end = n * (x == 0 ? log1pN(-p) : nm_logN(p));
  const doubleN exponent = is_end ? at_end : nm_beta_exponentN(x, n - x, p, 1 - p, fma(-n, p, x));
  const doubleN factor = is_end ? (doubleN)1 : NM_INV_SQRT_2PI * sqrt(n / (x * (n - x)));
  // One trial has an exact mass.
  const longN is_served = nm_is_countN(x) && nm_is_countN(n) && x <= n && nm_is_moderateN(p) && p < 1;
  return n == 1 && !give_log && is_served ? (x == 0 ? 1 - p : p)
                                          : nm_scaledN(is_served && n > 0, exponent, factor, give_log);
}

// The chance of success is p, and q is the rest.
__attribute__((noinline)) doubleN nm_dnbinomN(doubleN x, doubleN size, doubleN p, doubleN q, doubleN deficit,
                                              int give_log) {
  const doubleN at_zero = size * (q < 0.5 ? log1pN(-q) : nm_logN(p));
  const doubleN exponent = x == 0 ? at_zero : nm_beta_exponentN(size, x, p, q, deficit);
  const doubleN factor = x == 0 ? (doubleN)1 : NM_INV_SQRT_2PI * sqrt(size / (x * (size + x)));
  const longN is_served = nm_is_countN(x) && size >= 0.5 && size <= 0x1p40 && nm_is_moderateN(p) && nm_is_moderateN(q);
  return nm_scaledN(is_served, exponent, factor, give_log);
}

doubleN dnbinomN(doubleN x, doubleN size, doubleN prob, int give_log) {
  const doubleN total = size + x;
  const doubleN lost = size > x ? x - (total - size) : size - (total - x);
  return nm_dnbinomN(x, size, prob, 1 - prob, fma(-lost, prob, fma(-total, prob, size)), give_log);
}

doubleN dnbinom_muN(doubleN x, doubleN size, doubleN mu, int give_log) {
  const doubleN p = size / (size + mu);
  return nm_dnbinomN(x, size, p, mu / (size + mu), p * (mu - x), give_log);
}

longN nm_is_gamma_servedN(doubleN x, doubleN shape, doubleN scale) {
  return nm_is_moderateN(x) && shape >= 0.5 && shape <= 0x1p40 && nm_is_moderateN(scale);
}

__attribute__((noinline)) doubleN dgammaN(doubleN x, doubleN shape, doubleN scale, int give_log) {
  const doubleN deviance = nm_devianceN(shape, x / scale, fma(-shape, scale, x) / scale);
  return nm_scaledN(nm_is_gamma_servedN(x, shape, scale), -deviance - nm_stirling_errorN(shape),
                    NM_INV_SQRT_2PI * sqrt(shape) / x, give_log);
}

doubleN nm_gamma_seriesN(longN goes_on, doubleN a, doubleN x) {
  const doubleN unit = 1 / (a + 1);
  const doubleN ratio = x * unit;
  doubleN power = ratio, above = 1 + ratio, below = 1;
  for (double k = 1; k < 200 && any_lane(goes_on = goes_on && power > 0x1p-55 * above); ++k) {
    const doubleN step = fma((doubleN)k, unit, (doubleN)1);
    power *= ratio;
    above = goes_on ? fma(above, step, power) : above;
    below = goes_on ? below * step : below;
  }
  return above / below;
}

doubleN nm_gamma_fractionN(longN goes_on, doubleN a, doubleN excess) {
  doubleN sum = excess + 1, denominator = excess + 3, inverse = 1 / denominator, change = (a - 1) * inverse;
  for (double k = 2; k < 200 && any_lane(goes_on); ++k) {
    sum = goes_on ? sum + change : sum;
    goes_on = goes_on && fabs(change) > 0x1p-55 * sum;
    denominator += 2;
    const doubleN pull = k * ((a - k) * inverse);
    inverse = 1 / (denominator + pull);
    change *= -pull * inverse;
  }
  return sum;
}

// The factor of exp(-deviance) in the smaller tail.
doubleN nm_temme_factorN(doubleN a, doubleN excess, doubleN deviance) {
  const doubleN inverse = 1 / a;
  const doubleN eta = copysign(sqrt(2 * deviance * inverse), excess);
  doubleN next = 0, after_next = 0, sum = 0;
#pragma unroll 1
  for (int k = 27; k > 0; --k) {
    const doubleN term = fma((double)(k + 1) * inverse, after_next, (doubleN)NM_TEMME[k]);
    after_next = next;
    next = term;
    sum = fma(sum, eta, term);
  }
  const doubleN correction = NM_INV_SQRT_2PI * sum * sqrt(a) / (a + after_next);
  return nm_millsN(sqrt(2 * deviance)) + (excess < 0 ? -correction : correction);
}

__attribute__((noinline)) doubleN pgammaN(doubleN q, doubleN a, doubleN scale, int lower_tail, int log_p) {
  const doubleN x = q / scale, excess = fma(-a, scale, q) / scale;
  const doubleN deviance = nm_devianceN(a, x, excess);
  const longN is_served = nm_is_gamma_servedN(q, a, scale) && deviance < 600;
  const longN is_near = a >= 12 && deviance < 0.5 * a;
  const longN is_lower = excess < (is_near ? (doubleN)0 : (doubleN)1);
  const longN is_far = is_served && !is_near;
  const doubleN series = nm_gamma_seriesN(is_far && is_lower, a, x);
  const doubleN fraction = nm_gamma_fractionN(is_far && !is_lower, a, excess);
  doubleN factor = NM_INV_SQRT_2PI * sqrt(a) * (is_lower ? series / a : 1 / fraction);
  if (any_lane(is_served && is_near)) factor = is_near ? nm_temme_factorN(a, excess, deviance) : factor;
  const doubleN exponent = is_near ? -deviance : -deviance - nm_stirling_errorN(a);
  return nm_tail_valueN(is_served, exponent, factor, is_lower, lower_tail, log_p);
}

doubleN dchisqN(doubleN x, doubleN df, int give_log) { return dgammaN(x, 0.5 * df, 2, give_log); }
doubleN pchisqN(doubleN x, doubleN df, int lower_tail, int log_p) { return pgammaN(x, 0.5 * df, 2, lower_tail, log_p); }

doubleN nm_beta_fractionN(longN goes_on, doubleN a, doubleN b, doubleN x, doubleN y, doubleN deficit) {
  doubleN reciprocal = 1 / (a + 1), sum = a * reciprocal * (deficit + 1), inverse = 0, change = 0;
  for (double k = 1; k < 400 && any_lane(goes_on); ++k) {
    const doubleN weight = k * ((b - k) * x * reciprocal);
    const doubleN numerator = (a + (k - 1)) * reciprocal * weight;
    const doubleN spread = (a + b + (k - 1)) * x;
    reciprocal = 1 / (a + (2 * k + 1));
    const doubleN denominator = k + weight + (a + k) * reciprocal * fma((doubleN)k, 1 + y, deficit + 1);
    const doubleN pull = numerator * (spread * inverse);
    inverse = 1 / (denominator + pull);
    change = k == 1 ? numerator * (spread * inverse) : change * (-pull * inverse);
    sum = goes_on ? sum + change : sum;
    goes_on = goes_on && fabs(change) > 0x1p-55 * sum;
    change = goes_on ? change : (doubleN)0;  // or it would sink to the slow subnormal numbers
  }
  return sum;
}

// Half of the upper tail of a beta variable with shapes 1/2 and df / 2.
__attribute__((noinline)) doubleN ptN(doubleN t, doubleN df, int lower_tail, int log_p) {
  const longN is_served = nm_is_moderateN(t * t) && df >= 1 && df <= 0x1p40;
  const doubleN share = t * t / fma(t, t, df), rest = df / fma(t, t, df), gap = 0.5 * rest * fma(-t, t, (doubleN)1);
  const longN is_outer = gap < share - rest;
  const doubleN a = is_outer ? 0.5 * df : (doubleN)0.5, b = is_outer ? (doubleN)0.5 : 0.5 * df;
  const doubleN x = is_outer ? rest : share, y = is_outer ? share : rest, deficit = is_outer ? -gap : gap;
  const doubleN exponent = nm_beta_exponentN(a, b, x, y, deficit);
  const doubleN factor =
      0.5 * NM_INV_SQRT_2PI * sqrt(a * b / (a + b)) / nm_beta_fractionN(is_served, a, b, x, y, deficit);
  return nm_tail_valueN(is_served, is_outer ? exponent : (doubleN)0, is_outer ? factor : 0.5 - expN(exponent) * factor,
                        t < 0, lower_tail, log_p);
}
