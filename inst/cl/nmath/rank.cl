// The distributions of Wilcoxon's signed rank and rank sum statistics.
//
// The usual recurrences need a table as long as the support. But for both statistics the number of arrangements with
// the value k is the coefficient of q^k in a product over j = 1..m of (1 - q^(offset + slope j)) / (1 - q^j), and a
// discrete Fourier sum over a circle |q| = exp(-decay) extracts one coefficient with no memory at all. The circle goes
// through the saddle point, so the sum keeps its relative accuracy in the far tail. Dividing by 1 - q gives the
// cumulative counts. A sum that would take over 2^27 factors gives NaN.
//
// @depends: beta_function, complex, conventions, elementary, philox, search
// @provides: dsignrank, dwilcox, psignrank, pwilcox, qsignrank, qwilcox, rsignrank, rwilcox

typedef struct {
  double m, offset, slope;
  double most, sd;
  double total, log_total;  // the number of arrangements, which may overflow
} nm_ranks;

nm_ranks nm_signed_ranks(double n) {
  const nm_ranks ranks = {
      n, 0, 2, n * (n + 1) / 2, sqrt(n * (n + 1) * (2 * n + 1) / 24), ldexp(1.0, (int)fmin(n, 1024.0)), n * M_LN2};
  return ranks;
}

nm_ranks nm_rank_sums(double m, double n) {
  const double sd = sqrt(m * n * (m + n + 1) / 12);
  const nm_ranks ranks = {fmin(m, n), fmax(m, n), 1, m * n, sd, choose(m + n, m), lchoose(m + n, m)};
  return ranks;
}

// Of the statistic when each arrangement is weighted by exp(-decay k).
typedef struct {
  double mean, variance;
} nm_moments;

nm_moments nm_tilted_moments(nm_ranks ranks, double decay) {
  nm_moments moments = {0, 0};
  for (double j = 1; j <= ranks.m; ++j) {
    const double top = fma(ranks.slope, j, ranks.offset);
    const double gained = j / nm_expm1(decay * j);
    const double lost = top / nm_expm1(decay * top);
    moments.mean += gained - lost;
    moments.variance += gained * (gained + j) - lost * (lost + top);
  }
  return moments;
}

// 1 - q^power at the point `index` of `points` on the circle, accurate where q^power is near 1.
nm_complex nm_one_less_power(double power, double decay, double index, double points) {
  const nm_complex half_angle = nm_half_turns(remainder(power * index, points) / points);
  const double twice_sine = 2 * nm_exp(-decay * power) * half_angle.im;
  return nm_complex_of(fma(twice_sine, half_angle.im, -nm_expm1(-decay * power)), -twice_sine * half_angle.re);
}

// 1 - a b from 1 - a and 1 - b.
nm_complex nm_one_less_product(nm_complex a, nm_complex b) {
  const nm_complex both = nm_times(a, b);
  return nm_complex_of(a.re + (b.re - both.re), a.im + (b.im - both.im));
}

// The generating function at one point of the circle, as the result times 2^*twos.
nm_complex nm_rank_polynomial(nm_ranks ranks, double decay, double index, double points, int* twos) {
  const nm_complex step = nm_one_less_power(1, decay, index, points);
  const nm_complex top_step = ranks.slope == 1 ? step : nm_one_less_product(step, step);
  nm_complex top = nm_one_less_power(ranks.offset, decay, index, points);
  nm_complex bottom = {0, 0};
  nm_complex product = {1, 0};
  *twos = 0;
  for (double j = 1; j <= ranks.m; ++j) {
    top = nm_one_less_product(top, top_step);
    bottom = nm_one_less_product(bottom, step);
    product = nm_times(product, nm_over(top, bottom));
    if (!nm_smaller(product.re, 0x1p256) || !nm_smaller(product.im, 0x1p256)) {
      product = nm_complex_of(product.re * 0x1p-256, product.im * 0x1p-256);
      *twos += 256;
    }
  }
  return product;
}

// The probability of k, or of at most k, for a whole k from 0 to the middle of the support.
__attribute__((noinline)) nm_tail nm_rank_probability(nm_ranks ranks, double k, int cumulative) {
  nm_tail tail = {0, NAN, 1};
  ranks.m = fmin(ranks.m, k);  // later factors leave the coefficient alone
  if (ranks.m > 0x1p16 || ranks.most > 0x1p40) return tail;

  double decay = fmin(2 / ranks.sd, 1.0);
  nm_moments tilted = {0, 0};
  double high = 2;
  for (int i = 0; i < 16; ++i) {
    const double middle = sqrt(decay * high);
    tilted = nm_tilted_moments(ranks, middle);
    decay = tilted.mean > k ? middle : decay;
    high = tilted.mean > k ? high : middle;
  }

  // Coefficients this far apart are aliased, and by then the weights have made them vanish.
  const double points = 2 * ceil(5 * sqrt(tilted.variance) + 22 / decay) + 1;
  double sum = 0;
  double peak = 0;
  int peak_twos = 0;
  for (double index = 0; 2 * index < points; ++index) {
    if (index * (ranks.m + 16) > 0x1p27) return tail;
    int twos = 0;
    nm_complex value = nm_rank_polynomial(ranks, decay, index, points, &twos);
    if (index == 0) {
      peak = value.re;
      peak_twos = twos;
    }
    const double weight = ldexp(index == 0 ? 1.0 : 2.0, twos - peak_twos);

    // With this many arrangements in play, nothing of any size lies outside the central lobe.
    const int is_one_lobe = ranks.m >= 60 && ldexp(peak, peak_twos) > 0x1p120;
    if (is_one_lobe && weight * hypot(value.re, value.im) < 0x1p-64 * peak) break;
    if (cumulative) value = nm_over(value, nm_one_less_power(1, decay, index, points));
    sum += weight * nm_times(value, nm_half_turns(-2 * remainder(k * index, points) / points)).re;
  }

  const double count = ldexp(sum / points * nm_exp(decay * k), peak_twos);
  if (ranks.total < 0x1p1000) {
    tail.factor = rint(count) / ranks.total;
  } else {
    tail.factor = sum / points / peak;
    tail.exponent = fma(decay, k, fma((double)peak_twos, M_LN2, -ranks.log_total) + nm_ln(peak));
  }
  return tail;
}

