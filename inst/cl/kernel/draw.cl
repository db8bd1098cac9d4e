// The draws that are cheap enough for the generator's cost to matter. One Philox block serves two neighbouring
// positions, and a loop keeps the spare for its next turn. The values are the same whether it does or not.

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
  *pair = (draw_pair){position >> 1, upsample(words.y, words.x), upsample(words.w, words.z)};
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

// Box and Muller's transform.
double draw_normal(draw_pair* pair, ulong key, int element, long call, int position, double mean, double sd) {
  const bool valid = !isnan(mean) && sd >= 0 && isfinite(sd);
  if (draw_refill(pair, key, element, call, position)) {
    const double radius = sqrt(-2 * nm_log(rng_unit(pair->even)));
    const double half_turns = 2 * rng_unit(pair->odd);
    pair->even = as_ulong(radius * cospi(half_turns));
    pair->odd = as_ulong(radius * sinpi(half_turns));
  }
  return fma(valid ? sd : NAN, as_double(position & 1 ? pair->odd : pair->even), valid ? mean : NAN);
}

// The key of a stream of its own for one turn of a nested loop, so that turns can run in any order.
long draw_fork(ulong key, int element, long call, int turn) {
  const philox_words words = rng_block(key, element, call, turn, 0);
  return upsample(words.y, words.x);
}

// k indices below `population`, without replacement. With room for the whole population (n) it is Fisher and Yates's
// shuffle; with room for only k, draws that repeat an earlier one are rejected.
void array_shuffle(task_team team, int n, int population, int k, ulong key, int element, long call, int_array indices) {
  if (n == population) {
    for (uint i = team.lane; i < n; i += team.width) ITEM(indices, i) = i;
  }
  team_barrier(team);
  if (team.lane != 0) return;
  draw_pair pair = DRAW_PAIR_EMPTY;
  for (int taken = 0, position = 0; taken < k; ++position) {
    const ulong bits = draw_bits(&pair, key, element, call, position);
    if (n == population) {
      const int pick = taken + (int)mul_hi(bits, (ulong)(n - taken));
      const int index = ITEM(indices, pick);
      ITEM(indices, pick) = ITEM(indices, taken);
      ITEM(indices, taken++) = index;
    } else {
      const int index = (int)mul_hi(bits, (ulong)population);
      int seen = 0;
      while (seen < taken && ITEM(indices, seen) != index) ++seen;
      if (seen == taken) ITEM(indices, taken++) = index;
    }
  }
}
