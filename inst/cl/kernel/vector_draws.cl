// Vector forms of the generators, which give the same draws as those of draw.cl and inst/cl/nmath.

// The bits of a block in each lane.
typedef struct {
  long8 first, second;
} philox_lanes;

// Each of Philox's words is the low half of a long, which is what a CPU's widening multiplication takes.
__attribute__((always_inline)) void rng_block8(philox_lanes* block, long8 key, int8 element, long8 call, int8 position,
                                               int attempt) {
  ulong8 x = as_ulong8(convert_long8(element));
  ulong8 y = as_ulong8(convert_long8(position));
  ulong8 z = as_ulong8(call);
  ulong8 w = (as_ulong8(call) >> 32 & 0xFFUL) | (ulong)attempt << 8;
#pragma unroll
  for (ulong round = 0; round < 10; ++round) {
    const ulong8 first = (x & 0xFFFFFFFFUL) * 0xD2511F53UL;
    const ulong8 second = (z & 0xFFFFFFFFUL) * 0xCD9E8D57UL;
    x = second >> 32 ^ (y ^ (as_ulong8(key) + round * 0x9E3779B9UL));
    y = second;
    z = first >> 32 ^ (w ^ ((as_ulong8(key) >> 32) + round * 0xBB67AE85UL));
    w = first;
  }
  block->first = as_long8(y << 32 | (x & 0xFFFFFFFFUL));
  block->second = as_long8(w << 32 | (z & 0xFFFFFFFFUL));
}

double8 rng_unit8(long8 bits) { return as_double8(as_ulong8(bits) >> 12 | 0x3FF0000000000000UL) - (1 - 0x1p-53); }

long8 draw_fork8(long8 key, int8 element, long8 call, int8 iteration) {
  philox_lanes block;
  rng_block8(&block, key, element, call, iteration, 0);
  return block.first;
}

// Paired draws. A loop keeps the last blocks, as it does a draw_pair.

typedef struct {
  philox_lanes values;
  int8 blocks;
} draw_pairs;

#define DRAW_PAIRS_EMPTY \
  { {(long8)0, (long8)0}, (int8)-1 }

__attribute__((always_inline)) void draw_refill8(draw_pairs* pairs, bool are_normal, long8 key, int8 element,
                                                 long8 call, int8 blocks) {
  pairs->blocks = blocks;
  rng_block8(&pairs->values, key, element, call, blocks, 0);
  if (!are_normal) return;
  const double8 radius = sqrt(-2 * nm_log8(rng_unit8(pairs->values.first)));
  DRAW_ON_CIRCLE(double8, rng_unit8(pairs->values.second), x, y);
  pairs->values.first = as_long8(radius * x);
  pairs->values.second = as_long8(radius * y);
}

// With `in_order`, the positions are neighbours in one stream, from a multiple of 8. The blocks then serve 16.
__attribute__((always_inline)) long8 draw_paired8(draw_pairs* pairs, bool in_order, bool are_normal, long8 key,
                                                  int8 element, long8 call, int8 position) {
  const int8 blocks = in_order ? (position.s0 >> 4 << 3) + LANE_NUMBERS : position >> 1;
  if (in_order ? pairs->blocks.s0 != blocks.s0 : any_lane(convert_long8(pairs->blocks != blocks)))
    draw_refill8(pairs, are_normal, key, element, call, blocks);
  const long8 even = pairs->values.first, odd = pairs->values.second;
  if (!in_order) return convert_long8(position & 1) != 0 ? odd : even;
  return position.s0 & 8 ? ((long8)(even.hi, odd.hi)).s04152637 : ((long8)(even.lo, odd.lo)).s04152637;
}

__attribute__((always_inline)) long8 draw_bits8(draw_pairs* pairs, bool in_order, long8 key, int8 element, long8 call,
                                                int8 position) {
  return draw_paired8(pairs, in_order, false, key, element, call, position);
}

__attribute__((always_inline)) double8 draw_uniform8(draw_pairs* pairs, bool in_order, long8 key, int8 element,
                                                     long8 call, int8 position, double8 low, double8 high) {
  const double8 width = isfinite(low) && isfinite(high) && low <= high ? high - low : (double8)NAN;
  return (isnan(width) ? width : low) + width * rng_unit8(draw_bits8(pairs, in_order, key, element, call, position));
}

