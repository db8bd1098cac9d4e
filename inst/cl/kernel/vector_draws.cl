// Vector forms of the generators, which give the same draws as those of draw.cl and inst/cl/nmath.

// The bits of a block in each lane.
typedef struct {
  longN first, second;
} philox_lanes;

// Each of Philox's words is the low half of a long, which is what a CPU's widening multiplication takes.
__attribute__((always_inline)) void rng_blockN(philox_lanes* block, longN key, intN element, longN call, intN position,
                                               intN attempt) {
  ulongN x = as_ulongN(convert_longN(element));
  ulongN y = as_ulongN(convert_longN(position));
  ulongN z = as_ulongN(call);
  ulongN w = (as_ulongN(call) >> 32 & 0xFFUL) | convert_ulongN(as_uintN(attempt)) << 8;
#pragma unroll
  for (ulong round = 0; round < 10; ++round) {
    const ulongN first = (x & 0xFFFFFFFFUL) * 0xD2511F53UL;
    const ulongN second = (z & 0xFFFFFFFFUL) * 0xCD9E8D57UL;
    x = second >> 32 ^ (y ^ (as_ulongN(key) + round * 0x9E3779B9UL));
    y = second;
    z = first >> 32 ^ (w ^ ((as_ulongN(key) >> 32) + round * 0xBB67AE85UL));
    w = first;
  }
  block->first = as_longN(y << 32 | (x & 0xFFFFFFFFUL));
  block->second = as_longN(w << 32 | (z & 0xFFFFFFFFUL));
}

doubleN rng_unitN(longN bits) { return as_doubleN(as_ulongN(bits) >> 12 | 0x3FF0000000000000UL) - (1 - 0x1p-53); }

longN draw_forkN(longN key, intN element, longN call, intN iteration) {
  philox_lanes block;
  rng_blockN(&block, key, element, call, iteration, 0);
  return block.first;
}

// Paired draws. A loop keeps the last blocks, as it does a draw_pair.

typedef struct {
  philox_lanes values;
  intN blocks;
} draw_pairs;

#define DRAW_PAIRS_EMPTY \
  { {(longN)0, (longN)0}, (intN)-1 }

__attribute__((always_inline)) void draw_refillN(draw_pairs* pairs, bool are_normal, longN key, intN element,
                                                 longN call, intN blocks) {
  pairs->blocks = blocks;
  rng_blockN(&pairs->values, key, element, call, blocks, 0);
  if (!are_normal) return;
  const doubleN radius = sqrt(-2 * nm_logN(rng_unitN(pairs->values.first)));
  DRAW_ON_CIRCLE(doubleN, rng_unitN(pairs->values.second), x, y);
  pairs->values.first = as_longN(radius * x);
  pairs->values.second = as_longN(radius * y);
}

// With `in_order`, the positions are neighbours in one stream, from a multiple of the width. The blocks then serve
// two vectors.
__attribute__((always_inline)) longN draw_pairedN(draw_pairs* pairs, bool in_order, bool are_normal, longN key,
                                                  intN element, longN call, intN position) {
  const intN blocks = in_order ? (position.s0 >> 1 & -VECTOR_WIDTH) + LANE_NUMBERS : position >> 1;
  if (in_order ? pairs->blocks.s0 != blocks.s0 : any_lane(convert_longN(pairs->blocks != blocks)))
    draw_refillN(pairs, are_normal, key, element, call, blocks);
  const longN even = pairs->values.first, odd = pairs->values.second;
  if (!in_order) return convert_longN(position & 1) != 0 ? odd : even;
  return position.s0 & VECTOR_WIDTH ? INTERLEAVED(((longN)(even.hi, odd.hi))) : INTERLEAVED(((longN)(even.lo, odd.lo)));
}

__attribute__((always_inline)) longN draw_bitsN(draw_pairs* pairs, bool in_order, longN key, intN element, longN call,
                                                intN position) {
  return draw_pairedN(pairs, in_order, false, key, element, call, position);
}

__attribute__((always_inline)) doubleN draw_uniformN(draw_pairs* pairs, bool in_order, longN key, intN element,
                                                     longN call, intN position, doubleN low, doubleN high) {
  const doubleN width = isfinite(low) && isfinite(high) && low <= high ? high - low : (doubleN)NAN;
  return (isnan(width) ? width : low) + width * rng_unitN(draw_bitsN(pairs, in_order, key, element, call, position));
}

__attribute__((always_inline)) doubleN draw_normalN(draw_pairs* pairs, bool in_order, longN key, intN element,
                                                    longN call, intN position, doubleN mean, doubleN sd) {
  const doubleN z = as_doubleN(draw_pairedN(pairs, in_order, true, key, element, call, position));
  return !isnan(mean) && sd >= 0 && isfinite(sd) ? fma(sd, z, mean) : (doubleN)NAN;
}

// The other generators make a first attempt, for ordinary parameters. They give NaN in the lanes where that does not
// settle the draw, and the kernel then calls the scalar generator for those.

typedef struct {
  longN key, call;
  intN element, position, attempt;
} rng_lanes;

