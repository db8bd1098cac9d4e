// Vector forms of the generators of counts; see vector_draws.cl. Rejection sampling needs no accurate density to make
// the same draws: it takes a rough one, and leaves to the scalar generator the few proposals that are too near to call.

// The lanes that `search` go on together until the last has its count.
double8 nm_draw_by_inversion8(long8 search, double8 u, double8 term, double8 numerator, double8 offset, double8 most) {
  double8 count = NAN;
  for (double k = 0; any_lane(search); ++k) {
    count = search && u <= term ? (double8)k : count;
    search = search && u > term && k + 1 <= most;
    u -= term;
    term *= numerator / (k + 1) - offset;
  }
  return count;
}

typedef struct {
  double8 a, b, centre, height, squeeze;
} nm_hats;

// The logarithm of a probability, over the constant in the hat's height, is
//   offset + k slope - log(k!) - log((most - k)!)
// without the last term if `most` is infinite.
typedef struct {
  double8 offset, slope, most;
} nm_count_law;

// Stirling's series, within 0.0006.
double8 nm_rough_log_factorial8(double8 k) {
  const double8 t = 1 / (k + 1);
  return fma(k + 0.5, nm_log8(k + 1), NM_LOG_SQRT_2PI - 1 - k) + t * (1.0 / 12 - t * t * (1.0 / 360));
}

// The first attempt is (u, v).
__attribute__((always_inline)) double8 nm_draw_by_rejection8(rng_lanes* rng, long8 search, double8 u, double8 v,
                                                             const nm_hats* hat, const nm_count_law* law,
                                                             bool is_bounded) {
  double8 count = NAN;
  for (;; nm_next_units8(rng, &u, &v)) {
    const double8 margin = 0.5 - fabs(u - 0.5);
    const double8 steepness = hat->a / margin;
    const double8 k = floor8((2 * steepness + hat->b) * (u - 0.5) + hat->centre);
    const double8 level = nm_log8(v * hat->height * margin / fma(hat->b, margin, steepness));
    const double8 factorials =
        nm_rough_log_factorial8(k) + (is_bounded ? nm_rough_log_factorial8(law->most - k) : (double8)0);
    const double8 gap = law->offset + k * law->slope - factorials - level;
    const double8 doubt = 0.003 + 1e-14 * (fabs(law->offset) + fabs(k * law->slope) + fabs(factorials));
    const long8 is_possible = k >= 0 && k <= law->most;
    const long8 is_accepted = is_possible && ((margin >= 0.07 && v <= hat->squeeze) || gap > doubt);
    count = search && is_accepted ? k : count;
    search = search && !is_accepted && (!is_possible || gap < -doubt);
    if (!any_lane(search) || rng->attempt == 16) return count;
  }
}

__attribute__((noinline)) double8 rpois8(rng_lanes* rng, double8 lambda) {
  double8 u, v;
  nm_next_units8(rng, &u, &v);
  const double8 count = nm_draw_by_inversion8(lambda >= 0 && lambda < 10, u, exp8(-lambda), lambda, 0, 100);
  const long8 is_large = lambda >= 10 && lambda < 0x1p52;
  if (!any_lane(is_large)) return count;
  const double8 b = 0.931 + 2.53 * sqrt(lambda);
  const nm_hats hat = {-0.059 + 0.02483 * b, b, lambda + 0.43, 1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2)};
  const nm_count_law law = {-lambda, nm_log8(lambda), (double8)INFINITY};
  return is_large ? nm_draw_by_rejection8(rng, is_large, u, v, &hat, &law, false) : count;
}

// For p <= 1/2.
__attribute__((noinline)) double8 nm_draw_binomial8(rng_lanes* rng, double8 u, double8 v, double8 n, double8 p) {
  const double8 q = 1 - p;
  const long8 is_small = n * p < 10, is_large = n * p >= 10;
  double8 count = NAN;
  if (any_lane(is_small))
    count = nm_draw_by_inversion8(is_small, u, exp8(n * log1p(-p)), (n + 1) * p / q, p / q, fmin(n, 100.0));
  if (!any_lane(is_large)) return count;
  const double8 sd = sqrt(n * p * q);
  const double8 b = 1.15 + 2.53 * sd;
  const nm_hats hat = {-0.0873 + 0.0248 * b + 0.01 * p, b, n * p + 0.5, (2.83 + 5.1 / b) * sd, 0.92 - 4.2 / b};
  const double8 mode = floor8((n + 1) * p);
  const double8 slope = nm_log8(p / q);
  const nm_count_law law = {nm_rough_log_factorial8(mode) + nm_rough_log_factorial8(n - mode) - mode * slope, slope, n};
  return is_large ? nm_draw_by_rejection8(rng, is_large, u, v, &hat, &law, true) : count;
}

__attribute__((always_inline)) double8 rbinom8(rng_lanes* rng, double8 n, double8 p) {
  double8 u, v;
  nm_next_units8(rng, &u, &v);
  const long8 is_valid = p >= 0 && p <= 1 && n >= 0 && n < 0x1p52 && n == n + 0x1p52 - 0x1p52;
  double8 count = u < p ? (double8)1 : (double8)0;
  if (any_lane(n != 1)) {
    const double8 rarer = nm_draw_binomial8(rng, u, v, is_valid ? n : (double8)NAN, p <= 0.5 ? p : 1 - p);
    count = n == 1 ? count : p <= 0.5 ? rarer : n - rarer;
  }
  return is_valid ? count : (double8)NAN;
}
