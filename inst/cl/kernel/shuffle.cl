// The shuffle of sample.cl, by the lanes of a group.

// The last turn before `turn` that picked this place, or -1.
int shuffle_last_pick(int_array latest, int_array earlier, int place, int turn) {
  int found = -1;
  for (int other = ITEM(latest, place); other >= 0; other = ITEM(earlier, other))
    found = other < turn ? max(found, other) : found;
  return found;
}

// The same draws, in parallel. Turn t of the shuffle swaps place t with the one that it picks. So a place holds what
// the last turn to pick it had in its own place, or else its first index. The turns that pick each place make a linked
// list.
bool array_shuffle(lane_group group, int step, int n, int population, int k, ulong key, int element, long call,
                   int_array indices, int_array latest, int_array earlier) {
  if (n != population) {
    if (group_rank(group) == 0) array_shuffle_alone(n, population, k, key, element, call, indices);
    return false;
  }
  for (uint turn = group_rank(group); turn < (step == 0 ? n : k); turn += group_ranks(group)) {
    if (step == 0) {
      ITEM(latest, turn) = -1;
    } else if (step == 1) {
      draw_pair pair = DRAW_PAIR_EMPTY;
      const int pick = turn + (int)mul_hi((ulong)draw_bits(&pair, key, element, call, turn), (ulong)(n - turn));
      ITEM(indices, turn) = pick;
      ITEM(earlier, turn) = atomic_xchg(&ITEM(latest, pick), (int)turn);
    } else {
      int place = ITEM(indices, turn);
      for (int last = turn; (last = shuffle_last_pick(latest, earlier, place, last)) >= 0;) place = last;
      ITEM(indices, turn) = place;
    }
  }
  return step < 2;
}
