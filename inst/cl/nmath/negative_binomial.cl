// The negative binomial distribution, by its probability of success or by its mean. Neither is converted to the other,
// which would lose digits: `parameter` is the mean if `by_mu`, else the probability.
//
// @depends: conventions, elementary, gamma, incomplete_beta, philox, poisson, saddle_point, search
// @provides: dnbinom, dnbinom_mu, pnbinom, pnbinom_mu, qnbinom, qnbinom_mu, rnbinom, rnbinom_mu

int nm_is_valid_nbinom(double size, double parameter, int by_mu) {
  return size >= 0 && (by_mu ? parameter >= 0 : parameter > 0 && parameter <= 1);
}

int nm_is_always_zero(double size, double parameter, int by_mu) { return size == 0 || parameter == (by_mu ? 0 : 1); }

// Whether the size is so vast that the odds may be out of range. Poisson's limit is then exact.
int nm_is_poisson_limit(double x, double size, double mu) { return size > 0x1p950 && fmax(x, mu) < 0x1p440; }

// The probability of success as a point of the beta distribution with shapes size and count.
nm_beta_point nm_nbinom_point(double size, double count, double parameter, int by_mu) {
  if (!by_mu) return nm_beta_point_at(parameter, size, count);
  nm_beta_point at = nm_beta_point_at_ratio(1, size, parameter, size, count);
  if (at.beyond == 0) at.deficit = at.x * (parameter - count);
  return at;
}

__attribute__((noinline)) double nm_dnbinom(double x, double size, double parameter, int by_mu, int give_log) {
  const double missing = nm_missing3(x, size, parameter);
  if (isnan(missing)) return missing;
  if (!nm_is_valid_nbinom(size, parameter, by_mu)) return NAN;
  if (x < 0 || isinf(x) || nm_is_fractional(x)) return nm_zero(give_log);
  x = rint(x);
  if (by_mu && x > 0 && size == 0 && parameter == 0) return NAN;  // as in R
  if (nm_is_always_zero(size, parameter, by_mu)) return nm_point_mass(x == 0, give_log);
  if (isinf(size) || isinf(parameter) || (by_mu && nm_is_poisson_limit(x, size, parameter)))
    return dpois_raw(x, by_mu ? parameter : INFINITY, give_log);
  if (x > 0) return nm_beta_term(size, x, nm_nbinom_point(size, x, parameter, by_mu), x, give_log);
  if (!by_mu) return nm_from_log(size * nm_ln(parameter), give_log);
  return nm_from_log(-size * (isinf(parameter / size) ? nm_log_ratio(parameter, size) : nm_ln1p(parameter / size)),
                     give_log);
}

__attribute__((noinline)) double nm_pnbinom(double x, double size, double parameter, int by_mu, int lower_tail,
                                            int log_p) {
  const double missing = nm_missing3(x, size, parameter);
  if (isnan(missing)) return missing;
  if (!nm_is_valid_nbinom(size, parameter, by_mu) || isinf(by_mu ? parameter : size)) return NAN;
  if (x < 0 || isinf(x) || nm_is_always_zero(size, parameter, by_mu)) return nm_step(x >= 0, lower_tail, log_p);
  if (isinf(size) || (by_mu && nm_is_poisson_limit(x, size, parameter))) return ppois(x, parameter, lower_tail, log_p);
  const double count = nm_floor_count(x) + 1;
  return nm_beta_cdf(size, count, nm_nbinom_point(size, count, parameter, by_mu), lower_tail, log_p);
}

__attribute__((noinline)) double nm_qnbinom(double p, double size, double parameter, int by_mu, int lower_tail,
                                            int log_p) {
  const double missing = nm_missing3(p, size, parameter);
  if (isnan(missing)) return missing;
  if (by_mu && size == INFINITY) return qpois(p, parameter, lower_tail, log_p);
  if (by_mu ? size == 0 || parameter == 0 : size == 0 && parameter == 0) return 0;
  if (!nm_is_valid_nbinom(size, parameter, by_mu)) return NAN;
  if (nm_is_always_zero(size, parameter, by_mu)) return 0;
  if (!nm_is_interior(p, log_p)) return nm_end_quantile(p, 0, INFINITY, lower_tail, log_p);
  const double odds_against = by_mu ? parameter / size : (1 - parameter) / parameter;
  const double mean = by_mu ? parameter : size * odds_against;
  const double sd = sqrt(mean) * sqrt(1 + odds_against);
  nm_count_search search =
      nm_count_search_from(p, mean, sd, (1 + 2 * odds_against) / sd, 0, INFINITY, lower_tail, log_p);
  while (!search.done) nm_count_search_step(&search, nm_pnbinom(search.at, size, parameter, by_mu, lower_tail, log_p));
  return search.at;
}

double dnbinom(double x, double size, double prob, int give_log) { return nm_dnbinom(x, size, prob, 0, give_log); }
double dnbinom_mu(double x, double size, double mu, int give_log) { return nm_dnbinom(x, size, mu, 1, give_log); }

double pnbinom(double x, double size, double prob, int lower_tail, int log_p) {
  return nm_pnbinom(x, size, prob, 0, lower_tail, log_p);
}

double pnbinom_mu(double x, double size, double mu, int lower_tail, int log_p) {
  return nm_pnbinom(x, size, mu, 1, lower_tail, log_p);
}

double qnbinom(double p, double size, double prob, int lower_tail, int log_p) {
  return nm_qnbinom(p, size, prob, 0, lower_tail, log_p);
}

double qnbinom_mu(double p, double size, double mu, int lower_tail, int log_p) {
  return nm_qnbinom(p, size, mu, 1, lower_tail, log_p);
}

double rnbinom(rng_state* rng, double size, double prob) {
  if (!(size > 0 && prob > 0 && prob <= 1)) return NAN;
  return rpois(rng, rgamma(rng, size, (1 - prob) / prob));
}

double rnbinom_mu(rng_state* rng, double size, double mu) {
  if (!(size > 0 && mu >= 0)) return NAN;
  return rpois(rng, isinf(size) ? mu : rgamma(rng, size, mu / size));
}
