// The indices of the non-zero flags, in order.
void array_where(task_team team, int n, int_array flags, int_array indices, int* count) {
  const int start = team_run_start(team, n, 0);
  const int end = team_run_start(team, n, 1);
  int found = 0;
  for (int i = start; team.width > 1 && i < end; ++i) found += ITEM(flags, i) != 0;
  int next = team_offset(team, found, count);
  for (int i = start; i < end; ++i) {
    if (ITEM(flags, i) != 0) ITEM(indices, next++) = i;
  }
  if (team.width == 1) *count = next;
}
