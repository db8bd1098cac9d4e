// k indices below `population`, without replacement. With room for the whole population (n) it is Fisher and Yates's
// shuffle; with room for only k, draws that repeat an earlier one are rejected.
void array_shuffle_alone(int n, int population, int k, ulong key, int element, long call, int_array indices) {
  for (int i = 0; n == population && i < n; ++i) ITEM(indices, i) = i;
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
