// The indices of the non-zero flags, in order. Several parts first take a step to count their own.
bool array_where(lane_group group, int step, int n, int_array flags, int_array indices, int* count) {
  const int start = group_run_start(group, n, 0);
  const int end = group_run_start(group, n, 1);
  int found = 0;
  for (int i = start; group_ranks(group) > 1 && i < end; ++i) found += ITEM(flags, i) != 0;
  int next = group_offset(group, found, count);
  if (group.parts > 1) {
    if (step == 0) {
      if (group.lane == 0) group.tallies[group.part] = *count;
      return true;
    }
    *count = 0;
    for (int part = 0; part < group.parts; ++part) {
      next += part < group.part ? group.tallies[part] : 0;
      *count += group.tallies[part];
    }
  }
  for (int i = start; i < end; ++i) {
    if (ITEM(flags, i) != 0) ITEM(indices, next++) = i;
  }
  if (group_ranks(group) == 1) *count = next;
  return false;
}
