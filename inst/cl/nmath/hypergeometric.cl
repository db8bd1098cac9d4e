// The hypergeometric distribution: the white balls among `drawn` from an urn of `white` and `black` ones.
//
// A probability is a quotient of binomial ones. A tail is summed away from the mean, which takes about nine standard
// deviations' worth of terms; past 2^22 terms it gives NaN. Draws are by Stadlober's ratio of uniforms (1990).
//
// @depends: conventions, elementary, philox, saddle_point, search
// @provides: dhyper, phyper, qhyper, rhyper

typedef struct {
  double white, black, drawn;
} nm_urn;

nm_urn nm_urn_of(double white, double black, double drawn) {
  const nm_urn urn = {rint(white), rint(black), rint(drawn)};
  return urn;
}

int nm_is_valid_urn(nm_urn urn) {
  const double total = urn.white + urn.black;
  return urn.white >= 0 && urn.black >= 0 && urn.drawn >= 0 && urn.drawn <= total && isfinite(total);
}

double nm_urn_least(nm_urn urn) { return fmax(0.0, urn.drawn - urn.black); }
double nm_urn_most(nm_urn urn) { return fmin(urn.drawn, urn.white); }
double nm_urn_mean(nm_urn urn) { return urn.drawn * (urn.white / (urn.white + urn.black)); }

double nm_urn_variance(nm_urn urn) {
  const double total = urn.white + urn.black;
  return nm_urn_mean(urn) * (urn.black / total) * ((total - urn.drawn) / (total - 1));
}

__attribute__((noinline)) double nm_urn_log_probability(double x, nm_urn urn) {
  if (x < nm_urn_least(urn) || x > nm_urn_most(urn)) return -INFINITY;
  if (nm_urn_least(urn) == nm_urn_most(urn)) return 0;
  const double total = urn.white + urn.black;
  const double p = urn.drawn / total;
  const double q = (total - urn.drawn) / total;
  return dbinom_raw(x, urn.white, p, q, 1) + dbinom_raw(urn.drawn - x, urn.black, p, q, 1) -
         dbinom_raw(urn.drawn, total, p, q, 1);
}

double dhyper(double x, double white, double black, double drawn, int give_log) {
  const double missing = nm_missing4(x, white, black, drawn);
  if (isnan(missing)) return missing;
  const nm_urn urn = nm_urn_of(white, black, drawn);
  if (white < 0 || black < 0 || drawn < 0 || urn.drawn > urn.white + urn.black) return NAN;
  if (nm_is_fractional(white) || nm_is_fractional(black) || nm_is_fractional(drawn)) return NAN;
  if (x < 0 || nm_is_fractional(x)) return nm_zero(give_log);
  x = rint(x);
  if (x > nm_urn_most(urn) || urn.drawn - x > urn.black) return nm_zero(give_log);
  if (urn.drawn > 0 && isinf(urn.white + urn.black)) return NAN;
  return nm_from_log(nm_urn_log_probability(x, urn), give_log);
}

__attribute__((noinline)) double phyper(double x, double white, double black, double drawn, int lower_tail, int log_p) {
  const double missing = nm_missing4(x, white, black, drawn);
  if (isnan(missing)) return missing;
  const nm_urn given = nm_urn_of(white, black, drawn);
  if (!nm_is_valid_urn(given)) return NAN;
  x = nm_floor_count(x);
  if (x < nm_urn_least(given) || x >= nm_urn_most(given)) return nm_step(x >= nm_urn_most(given), lower_tail, log_p);

  // The upper tail of the white balls is the lower tail of the black ones.
  const int lower = x + 0.5 < nm_urn_mean(given);
  const nm_urn urn = lower ? given : nm_urn_of(black, white, drawn);
  const double last = lower ? x : urn.drawn - x - 1;
  double term = 1;
  double sum = 1;
  for (double i = 0; term > 0x1p-60 * sum; ++i) {
    if (i > 0x1p22) return NAN;
    const double k = last - i;
    term *= k / (urn.drawn - k + 1) * ((urn.black - urn.drawn + k) / (urn.white - k + 1));
    sum += term;
  }
  const nm_tail tail = {nm_urn_log_probability(last, urn), sum, lower};
  return nm_tail_value(tail, lower_tail, log_p);
}

__attribute__((noinline)) double qhyper(double p, double white, double black, double drawn, int lower_tail, int log_p) {
  const double missing = nm_missing4(p, white, black, drawn);
  if (isnan(missing)) return missing;
  const nm_urn urn = nm_urn_of(white, black, drawn);
  if (!nm_is_valid_urn(urn) || isinf(p)) return NAN;
  const double least = nm_urn_least(urn);
  const double most = nm_urn_most(urn);
  if (!nm_is_interior(p, log_p) || least == most) return nm_end_quantile(p, least, most, lower_tail, log_p);
  const double sd = sqrt(nm_urn_variance(urn));
  nm_count_search search = nm_count_search_from(p, nm_urn_mean(urn), sd, 0, least, most, lower_tail, log_p);
  while (!search.done) nm_count_search_step(&search, phyper(search.at, white, black, drawn, lower_tail, log_p));
  return search.at;
}

__attribute__((noinline)) double rhyper(rng_state* rng, double white, double black, double drawn) {
  const nm_urn urn = nm_urn_of(white, black, drawn);
  if (!nm_is_valid_urn(urn)) return NAN;
  if (nm_urn_least(urn) == nm_urn_most(urn)) return nm_urn_most(urn);
  const double mode = floor((urn.drawn + 1) * (urn.white + 1) / (urn.white + urn.black + 2));
  const double log_peak = nm_urn_log_probability(mode, urn);
  const double centre = nm_urn_mean(urn) + 0.5;
  const double width = 2 * sqrt(2 / M_E * (nm_urn_variance(urn) + 0.5)) + (3 - 2 * sqrt(3 / M_E));
  for (int attempt = 0; attempt < 1024; ++attempt) {
    const philox_words block = nm_next_block(rng);
    const double u = nm_first_unit(block);
    const double count = floor(centre + width * (nm_second_unit(block) - 0.5) / u);
    if (2 * nm_log(u) <= nm_urn_log_probability(count, urn) - log_peak) return count;
  }
  return NAN;
}