double nm_rank_density(double x, nm_ranks ranks, int give_log) {
  const double k = rint(x);
  if (fabs(x - k) > 1e-7 || k < 0 || k > ranks.most) return nm_zero(give_log);
  return nm_tail_value(nm_rank_probability(ranks, fmin(k, ranks.most - k), 0), 1, give_log);
}

// At a whole k.
double nm_rank_cdf(double k, nm_ranks ranks, int lower_tail, int log_p) {
  if (k < 0 || k >= ranks.most) return nm_step(k >= 0, lower_tail, log_p);
  const double mirror = ranks.most - k - 1;
  if (k == mirror) return nm_scaled(0, 0.5, log_p);
  nm_tail tail = nm_rank_probability(ranks, fmin(k, mirror), 1);
  tail.lower = k < mirror;
  return nm_tail_value(tail, lower_tail, log_p);
}

__attribute__((noinline)) double nm_rank_quantile(double p, nm_ranks ranks, int lower_tail, int log_p) {
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, 0, ranks.most, lower_tail, log_p);
  nm_count_search search = nm_count_search_from(p, ranks.most / 2, ranks.sd, 0, 0, ranks.most, lower_tail, log_p);
  while (!search.done) nm_count_search_step(&search, nm_rank_cdf(search.at, ranks, lower_tail, log_p));
  return search.at;
}

int nm_is_sample_size(double n) { return rint(n) > 0 && isfinite(n); }

double dsignrank(double x, double n, int give_log) {
  if (isnan(x) || isnan(n)) return nm_missing2(x, n);
  return nm_is_sample_size(n) ? nm_rank_density(x, nm_signed_ranks(rint(n)), give_log) : NAN;
}

// Unlike every other discrete distribution, R rounds x to the nearest count here.
double psignrank(double x, double n, int lower_tail, int log_p) {
  if (isnan(x) || isnan(n)) return nm_missing2(x, n);
  return nm_is_sample_size(n) ? nm_rank_cdf(rint(x + 1e-7), nm_signed_ranks(rint(n)), lower_tail, log_p) : NAN;
}

double qsignrank(double p, double n, int lower_tail, int log_p) {
  if (isnan(p) || isnan(n)) return nm_missing2(p, n);
  if (!nm_is_sample_size(n) || isinf(p)) return NAN;
  return nm_rank_quantile(p, nm_signed_ranks(rint(n)), lower_tail, log_p);
}

__attribute__((noinline)) double rsignrank(rng_state* rng, double n) {
  if (!(rint(n) >= 0 && n <= 0x1p24)) return NAN;
  long sum = 0;
  ulong signs = 0;
  for (int rank = 1; rank <= (int)rint(n); ++rank, signs >>= 1) {
    if (rank % 64 == 1) {
      const philox_words block = nm_next_block(rng);
      signs = ((ulong)block.y << 32) | block.x;
    }
    sum += (signs & 1) != 0 ? rank : 0;
  }
  return (double)sum;
}

double dwilcox(double x, double m, double n, int give_log) {
  const double missing = nm_missing3(x, m, n);
  if (isnan(missing)) return missing;
  if (!nm_is_sample_size(m) || !nm_is_sample_size(n)) return NAN;
  return nm_rank_density(x, nm_rank_sums(rint(m), rint(n)), give_log);
}

double pwilcox(double x, double m, double n, int lower_tail, int log_p) {
  const double missing = nm_missing3(x, m, n);
  if (isnan(missing)) return missing;
  if (!nm_is_sample_size(m) || !nm_is_sample_size(n)) return NAN;
  return nm_rank_cdf(nm_floor_count(x), nm_rank_sums(rint(m), rint(n)), lower_tail, log_p);
}

double qwilcox(double p, double m, double n, int lower_tail, int log_p) {
  const double missing = nm_missing3(p, m, n);
  if (isnan(missing)) return missing;
  if (!nm_is_sample_size(m) || !nm_is_sample_size(n) || isinf(p)) return NAN;
  return nm_rank_quantile(p, nm_rank_sums(rint(m), rint(n)), lower_tail, log_p);
}

// Deals the ranks out from the lowest: each one given to the second sample lies below all that the first still lacks.
__attribute__((noinline)) double rwilcox(rng_state* rng, double m, double n) {
  m = rint(m);
  n = rint(n);
  if (!(m >= 0 && n >= 0 && m + n <= 0x1p24)) return NAN;
  double pairs = 0;
  while (m > 0 && n > 0) {
    if (unif_rand(rng) * (m + n) < m) {
      --m;
    } else {
      --n;
      pairs += m;
    }
  }
  return pairs;
}
