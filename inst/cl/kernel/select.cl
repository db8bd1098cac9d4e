// Order statistics by Hoare's selection. Each lane keeps the survivors of its own share in its own cells of the scratch
// array, so that lanes exchange only counts and pivots.

void select_by_pivots(lane_group group, int n, double_array keys, int k, double* at_rank, double* after_rank,
                      double_array scratch) {
  double_array from = {&ITEM(keys, group.lane), keys.stride * group.width};
  const double_array to = {&ITEM(scratch, group.lane), scratch.stride * group.width};
  int mine = group.lane < n ? (n - 1 - group.lane) / group.width + 1 : 0;
  double above = INFINITY;  // the least key known to lie above all survivors
  double pivot = NAN;
  uint noise = group.lane;
  int chooser = 0;  // a lane that has survivors

  for (int left = k >= 0 && k < n ? n : 0; left > 0;) {
    // A pseudo-random survivor, so that no order of the keys is slow in practice.
    noise = noise * 1664525U + 1013904223U;
    pivot = group_broadcast(group, mine > 0 ? ITEM(from, mul_hi(noise * 2654435761U, (uint)mine)) : 0, chooser);

    int less = 0;
    int greater = 0;
    for (int i = 0; i < mine; ++i) {
      less += ITEM(from, i) < pivot;
      greater += ITEM(from, i) > pivot;
    }
    // For each side, the lanes with keys on it draw lots to be the next chooser.
    const int lot = (noise >> 12) * group.width + group.lane;
    const int4 tally = group_tally(group, (int4)(less, greater, less > 0 ? lot : -1, greater > 0 ? lot : -1));
    const int all_less = tally.s0;
    const int not_greater = left - tally.s1;
    if (k >= all_less && k < not_greater) {
      for (int i = 0; i < mine; ++i) above = ITEM(from, i) > pivot ? fmin(ITEM(from, i), above) : above;
      above = group_sum_and_min(group, 0, k + 1 < not_greater ? pivot : above).y;
      break;
    }

    const bool go_down = k < all_less;
    int kept = 0;
    for (int i = 0; i < mine; ++i) {
      const double key = ITEM(from, i);
      ITEM(to, kept) = key;  // without a branch, which no CPU could predict
      kept += go_down ? key < pivot : key > pivot;
    }
    chooser = (go_down ? tally.s2 : tally.s3) % group.width;
    mine = kept;
    from = to;
    left = go_down ? all_less : left - not_greater;
    k -= go_down ? 0 : not_greater;
    above = go_down ? pivot : above;
  }
  *at_rank = pivot;
  *after_rank = above;
}

// Parts cannot exchange pivots, so they find a key's bits a byte at a time, from counts of the keys that start alike.

#define SELECT_DIGITS 256

// Bits that sort as the keys do.
ulong select_code(double key) { return as_ulong(key) ^ (as_long(key) < 0 ? ~0UL : 1UL << 63); }
double select_key(ulong code) { return as_double(code ^ (as_long(code) < 0 ? 1UL << 63 : ~0UL)); }

// The first bytes of the code of this rank.
ulong select_prefix(global int* counts, int bytes, int rank) {
  ulong prefix = 0;
  for (int byte = 0; byte < bytes; ++byte, counts += 2 * SELECT_DIGITS) {
    int digit = 0;
    for (; digit < SELECT_DIGITS - 1 && rank >= counts[digit]; ++digit) rank -= counts[digit];
    prefix = prefix << 8 | digit;
  }
  return prefix;
}

bool select_by_digits(lane_group group, int step, int n, double_array keys, int k, double* at_rank,
                      double* after_rank) {
  if (step == 0) {
    for (int i = group_rank(group); i < GROUP_TALLIES; i += group_ranks(group)) group.tallies[i] = 0;
    return true;
  }
  const int bytes = step - 1;
  local ulong* prefixes = (local ulong*)group.exchange + SELECT_DIGITS;
  for (int i = group.lane; i < 2; i += group.width)
    prefixes[i] = select_prefix(group.tallies + i * SELECT_DIGITS, bytes, k + i);
  group_barrier(group);
  const ulong first = prefixes[0], second = prefixes[1];
  *at_rank = k >= 0 && k < n ? select_key(first) : NAN;
  *after_rank = k >= 0 && k + 1 < n ? select_key(second) : INFINITY;
  if (bytes == 8) return false;

  volatile local int* counts = (volatile local int*)group.exchange;
  for (int i = group.lane; i < 2 * SELECT_DIGITS; i += group.width) counts[i] = 0;
  group_barrier(group);
  for (uint i = group_rank(group); i < n; i += group_ranks(group)) {
    const ulong start = select_code(ITEM(keys, i)) >> (56 - 8 * bytes);
    if (start >> 8 == first) atomic_inc(&counts[start & 255]);
    if (start >> 8 == second) atomic_inc(&counts[SELECT_DIGITS + (start & 255)]);
  }
  group_barrier(group);
  for (int i = group.lane; i < 2 * SELECT_DIGITS; i += group.width) {
    if (counts[i] > 0) atomic_add(&group.tallies[2 * SELECT_DIGITS * bytes + i], counts[i]);
  }
  return true;
}

// Gives the keys of rank k and k + 1, counted from zero; the second is infinite when there is none.
bool array_select(lane_group group, int step, int n, double_array keys, int k, double* at_rank, double* after_rank,
                  double_array scratch) {
  if (group.parts > 1) return select_by_digits(group, step, n, keys, k, at_rank, after_rank);
  select_by_pivots(group, n, keys, k, at_rank, after_rank, scratch);
  return false;
}
