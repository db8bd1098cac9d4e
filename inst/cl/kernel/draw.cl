// The draws that are cheap enough for the generator's cost to matter. One Philox block serves two neighbouring
// positions, and a loop keeps the spare for its next iteration. The values are the same whether it does or not.

typedef struct {
  int block;
  ulong even, odd;
} draw_pair;

#define DRAW_PAIR_EMPTY \
  { -1, 0, 0 }

// Makes `pair` hold the bits for `position`, and says whether that took a new block.
bool draw_refill(draw_pair* pair, ulong key, int element, long call, int position) {
  if (pair->block == position >> 1) return false;
  const philox_words words = rng_block(key, element, call, position >> 1, 0);
  const draw_pair fresh = {position >> 1, upsample(words.y, words.x), upsample(words.w, words.z)};
  *pair = fresh;
  return true;
}

long draw_bits(draw_pair* pair, ulong key, int element, long call, int position) {
  draw_refill(pair, key, element, call, position);
  return position & 1 ? pair->odd : pair->even;
}

double draw_uniform(draw_pair* pair, ulong key, int element, long call, int position, double low, double high) {
  const double width = isfinite(low) && isfinite(high) && low <= high ? high - low : NAN;
  return (isnan(width) ? NAN : low) + width * rng_unit(draw_bits(pair, key, element, call, position));
}

// The host compiles this file too, and GCC does not know the pragma.
#ifdef __cplusplus
#define DRAW_UNROLL
#else
#define DRAW_UNROLL _Pragma("unroll")
#endif

// The point of the unit circle at some `turns`, for scalars and vectors. The angle is a number of right angles,
// and a rest that is small enough for Taylor's series.
#define DRAW_ON_CIRCLE(real, turns, x, y)                            \
  const real quarters = 4 * (turns) + 0x1.8p52 - 0x1.8p52;           \
  const real rest = M_PI_2 * (4 * (turns)-quarters);                 \
  real cosine = INVERSE_FACTORIALS[16];                              \
  real sine = INVERSE_FACTORIALS[17];                                \
  DRAW_UNROLL for (int k = 14; k >= 0; k -= 2) {                     \
    cosine = fma(-rest * rest, cosine, (real)INVERSE_FACTORIALS[k]); \
    sine = fma(-rest * rest, sine, (real)INVERSE_FACTORIALS[k + 1]); \
  }                                                                  \
  sine *= rest;                                                      \
  const real along = fabs(2 - quarters) - 1;                         \
  const real across = (2 - quarters) * (1 - fabs(along));            \
  const real x = fma(along, cosine, -across * sine);                 \
  const real y = fma(along, sine, across * cosine)

// Box and Muller's transform.
double draw_normal(draw_pair* pair, ulong key, int element, long call, int position, double mean, double sd) {
  const bool valid = !isnan(mean) && sd >= 0 && isfinite(sd);
  if (draw_refill(pair, key, element, call, position)) {
    const double radius = sqrt(-2 * nm_log(rng_unit(pair->even)));
    DRAW_ON_CIRCLE(double, rng_unit(pair->odd), x, y);
    pair->even = as_ulong(radius * x);
    pair->odd = as_ulong(radius * y);
  }
  return fma(valid ? sd : NAN, as_double(position & 1 ? pair->odd : pair->even), valid ? mean : NAN);
}

// The key of a stream of its own for one iteration of a nested loop, so that iterations can run in any order.
long draw_fork(ulong key, int element, long call, int iteration) {
  const philox_words words = rng_block(key, element, call, iteration, 0);
  return upsample(words.y, words.x);
}
