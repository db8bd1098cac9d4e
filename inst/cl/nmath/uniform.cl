// The uniform distribution.
//
// @depends: conventions, elementary, philox
// @provides: dunif, punif, qunif, runif

__attribute__((noinline)) double nm_dunif_edge(double x, double a, double b, int give_log) {
  const double missing = nm_missing3(x, a, b);
  if (isnan(missing)) return missing;
  if (b <= a) return NAN;
  if (x < a || x > b) return nm_zero(give_log);
  return give_log ? -log(b - a) : 1 / (b - a);
}

double dunif(double x, double a, double b, int give_log) {
  const double height = give_log ? -nm_log(b - a) : 1 / (b - a);
  if (!nm_is_ordinary(b - a) || !nm_smaller(x, INFINITY)) return nm_dunif_edge(x, a, b, give_log);
  return x >= a && x <= b ? height : nm_zero(give_log);
}

double punif(double x, double a, double b, int lower_tail, int log_p) {
  const double missing = nm_missing3(x, a, b);
  if (isnan(missing)) return missing;
  if (b < a || isinf(a) || isinf(b)) return NAN;
  if (x >= b || x <= a) return nm_step(x >= b, lower_tail, log_p);
  const double wanted = (lower_tail ? x - a : b - x) / (b - a);
  if (!log_p) return wanted;
  return wanted < 0.5 ? log(wanted) : log1p((lower_tail ? x - b : a - x) / (b - a));
}

double qunif(double p, double a, double b, int lower_tail, int log_p) {
  const double missing = nm_missing3(p, a, b);
  if (isnan(missing)) return missing;
  if (!nm_is_probability(p, log_p) || b < a || isinf(a) || isinf(b)) return NAN;
  if (a == b) return a;
  const double below = log_p ? (lower_tail ? exp(p) : -expm1(p)) : (lower_tail ? p : 1 - p);
  return a + below * (b - a);
}

double runif(rng_state* rng, double a, double b) {
  const double u = unif_rand(rng);
  if (nm_within(b - a, 0, INFINITY)) return fma(b - a, u, a);
  return isfinite(a) && isfinite(b) && a <= b ? a * (1 - u) + b * u : NAN;
}
