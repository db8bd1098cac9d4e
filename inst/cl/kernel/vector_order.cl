// A stable sort for a lone work-item on a CPU. It deals the indices into buckets by their keys, from the most
// significant part down, and places each key of a short *run* by counting those that precede it. The first index of a
// run that is still to be sorted is stored as its complement, so no stack is needed.

#define ORDER_SHORT_RUN 128
#define ORDER_JOINED_RUN 16
#define ORDER_BUCKETS 2048

// Longs that sort as the keys do, with the zeros equal and NaN last.
long order_code(double key) {
  const long bits = as_long(key + 0.0);
  return key != key ? LONG_MAX : bits < 0 ? bits ^ LONG_MAX : bits;
}

void order_by_counting(int n, global const double* keys, global int* indices) {
  long codes[ORDER_SHORT_RUN + VECTOR_WIDTH];
  int given[ORDER_SHORT_RUN];
#pragma unroll 1
  for (int i = 0; i < n; ++i) codes[i] = order_code(keys[given[i] = indices[i]]);
  vstoreN((longN)0, 0, codes + n);
#pragma unroll 1
  for (int first = 0; first < n; first += VECTOR_WIDTH) {
    const longN own = vloadN(0, codes + first);
    const int end = min(first + VECTOR_WIDTH, n);
    longN places = 0;  // a comparison gives -1
#pragma unroll 2
    for (int j = 0; j < first; ++j) places -= codes[j] <= own;
#pragma unroll 1
    for (int j = first; j < end; ++j) places -= ~lanes_below(j - first + 1) ? codes[j] <= own : codes[j] < own;
#pragma unroll 2
    for (int j = end; j < n; ++j) places -= codes[j] < own;
#pragma unroll 1
    for (int i = first; i < end; ++i) indices[LANE(long, places, i - first)] = given[i];
  }
}

// Buckets are equal parts of the range of the keys, or with a `scale` of 0, of the range of their codes. The first
// suits most data, and the second always makes progress.
typedef struct {
  double low, scale;
  long least_code;
  int shift;
} order_buckets;

int order_bucket(order_buckets buckets, double key) {
  if (buckets.scale > 0) return (int)((key - buckets.low) * buckets.scale);
  return ((ulong)order_code(key) - (ulong)buckets.least_code) >> buckets.shift;
}

double order_key(long code) { return as_double(code < 0 ? code ^ LONG_MAX : code); }

// Cuts a run into shorter ones, unless its keys are all equal.
bool order_deal(int n, global const double* keys, global int* indices, global int* scratch) {
  long least = LONG_MAX, most = LONG_MIN;
#pragma unroll 1
  for (int i = 0; i < n; ++i) {
    const long code = order_code(keys[scratch[i] = indices[i]]);
    least = min(least, code);
    most = max(most, code);
  }
  if (least == most) return false;
  const int bits = min(30 - clz(n), 31 - clz(ORDER_BUCKETS)), count = 1 << bits;
  const double scale = (count - 1) / (order_key(most) - order_key(least));
  order_buckets buckets = {order_key(least), scale > 0 && scale < INFINITY ? scale : 0, least,
                           max(64 - (int)clz((ulong)most - (ulong)least) - bits, 0)};
  int places[ORDER_BUCKETS];
  for (;; buckets.scale = 0) {
    int fullest = 0;
    for (int bucket = 0; bucket < count; ++bucket) places[bucket] = 0;
#pragma unroll 1
    for (int i = 0; i < n; ++i) fullest = max(fullest, ++places[order_bucket(buckets, keys[scratch[i]])]);
    if (buckets.scale == 0 || fullest <= n / 2) break;
  }
#pragma unroll 1
  for (int bucket = 0, start = 0; bucket < count; ++bucket) {
    const int size = places[bucket];
    places[bucket] = start;
    start += size;
  }
#pragma unroll 1
  for (int i = 0; i < n; ++i) indices[places[order_bucket(buckets, keys[scratch[i]])]++] = scratch[i];

    // Neighbouring buckets that are nearly empty make one run.
#pragma unroll 1
  for (int bucket = 0, run = 0, start = 0; bucket < count; start = places[bucket++]) {
    if (start == run || start == places[bucket] || places[bucket] - run <= ORDER_JOINED_RUN) continue;
    indices[run = start] ^= -1;
  }
  return true;
}

#define ORDER_COMBS 32

// A value that k keys do not exceed, or NaN. Each *comb*, of every 32nd key, has a least one: it is the kth of those.
double order_bound(int n, global const double* keys, int k) {
  if (k > ORDER_COMBS || n < 4 * ORDER_COMBS) return NAN;
#define EACH_COMB _Pragma("unroll") for (int v = 0; v < ORDER_COMBS / VECTOR_WIDTH; ++v)
  doubleN least[ORDER_COMBS / VECTOR_WIDTH];
  EACH_COMB least[v] = INFINITY;
#pragma unroll 1
  for (int first = 0; first <= n - ORDER_COMBS; first += ORDER_COMBS) {
    EACH_COMB least[v] = vloadN(v, keys + first) < least[v] ? vloadN(v, keys + first) : least[v];
  }
  double bound = INFINITY;
#pragma unroll 1
  for (int comb = 0; comb < ORDER_COMBS; ++comb) {
    const double own = LANE(double, least, comb);
    int count = 0;
    EACH_COMB count += popcount(lane_bits(least[v] <= own));
    bound = fmin(bound, count >= k ? own : INFINITY);
  }
  return bound < INFINITY ? bound : NAN;
}

// As order_shortlist(), but it passes over vectors in which no key is within the bound and beats the worst one kept.
void order_head(int n, global const double* keys, int k, global int* indices) {
  const double bound = order_bound(n, keys, k);
  double worst = NAN;
  int kept = 0;
  longN mask;
  FOR_EACH_VECTOR(first, n, mask) {
    const doubleN key = load_double(keys + first, mask);
    FOR_EACH_LANE(mask && !(key >= worst || key > bound)) {
      const long code = order_code(keys[first + part]);
      if (kept == k && code >= order_code(worst)) continue;
      int place = kept == k ? k - 1 : kept++;
      for (; place > 0 && code < order_code(keys[indices[place - 1]]); --place) indices[place] = indices[place - 1];
      indices[place] = first + part;
      if (kept == k) worst = keys[indices[k - 1]];
    }
  }
}

__attribute__((noinline)) void order_by_buckets(int n, global const double* keys, int k, global int* indices,
                                                global int* scratch) {
  for (int i = 0; i < n; ++i) indices[i] = i;
  for (int start = 0, end = 0; start < n && start < k;) {
    if (indices[start] < 0) indices[start] ^= -1;
    for (end = start + 1; end < n && indices[end] >= 0;) ++end;
    if (end - start > ORDER_SHORT_RUN && order_deal(end - start, keys, indices + start, scratch)) continue;
    if (end - start <= ORDER_SHORT_RUN) order_by_counting(end - start, keys, indices + start);
    start = end;
  }
  for (int i = k; i < n; ++i) indices[i] = indices[i] < 0 ? ~indices[i] : indices[i];
}

__attribute__((always_inline)) bool array_order_in_vectors(lane_group group, int step, int n, double_array keys, int k,
                                                           int_array indices, int_array scratch) {
  if (k <= 0) return false;
  if (k <= ORDER_MAX_SHORTLIST && 16L * k <= n) {
    order_head(n, keys.values, k, indices.values);
  } else {
    order_by_buckets(n, keys.values, k, indices.values, scratch.values);
  }
  return false;
}
