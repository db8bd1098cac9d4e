// Vector forms of the generators of counts; see vector_draws.cl. Rejection sampling needs no accurate density to make
// the same draws: it takes a rough one, and leaves to the scalar generator the few proposals that are too near to call.

// The lanes that `search` go on together until the last has its count.
doubleN nm_draw_by_inversionN(longN search, doubleN u, doubleN term, doubleN numerator, doubleN offset, doubleN most) {
  doubleN count = NAN;
  for (double k = 0; any_lane(search); ++k) {
    count = search && u <= term ? (doubleN)k : count;
    search = search && u > term && k + 1 <= most;
    u -= term;
    term *= numerator / (k + 1) - offset;
  }
  return count;
}

typedef struct {
  doubleN a, b, centre, height, squeeze;
} nm_hats;

// The logarithm of a probability, over the constant in the hat's height, is
//   offset + k slope - log(k!) - log((most - k)!)
// without the last term if `most` is infinite.
typedef struct {
  doubleN offset, slope, most;
} nm_count_law;

// Stirling's series, within 0.0006.
doubleN nm_rough_log_factorialN(doubleN k) {
  const doubleN t = 1 / (k + 1);
  return fma(k + 0.5, nm_logN(k + 1), NM_LOG_SQRT_2PI - 1 - k) + t * (1.0 / 12 - t * t * (1.0 / 360));
}

// The first attempt is (u, v).
__attribute__((always_inline)) doubleN nm_draw_by_rejectionN(rng_lanes* rng, longN search, doubleN u, doubleN v,
                                                             const nm_hats* hat, const nm_count_law* law,
                                                             bool is_bounded) {
  doubleN count = NAN;
  for (int attempt = 1;; ++attempt, nm_next_unitsN(rng, &u, &v)) {
    const doubleN margin = 0.5 - fabs(u - 0.5);
    const doubleN steepness = hat->a / margin;
    const doubleN k = floorN((2 * steepness + hat->b) * (u - 0.5) + hat->centre);
    const doubleN level = nm_logN(v * hat->height * margin / fma(hat->b, margin, steepness));
    const doubleN factorials =
        nm_rough_log_factorialN(k) + (is_bounded ? nm_rough_log_factorialN(law->most - k) : (doubleN)0);
    const doubleN gap = law->offset + k * law->slope - factorials - level;
    const doubleN doubt = 0.003 + 1e-14 * (fabs(law->offset) + fabs(k * law->slope) + fabs(factorials));
    const longN is_possible = k >= 0 && k <= law->most;
    const longN is_accepted = is_possible && ((margin >= 0.07 && v <= hat->squeeze) || gap > doubt);
    count = search && is_accepted ? k : count;
    search = search && !is_accepted && (!is_possible || gap < -doubt);
    if (!any_lane(search) || attempt == 16) return count;
  }
}

__attribute__((noinline)) doubleN rpoisN(rng_lanes* rng, doubleN lambda) {
  doubleN u, v;
  nm_next_unitsN(rng, &u, &v);
  const doubleN count = nm_draw_by_inversionN(lambda >= 0 && lambda < 10, u, expN(-lambda), lambda, 0, 100);
  const longN is_large = lambda >= 10 && lambda < 0x1p52;
  if (!any_lane(is_large)) return count;
  const doubleN b = 0.931 + 2.53 * sqrt(lambda);
  const nm_hats hat = {-0.059 + 0.02483 * b, b, lambda + 0.43, 1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2)};
  const nm_count_law law = {-lambda, nm_logN(lambda), (doubleN)INFINITY};
  return is_large ? nm_draw_by_rejectionN(rng, is_large, u, v, &hat, &law, false) : count;
}

doubleN rnbinomN(rng_lanes* rng, doubleN size, doubleN prob) {
  return rpoisN(rng, rgammaN(rng, size, prob > 0 ? (1 - prob) / prob : (doubleN)NAN));
}

doubleN rnbinom_muN(rng_lanes* rng, doubleN size, doubleN mu) { return rpoisN(rng, rgammaN(rng, size, mu / size)); }

doubleN rgeomN(rng_lanes* rng, doubleN p) {
  return p > 0 && p < 1 ? floorN(exp_randN(rng) / -log1p(-p)) : (doubleN)NAN;
}

// For p <= 1/2.
__attribute__((noinline)) doubleN nm_draw_binomialN(rng_lanes* rng, doubleN u, doubleN v, doubleN n, doubleN p) {
  const doubleN q = 1 - p;
  const longN is_small = n * p < 10, is_large = n * p >= 10;
  doubleN count = NAN;
  if (any_lane(is_small))
    count = nm_draw_by_inversionN(is_small, u, expN(n * log1p(-p)), (n + 1) * p / q, p / q, fmin(n, 100.0));
  if (!any_lane(is_large)) return count;
  const doubleN sd = sqrt(n * p * q);
  const doubleN b = 1.15 + 2.53 * sd;
  const nm_hats hat = {-0.0873 + 0.0248 * b + 0.01 * p, b, n * p + 0.5, (2.83 + 5.1 / b) * sd, 0.92 - 4.2 / b};
  const doubleN mode = floorN((n + 1) * p);
  const doubleN slope = nm_logN(p / q);
  const nm_count_law law = {nm_rough_log_factorialN(mode) + nm_rough_log_factorialN(n - mode) - mode * slope, slope, n};
  return is_large ? nm_draw_by_rejectionN(rng, is_large, u, v, &hat, &law, true) : count;
}

__attribute__((always_inline)) doubleN rbinomN(rng_lanes* rng, doubleN n, doubleN p) {
  doubleN u, v;
  nm_next_unitsN(rng, &u, &v);
  const longN is_valid = p >= 0 && p <= 1 && n >= 0 && n < 0x1p52 && n == n + 0x1p52 - 0x1p52;
  doubleN count = u < p ? (doubleN)1 : (doubleN)0;
  if (any_lane(n != 1)) {
    const doubleN rarer = nm_draw_binomialN(rng, u, v, is_valid ? n : (doubleN)NAN, p <= 0.5 ? p : 1 - p);
    count = n == 1 ? count : p <= 0.5 ? rarer : n - rarer;
  }
  return is_valid ? count : (doubleN)NAN;
}
