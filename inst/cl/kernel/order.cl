// The permutation that sorts an array: a bottom-up merge sort of indices, in which each lane finds its part of a merge
// by bisection (the merge path of Odeh, Green, Mwassi, Shmueli and Birk, 2012). When only the first few are wanted,
// each lane first narrows its share to that many.

#define ORDER_MAX_SHORTLIST 64
#define ORDER_MAX_SHARE 8

// A strict total order: by key with NaN last, then by index. That makes the sort stable.
bool order_precedes(double a, int i, double b, int j) {
  if (a < b) return true;
  if (a > b) return false;
  return isnan(a) == isnan(b) ? i < j : !isnan(a);
}

bool order_index_precedes(double_array keys, int i, int j) {
  return order_precedes(ITEM(keys, i), i, ITEM(keys, j), j);
}

// Keeps the k least of this lane's share, by insertion. Few keys beat the worst one kept, so this is nearly one pass.
void order_shortlist(lane_group group, int n, double_array keys, int k, int_array list) {
  const int base = group_rank(group) * k;
  int kept = 0;
  int worst = 0;
  double worst_key = 0;
  for (uint i = group_rank(group); i < n; i += group_ranks(group)) {
    const double key = ITEM(keys, i);
    if (kept == k && !order_precedes(key, i, worst_key, worst)) continue;
    int place = kept == k ? k - 1 : kept++;
    for (; place > 0; --place) {
      const int before = ITEM(list, base + place - 1);
      if (!order_precedes(key, i, ITEM(keys, before), before)) break;
      ITEM(list, base + place) = before;
    }
    ITEM(list, base + place) = i;
    worst = ITEM(list, base + kept - 1);
    worst_key = ITEM(keys, worst);
  }
}

// Writes places `start` to `end` of the merge of the runs from[left, middle) and from[middle, right).
void order_merge(double_array keys, int_array from, int_array to, int left, int middle, int right, int start, int end) {
  const int skipped = start - left;
  int low = max(0, skipped - (right - middle));
  int high = min(skipped, middle - left);
  while (low < high) {
    const int taken = low + (high - low) / 2;
    if (order_index_precedes(keys, ITEM(from, left + taken), ITEM(from, middle + (skipped - taken - 1)))) {
      low = taken + 1;
    } else {
      high = taken;
    }
  }
  int a = left + low;
  int b = middle + (skipped - low);
  // Only the run that gives an item needs a new one, and a new key.
  int i = ITEM(from, min(a, right - 1)), j = ITEM(from, min(b, right - 1));
  double key_i = ITEM(keys, i), key_j = ITEM(keys, j);
  for (int place = start; place < end; ++place) {
    const bool take_a = b == right || (a < middle && order_precedes(key_i, i, key_j, j));
    ITEM(to, place) = take_a ? i : j;
    a += take_a;
    b += !take_a;
    const int next = ITEM(from, min(take_a ? a : b, right - 1));
    const double key = ITEM(keys, next);
    i = take_a ? next : i, key_i = take_a ? key : key_i;
    j = take_a ? j : next, key_j = take_a ? key_j : key;
  }
}

// The first step makes the shortest runs, and each of the others merges pairs of runs.
bool array_order(lane_group group, int step, int n, double_array keys, int k, int_array indices, int_array scratch) {
  if (k <= 0) return false;
  const bool narrowed = k <= ORDER_MAX_SHORTLIST && 2L * k * group_ranks(group) <= n;
  const int count = narrowed ? k * group_ranks(group) : n;
  const int first_run = narrowed ? k : 1;
  const int merges = 32 - clz((count - 1) / first_run);

  // The last step ends in `indices`.
  const int_array to = (merges - step) % 2 == 0 ? indices : scratch;
  const int_array from = (merges - step) % 2 == 0 ? scratch : indices;
  if (step == 0 && narrowed) {
    order_shortlist(group, n, keys, k, to);
  } else if (step == 0) {
    for (uint i = group_rank(group); i < n; i += group_ranks(group)) ITEM(to, i) = i;
  } else {
    const uint run = (uint)first_run << (step - 1);
    // Short shares keep a GPU's neighbouring lanes in the same lines of its cache.
    const uint share = min((count - 1) / group_ranks(group) + 1, group.width > 1 ? ORDER_MAX_SHARE : count);
    for (long start = (long)group_rank(group) * share; start < count; start += (long)group_ranks(group) * share) {
      const int end = min(start + share, (long)count);
      for (long left = start - (uint)start % (2 * run); left < end; left += 2L * run) {
        const int right = min(left + 2L * run, (long)count);
        const int middle = min(left + run, (long)count);
        order_merge(keys, from, to, left, middle, right, max(left, start), min(right, end));
      }
    }
  }
  return step < merges;
}