#define RNG_LANES_AT(key, element, call, position) \
  { key, call, element, position, (intN)0 }

void nm_next_unitsN(rng_lanes* rng, doubleN* first, doubleN* second) {
  philox_lanes block;
  rng_blockN(&block, rng->key, rng->element, rng->call, rng->position, rng->attempt);
  rng->attempt += 1;
  *first = rng_unitN(block.first);
  *second = rng_unitN(block.second);
}

doubleN unif_randN(rng_lanes* rng) {
  doubleN first, second;
  nm_next_unitsN(rng, &first, &second);
  return first;
}

doubleN norm_randN(rng_lanes* rng) { return nm_central_probitN(unif_randN(rng), 1); }
doubleN exp_randN(rng_lanes* rng) { return -nm_logN(unif_randN(rng)); }

doubleN rexpN(rng_lanes* rng, doubleN scale) { return nm_locateN(exp_randN(rng), 0, scale); }

doubleN rlnormN(rng_lanes* rng, doubleN meanlog, doubleN sdlog) {
  return expN(nm_locateN(norm_randN(rng), meanlog, sdlog));
}

doubleN rlogisN(rng_lanes* rng, doubleN location, doubleN scale) {
  const doubleN u = unif_randN(rng);
  return nm_locateN(nm_logN(u / (1 - u)), location, scale);
}

doubleN rweibullN(rng_lanes* rng, doubleN shape, doubleN scale) {
  const doubleN standard = expN(nm_logN(exp_randN(rng)) / shape);
  return nm_is_ordinaryN(shape) && nm_is_ordinaryN(scale) ? scale * standard : (doubleN)NAN;
}

// The draw is the value times exp(*log_factor), which is 1 unless the shape is below 1.
doubleN nm_draw_gammaN(rng_lanes* rng, doubleN shape, doubleN* log_factor) {
  const longN is_small = shape < 1 && shape > 0x1p-1000;
  *log_factor = 0;
  if (any_lane(is_small)) {
    *log_factor = is_small ? -exp_randN(rng) / shape : (doubleN)0;
    rng->attempt += convert_intN(~is_small);  // the other lanes give their block back
    shape = is_small ? shape + 1 : shape;
  }
  doubleN first, u;
  nm_next_unitsN(rng, &first, &u);
  const doubleN d = shape - 1.0 / 3;
  const doubleN z = nm_central_probitN(first, 1);
  const doubleN t = 1 / (3 * sqrt(d)) * z;
  const doubleN growth = t * (3 + t * (3 + t));
  const doubleN v = growth / (2 + growth);
  const doubleN excess = fma(-growth, v, 2 * (v * v * v * nm_polynomialN(v * v, NM_ATANH, 14)));  // as log1pmx()
  const longN is_accepted =
      u < 1 - 0.0331 * (z * z) * (z * z) || (fabs(v) <= 0.5 && nm_logN(u) < fma(d, excess, 0.5 * z * z));
  return shape >= 1 && shape < 0x1p1021 && t > -1 && is_accepted ? d * (1 + t) * (1 + t) * (1 + t) : (doubleN)NAN;
}

// By the scalar generators' own exp(), since its vector form may round otherwise.
doubleN nm_draw_factorN(doubleN log_factor) {
  doubleN factor = 1;
  FOR_EACH_LANE(log_factor != 0) LANE(double, factor, part) = nm_exp(LANE(double, log_factor, part));
  return factor;
}

doubleN rgammaN(rng_lanes* rng, doubleN shape, doubleN scale) {
  doubleN log_factor;
  const doubleN value = nm_draw_gammaN(rng, shape, &log_factor);
  return nm_is_ordinaryN(scale) ? scale * value * nm_draw_factorN(log_factor) : (doubleN)NAN;
}

doubleN rchisqN(rng_lanes* rng, doubleN df) { return rgammaN(rng, 0.5 * df, 2); }

doubleN rtN(rng_lanes* rng, doubleN df) {
  doubleN log_factor;
  const doubleN z = norm_randN(rng);
  const doubleN value = nm_draw_gammaN(rng, 0.5 * df, &log_factor);
  return z * sqrt(0.5 * df / value) * nm_draw_factorN(-0.5 * log_factor);
}

doubleN nm_draw_oddsN(rng_lanes* rng, doubleN a, doubleN b) {
  doubleN log_above, log_below;
  const doubleN above = nm_draw_gammaN(rng, a, &log_above);
  const doubleN below = nm_draw_gammaN(rng, b, &log_below);
  return above / below * nm_draw_factorN(log_above - log_below);
}

doubleN rbetaN(rng_lanes* rng, doubleN a, doubleN b) {
  const doubleN odds = nm_draw_oddsN(rng, a, b);
  return odds < 1 ? odds / (1 + odds) : 1 - 1 / (1 + odds);
}

doubleN rfN(rng_lanes* rng, doubleN df1, doubleN df2) { return nm_draw_oddsN(rng, 0.5 * df1, 0.5 * df2) * (df2 / df1); }
