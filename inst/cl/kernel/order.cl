// The permutation that sorts an array: a bottom-up merge sort of indices, in which each lane finds its part of a merge
// by bisection (the merge path of Odeh, Green, Mwassi, Shmueli and Birk, 2012). When only the first few are wanted,
// each lane first narrows its share to that many.

#define ORDER_MAX_SHORTLIST 64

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
  const int base = group.lane * k;
  int kept = 0;
  int worst = 0;
  double worst_key = 0;
  for (uint i = group.lane; i < n; i += group.width) {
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
  for (int place = start; place < end; ++place) {
    const bool take_a = b == right || (a < middle && order_index_precedes(keys, ITEM(from, a), ITEM(from, b)));
    ITEM(to, place) = ITEM(from, take_a ? a : b);
    a += take_a;
    b += !take_a;
  }
}

void array_order(lane_group group, int n, double_array keys, int k, int_array indices, int_array scratch) {
  if (k <= 0) return;
  const bool narrowed = k <= ORDER_MAX_SHORTLIST && 2 * k * group.width <= n;
  const int count = narrowed ? k * group.width : n;
  const int first_run = narrowed ? k : 1;

  // Start in the array that makes the last pass end in `indices`.
  bool in_scratch = false;
  for (long run = first_run; run < count; run *= 2) in_scratch = !in_scratch;
  int_array from = in_scratch ? scratch : indices;
  int_array to = in_scratch ? indices : scratch;
  if (narrowed) {
    order_shortlist(group, n, keys, k, from);
  } else {
    for (uint i = group.lane; i < n; i += group.width) ITEM(from, i) = i;
  }

  const int start = group_run_start(group, count, 0);
  const int end = group_run_start(group, count, 1);
  for (long run = first_run; run < count; run *= 2) {
    group_barrier(group);
    for (long left = start / (2 * run) * (2 * run); left < end; left += 2 * run) {
      const int right = min(left + 2 * run, (long)count);
      const int middle = min(left + run, (long)count);
      order_merge(keys, from, to, left, middle, right, max((int)left, start), min(right, end));
    }
    const int_array filled = to;
    to = from;
    from = filled;
  }
}
