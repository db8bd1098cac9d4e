// How a generated kernel reports to the host. src/exec/status.hpp mirrors the record.

#define FAULT_OUT_OF_ITERATIONS (-1)
#define FAULT_OUT_OF_ROOM (-2)
#define NO_FAULT (-3)

// PoCL's fabs() masks the bits of an integer, and LLVM 15 can crash when it vectorises that. This is no macro because
// in a draft's own code LLVM 19 makes the builtin a call to C's library, which PoCL cannot link.
__attribute__((always_inline)) double scalar_fabs(double x) {
#ifdef POCL_DEVICE_ADDRESS_BITS
  return __builtin_fabs(x);
#else
  return fabs(x);
#endif
}

// Intel's CPU runtime runs a group's work-items in vectors. Where both arms of a uniform branch read a private array,
// as in `n < 3 ? a[n] : b[n - 3]`, it gives every work-item the first one's value.
#ifdef cl_intel_vec_len_hint
#define UNVECTORIZED __attribute__((intel_vec_len_hint(1)))
#else
#define UNVECTORIZED
#endif

// The functions that hold a task's code; see src/exec/drafts.hpp.
#ifdef IS_DRAFT
#define TASK_CODE __attribute__((noinline, optnone))
#else
#define TASK_CODE __attribute__((noinline))
#endif

// `site` is a check's number or one of the faults above. Out of room, the details are the slot and the length.
typedef struct {
  int site;
  int is_error;  // then a Try can catch it
  double details[4];
} task_fault;

// The fault of the one lane that `reports` it.
task_fault share_fault(lane_group group, task_fault fault, bool reports) {
  group_barrier(group);
  if (reports) {
    group.exchange[0] = fault.site;
    group.exchange[1] = fault.is_error;
    for (int i = 0; i < 4; ++i) group.exchange[2 + i] = fault.details[i];
  }
  group_barrier(group);
  fault.site = group.exchange[0];
  fault.is_error = group.exchange[1];
  for (int i = 0; i < 4; ++i) fault.details[i] = group.exchange[2 + i];
  group_barrier(group);
  return fault;
}

typedef struct {
  double details[4];
  int site;
  int first_failed;      // the lowest task that failed a check
  int first_unfinished;  // the lowest task that needs more room or more iterations
  int first_paused;      // the lowest task that waits for the next launch
  int out_of_iterations;
  uint tasks_taken;
  uint log_length;
  int lengths_needed[1];  // one for each slot
} task_status;

// Room for so many words at the end of the launch's log, or null. The host then launches again with a longer one.
global long* log_entry(global task_status* status, global long* words, uint capacity, uint count) {
  const uint start = atomic_add(&status->log_length, count);
  return start + count <= capacity ? words + start : 0;
}

void report_fault(global task_status* status, int task, int task_count, task_fault fault) {
  atomic_min(fault.site >= 0 ? &status->first_failed : &status->first_unfinished, task);
  if (fault.site == FAULT_OUT_OF_ITERATIONS) atomic_or(&status->out_of_iterations, 1);
  if (fault.site == FAULT_OUT_OF_ROOM) {
    global int* needed = status->lengths_needed;
    atomic_max(needed + (int)fault.details[0], (int)fault.details[1]);
  }
  // Tasks would race for the details, so the host asks for them by running the lowest failing task alone.
  if (task_count == 1) {
    status->site = fault.site;
    for (int i = 0; i < 4; ++i) status->details[i] = fault.details[i];
  }
}

// Between launches, a work-item of a resumable kernel keeps its variables here. Word 0 is the loop that it paused at.
#define SAVED(word) saved[(word)*WORK_ITEMS + WORK_ITEM]
#define ALL_TASKS_DONE (-1)

#define REFILL_STEPS 16000

long take_task(global task_status* status) { return atomic_inc(&status->tasks_taken); }

// The first task of this work-item's run of neighbours, or of the run `ahead` of it.
#define run_start(task_count, ahead) ((long)(task_count) * (long)(WORK_ITEM + (ahead)) / (long)WORK_ITEMS)

// The head of a loop over the runs `from` `to` that this work-item takes, in order, of those that are left. Cores then
// finish together, and each keeps to the arena that is in its cache, as the work-items that start late find none.
#define FOR_EACH_RUN(count, from, to)                                 \
  for (long runs = min((long)(count), 4 * WORK_ITEMS), run, from, to; \
       runs > 0 && (run = take_task(status)) < runs && (from = (count)*run / runs, to = (count) * (run + 1) / runs);)

// x / n, for scalars or vectors; see src/passes/divisions.cpp. A residual of 0 or NaN leaves the product as it is.
#define DIV_RESIDUAL(x, n, reciprocal) fma((x) * (reciprocal), n, -(x))
#define DIV_BY_COUNT(x, n, reciprocal)                                          \
  (DIV_RESIDUAL(x, n, reciprocal) < 0.0 || DIV_RESIDUAL(x, n, reciprocal) > 0.0 \
       ? fma(-DIV_RESIDUAL(x, n, reciprocal), reciprocal, (x) * (reciprocal))   \
       : (x) * (reciprocal))

// How many terms of some sums are added plainly before the rounding is compensated; see src/ir/sums.hpp.
#define plain_run(count) clamp((count) >> 8, 1, 16)
