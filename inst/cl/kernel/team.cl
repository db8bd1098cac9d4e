// The lanes that work on one task. A routine is written once, for a team of any width: a lone work-item is a team of
// one, and exchanges nothing. All lanes of a team must make these calls together.

typedef struct {
  int lane, width;
  local double* exchange;  // two values for each lane
} task_team;

#define SOLO ((task_team){0, 1, 0})

// A kernel with no teams must hold no barrier at all: even a dead one slows CPU drivers.
#if TEAM_WIDTH > 1
#define team_barrier(team) \
  if ((team).width > 1) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
#define team_barrier(team)
#endif

// The sum of x and the least y over the team.
double2 team_sum_and_min(task_team team, double x, double y) {
  if (team.width == 1) return (double2)(x, y);
  local double* sums = team.exchange;
  local double* minima = team.exchange + team.width;
  sums[team.lane] = x;
  minima[team.lane] = y;
  team_barrier(team);
  for (int reach = team.width / 2; reach > 0; reach /= 2) {
    if (team.lane < reach) {
      const double other = minima[team.lane + reach];
      sums[team.lane] = x += sums[team.lane + reach];
      minima[team.lane] = y = other < y ? other : y;
    }
    team_barrier(team);
  }
  const double2 result = (double2)(sums[0], minima[0]);
  team_barrier(team);
  return result;
}

// Over the team, the sums of the first two counts and the greatest of the last two, where one is not negative.
int4 team_tally(task_team team, int4 counts) {
  if (team.width == 1) return counts;
  volatile local int* cells = (volatile local int*)team.exchange;
  if (team.lane == 0) cells[0] = cells[1] = cells[2] = cells[3] = 0;
  team_barrier(team);
  atomic_add(&cells[0], counts.s0);
  atomic_add(&cells[1], counts.s1);
  atomic_max(&cells[2], counts.s2);
  atomic_max(&cells[3], counts.s3);
  team_barrier(team);
  counts = (int4)(cells[0], cells[1], cells[2], cells[3]);
  team_barrier(team);
  return counts;
}

// The x of lane `source`.
double team_broadcast(task_team team, double x, int source) {
  if (team.width == 1) return x;
  if (team.lane == source) team.exchange[0] = x;
  team_barrier(team);
  x = team.exchange[0];
  team_barrier(team);
  return x;
}

// The sum of `count` over the lanes before this one, and over all of them.
int team_offset(task_team team, int count, int* total) {
  *total = count;
  if (team.width == 1) return 0;
  int sum = count;
  for (int reach = 1; reach < team.width; reach *= 2) {
    team.exchange[team.lane] = sum;
    team_barrier(team);
    if (team.lane >= reach) sum += (int)team.exchange[team.lane - reach];
    team_barrier(team);
  }
  *total = (int)team_broadcast(team, sum, team.width - 1);
  return sum - count;
}

// Whether a lane left a shared loop at a fault, before its `turn` reached `count`. The earliest such lane reports it.
bool team_is_stuck(task_team team, long turn, int count, bool* reports) {
  const double earliest = team_sum_and_min(team, 0, turn).y;
  if (earliest >= count) return false;
  *reports = turn == earliest;
  return true;
}

// Where this lane's run of neighbouring items starts, or the run `ahead` of it.
int team_run_start(task_team team, int n, int ahead) { return (long)n * (team.lane + ahead) / team.width; }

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
