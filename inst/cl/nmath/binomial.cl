// The binomial and multinomial distributions. Draws are by inversion for a mean under 10, and otherwise by Hoermann's
// transformed rejection with squeeze, BTRS (1993).
//
// @depends: conventions, elementary, incomplete_beta, philox, poisson, saddle_point, search
// @provides: dbinom, pbinom, qbinom, rbinom, rmultinom

__attribute__((noinline)) double nm_dbinom_general(double x, double n, double p, int give_log) {
  const double missing = nm_missing3(x, n, p);
  if (isnan(missing)) return missing;
  if (p < 0 || p > 1 || n < 0 || nm_is_fractional(n)) return NAN;
  if (x < 0 || isinf(x) || nm_is_fractional(x)) return nm_zero(give_log);
  return dbinom_raw(rint(x), rint(n), p, 1 - p, give_log);
}

double dbinom(double x, double n, double p, int give_log) {
  const int is_success = as_ulong(x) == as_ulong(1.0);
  const int is_bernoulli = as_ulong(n) == as_ulong(1.0) && (is_success || as_ulong(x) == 0);
  if (!is_bernoulli || !nm_within(p, DBL_MIN, 1)) return nm_dbinom_general(x, n, p, give_log);
  const double q = 1 - p;
  const double chance = is_success ? p : q;
  const double rounding = is_success ? 0.0 : (1 - q) - p;  // of q; with it, log(q) is log1p(-p)
  return give_log ? nm_log(chance) + rounding : chance;
}

__attribute__((noinline)) double pbinom(double x, double n, double p, int lower_tail, int log_p) {
  const double missing = nm_missing3(x, n, p);
  if (isnan(missing)) return missing;
  if (p < 0 || p > 1 || n < 0 || isinf(n) || nm_is_fractional(n)) return NAN;
  const double count = nm_floor_count(x);
  const double rest = rint(n) - count;
  if (x < 0 || rest <= 0) return nm_step(x >= 0, lower_tail, log_p);
  return nm_beta_cdf(count + 1, rest, nm_beta_point_at(p, count + 1, rest), !lower_tail, log_p);
}

__attribute__((noinline)) double qbinom(double p, double n, double prob, int lower_tail, int log_p) {
  const double missing = nm_missing3(p, n, prob);
  if (isnan(missing)) return missing;
  n = rint(n);
  if (prob < 0 || prob > 1 || n < 0 || isinf(n)) return NAN;
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, 0, n, lower_tail, log_p);
  if (prob == 0 || prob == 1 || n == 0) return n * prob;
  const double sd = sqrt(n * prob * (1 - prob));
  nm_count_search search = nm_count_search_from(p, n * prob, sd, (1 - 2 * prob) / sd, 0, n, lower_tail, log_p);
  while (!search.done) nm_count_search_step(&search, pbinom(search.at, n, prob, lower_tail, log_p));
  return search.at;
}

// For p <= 1/2.
__attribute__((noinline)) double nm_draw_binomial(rng_state* rng, double n, double p) {
  const double q = 1 - p;
  if (n * p < 10) return nm_draw_by_inversion(rng, nm_exp(n * nm_ln1p(-p)), (n + 1) * p / q, p / q, fmin(n, 100.0));
  const double sd = sqrt(n * p * q);
  const double b = 1.15 + 2.53 * sd;
  const nm_hat hat = {-0.0873 + 0.0248 * b + 0.01 * p, b, n * p + 0.5, (2.83 + 5.1 / b) * sd, 0.92 - 4.2 / b};
  const double mode = floor((n + 1) * p);
  for (int attempt = 0; attempt < 256; ++attempt) {
    const nm_proposal proposal = nm_propose(rng, hat);
    if (proposal.count < 0 || proposal.count > n) continue;
    if (proposal.is_squeezed) return proposal.count;
    if (proposal.level * dbinom_raw(mode, n, p, q, 0) <= dbinom_raw(proposal.count, n, p, q, 0)) return proposal.count;
  }
  return NAN;
}

double rbinom(rng_state* rng, double n, double p) {
  if (!(p >= 0 && p <= 1 && n >= 0) || isinf(n) || n != rint(n)) return NAN;
  if (n == 1) return unif_rand(rng) < p ? 1.0 : 0.0;
  const double rarer = nm_draw_binomial(rng, n, fmin(p, 1 - p));
  return p <= 0.5 ? rarer : n - rarer;
}

// Spreads `size` trials over `classes` counts in proportion to `prob`. Invalid arguments make every count NA.
void rmultinom(rng_state* rng, int size, __global const double* prob, int classes, __global int* counts) {
  int is_valid = size >= 0;
  double total = 0;
  for (int k = 0; k < classes; ++k) {
    is_valid = is_valid && prob[k] >= 0;
    total += prob[k];
  }
  is_valid = is_valid && total > 0 && isfinite(total);

  // Each class takes its share of what the classes before it left, and the last possible one takes the rest.
  int last = classes - 1;
  while (last > 0 && prob[last] == 0) --last;
  for (int k = 0; k < classes; ++k) {
    if (!is_valid) {
      counts[k] = INT_MIN;
      continue;
    }
    counts[k] = k >= last ? size : (int)rbinom(rng, size, prob[k] < total ? prob[k] / total : 1.0);
    size -= counts[k];
    total -= prob[k];
  }
}
