// Counter-based random bits: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
//
// A draw is a pure function of a key and of its place in the job: which element, which call within that element,
// which position in that call's vector, and which attempt of a rejection loop. So draws depend neither on the schedule
// nor on retries.
//
// @provides: philox4x32, philox_words, rng_at, rng_block, rng_state, rng_unit, unif_rand

typedef struct {
  uint x, y, z, w;
} philox_words;

philox_words philox4x32(philox_words counter, ulong key) {
  uint key_low = (uint)key;
  uint key_high = (uint)(key >> 32);
  for (int i = 0; i < 10; ++i) {
    const ulong first = (ulong)counter.x * 0xD2511F53U;
    const ulong second = (ulong)counter.z * 0xCD9E8D57U;
    counter.x = (uint)(second >> 32) ^ counter.y ^ key_low;
    counter.y = (uint)second;
    counter.z = (uint)(first >> 32) ^ counter.w ^ key_high;
    counter.w = (uint)first;
    key_low += 0x9E3779B9U;
    key_high += 0xBB67AE85U;
  }
  return counter;
}

// The 128 bits at one place. The counter has room for 40 bits of call and 24 of attempt.
philox_words rng_block(ulong key, int element, long call, int position, int attempt) {
  const uint call_high = (uint)((ulong)call >> 32) & 0xFFU;
  const philox_words counter = {(uint)element, (uint)position, (uint)call, call_high | ((uint)attempt << 8)};
  return philox4x32(counter, key);
}

// The midpoint of one of 2^52 equal cells of (0, 1), chosen by the top 52 bits.
double rng_unit(ulong bits) { return as_double((bits >> 12) | 0x3FF0000000000000UL) - (1 - 0x1p-53); }

// The source of one variate, which takes as many attempts as it needs.
typedef struct {
  ulong key;
  long call;
  int element, position, attempt;
} rng_state;

rng_state rng_at(ulong key, int element, long call, int position) {
  const rng_state rng = {key, call, element, position, 0};
  return rng;
}

philox_words nm_next_block(rng_state* rng) {
  return rng_block(rng->key, rng->element, rng->call, rng->position, rng->attempt++);
}

double nm_first_unit(philox_words block) { return rng_unit(((ulong)block.y << 32) | block.x); }
double nm_second_unit(philox_words block) { return rng_unit(((ulong)block.w << 32) | block.z); }

double unif_rand(rng_state* rng) { return nm_first_unit(nm_next_block(rng)); }
