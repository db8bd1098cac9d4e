// The Poisson distribution. Draws are by inversion for a mean under 10, and otherwise by Hoermann's transformed
// rejection with squeeze, PTRS (1993).
//
// @depends: coefficients, conventions, elementary, incomplete_gamma, philox, saddle_point, search
// @provides: dpois, ppois, qpois, rpois

// Whether x is exactly a whole number from 0 to limit - 1.
int nm_is_count_below(double x, double limit) { return nm_within(x, 0, limit) && x == rint(x); }

__attribute__((noinline)) double nm_dpois_edge(double x, double lambda, int give_log) {
  if (isnan(x) || isnan(lambda)) return nm_missing2(x, lambda);
  if (lambda < 0) return NAN;
  return x < 0 || nm_is_fractional(x) ? nm_zero(give_log) : dpois_raw(rint(x), lambda, give_log);
}

double dpois(double x, double lambda, int give_log) {
  const double log_lambda = nm_log(lambda);
  if (!nm_is_ordinary(lambda) || !nm_is_count_below(x, 16)) return nm_dpois_edge(x, lambda, give_log);
  return nm_from_log(fma(x, log_lambda, -lambda) - NM_LOG_FACTORIAL[(int)x], give_log);
}

__attribute__((noinline)) double ppois(double x, double lambda, int lower_tail, int log_p) {
  if (isnan(x) || isnan(lambda)) return nm_missing2(x, lambda);
  if (lambda < 0) return NAN;
  if (x < 0 || isinf(x) || lambda == 0) return nm_step(x >= 0, lower_tail, log_p);
  if (isinf(lambda)) return nm_step(0, lower_tail, log_p);
  const double count = nm_floor_count(x);
  return nm_tail_value(nm_gamma_tail(count + 1, lambda, (lambda - count) - 1).tail, !lower_tail, log_p);
}

__attribute__((noinline)) double qpois(double p, double lambda, int lower_tail, int log_p) {
  if (isnan(p) || isnan(lambda)) return nm_missing2(p, lambda);
  if (lambda < 0 || isinf(lambda) || !nm_is_probability(p, log_p)) return NAN;
  if (lambda == 0) return 0;
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, 0, INFINITY, lower_tail, log_p);
  const double sd = sqrt(lambda);
  nm_count_search search = nm_count_search_from(p, lambda, sd, 1 / sd, 0, INFINITY, lower_tail, log_p);
  while (!search.done) nm_count_search_step(&search, ppois(search.at, lambda, lower_tail, log_p));
  return search.at;
}

// Inverts a distribution whose term k is term k - 1 times (numerator / k - offset), as Poisson and binomial terms are.
double nm_draw_by_inversion(rng_state* rng, double first_term, double numerator, double offset, double most) {
  for (int attempt = 0; attempt < 8; ++attempt) {  // rounding may leave the terms' sum just short of a draw
    double u = unif_rand(rng);
    double term = first_term;
    for (double k = 0; k <= most; ++k) {
      if (u <= term) return k;
      u -= term;
      term *= numerator / (k + 1) - offset;
    }
  }
  return NAN;
}

// The hat function of transformed rejection. A draw near its middle and under the squeeze is accepted at once.
typedef struct {
  double a, b, centre, height, squeeze;
} nm_hat;

typedef struct {
  double count;
  double level;  // accepted if at most the count's probability
  int is_squeezed;
} nm_proposal;

nm_proposal nm_propose(rng_state* rng, nm_hat hat) {
  const philox_words block = nm_next_block(rng);
  const double u = nm_first_unit(block) - 0.5;
  const double v = nm_second_unit(block);
  const double margin = 0.5 - fabs(u);
  const double steepness = hat.a / margin;
  const nm_proposal proposal = {floor((2 * steepness + hat.b) * u + hat.centre),
                                v * hat.height * margin / fma(hat.b, margin, steepness),
                                margin >= 0.07 && v <= hat.squeeze};
  return proposal;
}

__attribute__((noinline)) double rpois(rng_state* rng, double lambda) {
  if (!(lambda >= 0) || isinf(lambda)) return NAN;
  if (lambda < 10) return nm_draw_by_inversion(rng, nm_exp(-lambda), lambda, 0, 100);
  const double b = 0.931 + 2.53 * sqrt(lambda);
  const nm_hat hat = {-0.059 + 0.02483 * b, b, lambda + 0.43, 1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2)};
  for (int attempt = 0; attempt < 256; ++attempt) {
    const nm_proposal proposal = nm_propose(rng, hat);
    if (proposal.is_squeezed || proposal.level <= dpois_raw(proposal.count, lambda, 0)) return proposal.count;
  }
  return NAN;
}
