// Order statistics by Hoare's selection. Each lane keeps the survivors of its own share in its own cells of the scratch
// array, so that lanes exchange only counts and pivots.

// Gives the keys of rank k and k + 1, counted from zero; the second is infinite when there is none.
void array_select(lane_group group, int n, double_array keys, int k, double* at_rank, double* after_rank,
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
