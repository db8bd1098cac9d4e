// The indices of the non-zero flags, in order.
void array_where(lane_group group, int n, int_array flags, int_array indices, int* count) {
  const int start = group_run_start(group, n, 0);
  const int end = group_run_start(group, n, 1);
  int found = 0;
  for (int i = start; group.width > 1 && i < end; ++i) found += ITEM(flags, i) != 0;
  int next = group_offset(group, found, count);
  for (int i = start; i < end; ++i) {
    if (ITEM(flags, i) != 0) ITEM(indices, next++) = i;
  }
  if (group.width == 1) *count = next;
}