__attribute__((always_inline)) double8 draw_normal8(draw_pairs* pairs, bool in_order, long8 key, int8 element,
                                                    long8 call, int8 position, double8 mean, double8 sd) {
  const double8 z = as_double8(draw_paired8(pairs, in_order, true, key, element, call, position));
  return !isnan(mean) && sd >= 0 && isfinite(sd) ? fma(sd, z, mean) : (double8)NAN;
}

// The other generators make a first attempt, for ordinary parameters. They give NaN in the lanes where that does not
// settle the draw, and the kernel then calls the scalar generator for those.

typedef struct {
  long8 key, call;
  int8 element, position;
  int attempt;
} rng_lanes;

#define RNG_LANES_AT(key, element, call, position) \
  { key, call, element, position, 0 }

void nm_next_units8(rng_lanes* rng, double8* first, double8* second) {
  philox_lanes block;
  rng_block8(&block, rng->key, rng->element, rng->call, rng->position, rng->attempt++);
  *first = rng_unit8(block.first);
  *second = rng_unit8(block.second);
}

double8 unif_rand8(rng_lanes* rng) {
  double8 first, second;
  nm_next_units8(rng, &first, &second);
  return first;
}

double8 norm_rand8(rng_lanes* rng) { return nm_central_probit8(unif_rand8(rng), 1); }
double8 exp_rand8(rng_lanes* rng) { return -nm_log8(unif_rand8(rng)); }

double8 rexp8(rng_lanes* rng, double8 scale) { return nm_locate8(exp_rand8(rng), 0, scale); }

double8 rlnorm8(rng_lanes* rng, double8 meanlog, double8 sdlog) {
  return exp8(nm_locate8(norm_rand8(rng), meanlog, sdlog));
}

double8 rlogis8(rng_lanes* rng, double8 location, double8 scale) {
  const double8 u = unif_rand8(rng);
  return nm_locate8(nm_log8(u / (1 - u)), location, scale);
}

double8 rweibull8(rng_lanes* rng, double8 shape, double8 scale) {
  const double8 standard = exp8(nm_log8(exp_rand8(rng)) / shape);
  return nm_is_ordinary8(shape) && nm_is_ordinary8(scale) ? scale * standard : (double8)NAN;
}

double8 nm_draw_gamma8(rng_lanes* rng, double8 shape) {
  double8 first, u;
  nm_next_units8(rng, &first, &u);
  const double8 d = shape - 1.0 / 3;
  const double8 z = nm_central_probit8(first, 1);
  const double8 t = 1 / (3 * sqrt(d)) * z;
  const double8 growth = t * (3 + t * (3 + t));
  const double8 v = growth / (2 + growth);
  const double8 excess = fma(-growth, v, 2 * (v * v * v * nm_polynomial8(v * v, NM_ATANH, 14)));  // as log1pmx()
  const long8 is_accepted =
      u < 1 - 0.0331 * (z * z) * (z * z) || (fabs(v) <= 0.5 && nm_log8(u) < fma(d, excess, 0.5 * z * z));
  return shape >= 1 && shape < 0x1p1021 && t > -1 && is_accepted ? d * (1 + t) * (1 + t) * (1 + t) : (double8)NAN;
}

double8 rgamma8(rng_lanes* rng, double8 shape, double8 scale) {
  return nm_is_ordinary8(scale) ? scale * nm_draw_gamma8(rng, shape) : (double8)NAN;
}

double8 rchisq8(rng_lanes* rng, double8 df) { return rgamma8(rng, 0.5 * df, 2); }

double8 rt8(rng_lanes* rng, double8 df) {
  const double8 z = norm_rand8(rng);
  return z * sqrt(0.5 * df / nm_draw_gamma8(rng, 0.5 * df));
}

double8 rbeta8(rng_lanes* rng, double8 a, double8 b) {
  const double8 above = nm_draw_gamma8(rng, a);
  const double8 odds = above / nm_draw_gamma8(rng, b);
  return odds < 1 ? odds / (1 + odds) : 1 - 1 / (1 + odds);
}
