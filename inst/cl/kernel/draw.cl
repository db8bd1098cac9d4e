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

// The point of the unit circle at some `turns`, for scalars and vectors. The angle is a number of right angles,
// and a rest that is small enough for Taylor's series.
#define DRAW_ON_CIRCLE(real, turns, x, y)                            \
  const real quarters = 4 * (turns) + 0x1.8p52 - 0x1.8p52;           \
  const real rest = M_PI_2 * (4 * (turns)-quarters);                 \
  real cosine = INVERSE_FACTORIALS[16];                              \
  real sine = INVERSE_FACTORIALS[17];                                \
  _Pragma("unroll") for (int k = 14; k >= 0; k -= 2) {               \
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

#ifndef __cplusplus
// The same three for eight positions from a multiple of eight, for CPU devices. Each lane holds one of Philox's words.
long8 draw_bits8(ulong key, int element, long call, int position) {
  ulong4 x = (uint)element;
  ulong4 y = (ulong)(position >> 1) + (ulong4)(0, 1, 2, 3);
  ulong4 z = (uint)call;
  ulong4 w = (ulong)call >> 32 & 0xFF;
  uint key_low = (uint)key;
  uint key_high = (uint)(key >> 32);
#pragma unroll
  for (int i = 0; i < 10; ++i) {
    const ulong4 first = (x & 0xFFFFFFFFUL) * 0xD2511F53UL;
    const ulong4 second = (z & 0xFFFFFFFFUL) * 0xCD9E8D57UL;
    x = second >> 32 ^ y ^ (ulong)key_low;
    y = second;
    z = first >> 32 ^ w ^ (ulong)key_high;
    w = first;
    key_low += 0x9E3779B9U;
    key_high += 0xBB67AE85U;
  }
  return as_long8((ulong8)(y << 32 | (x & 0xFFFFFFFFUL), w << 32 | (z & 0xFFFFFFFFUL)).s04152637);
}

double8 draw_units8(ulong key, int element, long call, int position) {
  return as_double8(as_ulong8(draw_bits8(key, element, call, position)) >> 12 | 0x3FF0000000000000UL) - (1 - 0x1p-53);
}

double8 draw_uniform8(ulong key, int element, long call, int position, double8 low, double8 high) {
  const double8 width = isfinite(low) && isfinite(high) && low <= high ? high - low : (double8)NAN;
  return (isnan(width) ? width : low) + width * draw_units8(key, element, call, position);
}

double8 draw_normal8(ulong key, int element, long call, int position, double8 mean, double8 sd) {
  const double8 units = draw_units8(key, element, call, position);
  DRAW_ON_CIRCLE(double4, units.odd, x, y);
  const double4 radius = sqrt(-2 * nm_log4(units.even));
  const double8 z = (double8)(radius * x, radius * y);
  return !isnan(mean) && sd >= 0 && isfinite(sd) ? fma(sd, z.s04152637, mean) : (double8)NAN;
}

// The key of a stream of its own for one iteration of a nested loop, so that iterations can run in any order.
long draw_fork(ulong key, int element, long call, int iteration) {
  const philox_words words = rng_block(key, element, call, iteration, 0);
  return upsample(words.y, words.x);
}
#endif
