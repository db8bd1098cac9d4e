// The lanes that work on one task. A routine is written once, for a group of any width: a lone work-item is a group of
// one, and exchanges nothing. All lanes of a group must make these calls together.

typedef struct {
  int lane, width;
  local double* exchange;  // three values for each lane, and room for tiles if a routine needs it
  int part, parts;         // of the groups that share the steps of a routine
  global int* tallies;     // where those leave counts for each other
} lane_group;

// At least one for each part; see src/codegen/emit_steps.hpp.
#define GROUP_TALLIES 4096

#define ONE_LANE ((lane_group){0, 1, 0, 0, 1, 0})

// A kernel with no groups must hold no barrier at all: even a dead one slows CPU drivers.
#if LANES_PER_TASK > 1 && HAS_SHUFFLES
#define group_barrier(group) \
  if ((group).width > 1) unaligned_barrier()
#elif LANES_PER_TASK > 1
#define group_barrier(group) \
  if ((group).width > 1) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
#define group_barrier(group)
#endif

// The sum of x and the least y over the group.
double2 group_sum_and_min(lane_group group, double x, double y) {
  if (group.width == 1) return (double2)(x, y);
  local double* sums = group.exchange;
  local double* minima = group.exchange + group.width;
#if HAS_SHUFFLES
  for (int reach = 1; reach < group.width; reach *= 2) {
    if (reach == WARP) {
      if (group.lane % WARP == 0) sums[group.lane / WARP] = x, minima[group.lane / WARP] = y;
      group_barrier(group);
      x = sums[group.lane % (group.width / WARP)], y = minima[group.lane % (group.width / WARP)];
      group_barrier(group);
    }
    const double other = shuffle_double(y, shuffle_partner(group.lane, reach));
    x += shuffle_double(x, shuffle_partner(group.lane, reach));
    y = other < y ? other : y;
  }
  return (double2)(shuffle_double(x, 0), shuffle_double(y, 0));
#else
  sums[group.lane] = x;
  minima[group.lane] = y;
  group_barrier(group);
  for (int reach = group.width / 2; reach > 0; reach /= 2) {
    if (group.lane < reach) {
      const double other = minima[group.lane + reach];
      sums[group.lane] = x += sums[group.lane + reach];
      minima[group.lane] = y = other < y ? other : y;
    }
    group_barrier(group);
  }
  const double2 result = (double2)(sums[0], minima[0]);
  group_barrier(group);
  return result;
#endif
}

// Over the group, the sums of the first two counts and the greatest of the last two, where one is not negative.
int4 group_tally(lane_group group, int4 counts) {
  if (group.width == 1) return counts;
  volatile local int* cells = (volatile local int*)group.exchange;
  if (group.lane == 0) cells[0] = cells[1] = cells[2] = cells[3] = 0;
  group_barrier(group);
  atomic_add(&cells[0], counts.s0);
  atomic_add(&cells[1], counts.s1);
  atomic_max(&cells[2], counts.s2);
  atomic_max(&cells[3], counts.s3);
  group_barrier(group);
  counts = (int4)(cells[0], cells[1], cells[2], cells[3]);
  group_barrier(group);
  return counts;
}

// The bits that any lane has set.
uint group_union(lane_group group, uint bits) {
  volatile local uint* cell = (volatile local uint*)group.exchange;
  if (group.lane == 0) *cell = 0;
  group_barrier(group);
  atomic_or(cell, bits);
  group_barrier(group);
  bits = *cell;
  group_barrier(group);
  return bits;
}

// The x of lane `source`.
double group_broadcast(lane_group group, double x, int source) {
  if (group.width == 1) return x;
  if (group.lane == source) group.exchange[0] = x;
  group_barrier(group);
  x = group.exchange[0];
  group_barrier(group);
  return x;
}

// The sum of `count` over the lanes before this one, and over all of them.
int group_offset(lane_group group, int count, int* total) {
  *total = count;
  if (group.width == 1) return 0;
  int sum = count;
#if HAS_SHUFFLES
  for (int reach = 1; reach < WARP; reach *= 2) {
    const int earlier = shuffle_int(sum, group.lane - reach);
    sum += group.lane % WARP >= reach ? earlier : 0;
  }
  local int* of_warps = (local int*)group.exchange;
  if (group.lane % WARP == WARP - 1) of_warps[group.lane / WARP] = sum;
  group_barrier(group);
  *total = 0;
  for (int warp = 0; warp < group.width / WARP; ++warp) {
    sum += warp < group.lane / WARP ? of_warps[warp] : 0;
    *total += of_warps[warp];
  }
  group_barrier(group);
#else
  for (int reach = 1; reach < group.width; reach *= 2) {
    group.exchange[group.lane] = sum;
    group_barrier(group);
    if (group.lane >= reach) sum += (int)group.exchange[group.lane - reach];
    group_barrier(group);
  }
  *total = (int)group_broadcast(group, sum, group.width - 1);
#endif
  return sum - count;
}

// Whether a lane left a shared loop at a fault, before its `iteration` reached `count`. The earliest such lane reports
// it.
bool group_is_stuck(lane_group group, long iteration, int count, bool* reports) {
  const double earliest = group_sum_and_min(group, 0, iteration).y;
  if (earliest >= count) return false;
  *reports = iteration == earliest;
  return true;
}

// This lane's number among those of all the parts, and how many they are.
int group_rank(lane_group group) { return group.part * group.width + group.lane; }
int group_ranks(lane_group group) { return group.parts * group.width; }

// Where this lane's run of neighbouring items starts, or the run `ahead` of it.
int group_run_start(lane_group group, int n, int ahead) {
  return (long)n * (group_rank(group) + ahead) / group_ranks(group);
}

// Arrays in the arena's kind of memory. Those of single work-items are interleaved.
#ifndef ARENA
#define ARENA global
#endif
typedef struct {
  ARENA double* values;
  int stride;
} double_array;

typedef struct {
  ARENA int* values;
  int stride;
} int_array;

#define ITEM(array, i) (array).values[(long)(i) * (array).stride]
