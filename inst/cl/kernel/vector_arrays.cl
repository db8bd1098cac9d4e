// Forms of the array routines for a lone work-item on a CPU, where a branch that cannot be predicted costs as much as
// dozens of comparisons. Each has the arguments of the routine that it stands in for, and gives the same results.

// The lanes from `first` that are below n, and their values.
#define FOR_EACH_VECTOR(first, n, mask) \
  _Pragma("unroll 1") for (uint first = 0; mask = lanes_below(n - first), first < n; first += VECTOR_WIDTH)

bool array_where_in_vectors(lane_group group, int step, int n, int_array flags, int_array indices, int* count) {
  int found = 0;
  for (int i = 0; i < n; ++i) {
    indices.values[found] = i;
    found += flags.values[i] != 0;
  }
  *count = found;
  return false;
}

__attribute__((always_inline)) intN draw_belowN(draw_pairs* pairs, ulong key, int element, long call, int first,
                                                intN bounds) {
  return scale_bitsN(draw_bitsN(pairs, true, (long)key, element, call, first + LANE_NUMBERS), bounds);
}

#define SHUFFLE_CHUNK 256

// The picks are drawn well ahead of their swaps, which then never wait to learn an address.
void shuffle_whole(int n, int k, ulong key, int element, long call, global int* taken) {
  for (int i = 0; i < n; ++i) taken[i] = i;
  draw_pairs pairs = DRAW_PAIRS_EMPTY;
  intN picks[SHUFFLE_CHUNK / VECTOR_WIDTH];
  for (long start = 0; start < k; start += SHUFFLE_CHUNK) {
    const int count = min(k - start, (long)SHUFFLE_CHUNK);
#pragma unroll 1
    for (int v = 0; v * VECTOR_WIDTH < count; ++v) {
      const int first = start + v * VECTOR_WIDTH;
      picks[v] = first + LANE_NUMBERS + draw_belowN(&pairs, key, element, call, first, n - first - LANE_NUMBERS);
    }
#pragma unroll 4
    for (int i = 0; i < count; ++i) {
      const int pick = LANE(int, picks, i), index = taken[pick];
      taken[pick] = taken[start + i];
      taken[start + i] = index;
    }
  }
}

void array_shuffle_in_vectors(int n, int population, int k, ulong key, int element, long call, int_array indices) {
  global int* const taken = indices.values;
  if (n == population) {
    shuffle_whole(n, k, key, element, call, taken);
    return;
  }
  draw_pairs pairs = DRAW_PAIRS_EMPTY;
  for (int count = 0, first = 0; count < k; first += VECTOR_WIDTH) {
    const intN picks = draw_belowN(&pairs, key, element, call, first, population);
#pragma unroll 1
    for (int part = 0; part < VECTOR_WIDTH && count < k; ++part) {
      const int pick = LANE(int, picks, part);
      longN mask, is_seen = 0;
      FOR_EACH_VECTOR(i, count, mask) is_seen |= mask & convert_longN(load_int(taken + i, mask) == pick);
      if (!any_lane(is_seen)) taken[count++] = pick;
    }
  }
}

#define SELECT_BUCKETS 256

// Copies those of the keys to `kept` that lie near the ones of rank k and k + 1, by a histogram of their range. Gives
// their count, and takes those below them from k.
int select_narrow(int n, global const double* keys, int* k, global double* kept) {
  longN mask;
  doubleN least = keys[0], most = keys[0];
  FOR_EACH_VECTOR(i, n, mask) {
    const doubleN key = load_double(keys + i, mask);
    least = mask && key < least ? key : least;
    most = mask && key > most ? key : most;
  }
  double low = least.s0, high = most.s0;
  for (int part = 1; part < VECTOR_WIDTH; ++part) {
    low = LANE(double, least, part) < low ? LANE(double, least, part) : low;
    high = LANE(double, most, part) > high ? LANE(double, most, part) : high;
  }
  const double scale = (SELECT_BUCKETS - 1) / (high - low);
  if (!(scale > 0 && scale < INFINITY)) return 0;

  int counts[SELECT_BUCKETS + 1] = {0};
  for (int i = 0; i < n; ++i) ++counts[(int)((keys[i] - low) * scale)];
  int first = 0;
  for (; *k >= counts[first]; ++first) *k -= counts[first];
  int end = first;
  for (int reached = 0; reached <= *k + 1 && end < SELECT_BUCKETS; ++end) reached += counts[end];

  int count = 0;
  FOR_EACH_VECTOR(i, n, mask) {
    const doubleN place = (load_double(keys + i, mask) - low) * scale;
    FOR_EACH_LANE(mask && place >= (double)first && place < (double)end) kept[count++] = keys[i + part];
  }
  return count;
}

bool array_select_in_vectors(lane_group group, int step, int n, double_array keys, int k, double* at_rank,
                             double* after_rank, double_array scratch) {
  // Ties and long tails can keep a histogram from making progress, and no order of the keys keeps pivots from it.
  for (bool goes_on = k >= 0 && k < n; goes_on && n >= 96;) {
    const int kept = select_narrow(n, keys.values, &k, scratch.values);
    if (kept == 0) break;
    goes_on = kept <= n / 2;
    n = kept;
    keys = scratch;
  }
  select_by_pivots(group, n, keys, k, at_rank, after_rank, scratch);
  return false;
}
