// The sampler's kernels. A face is made from its index whenever it is needed, and only its weight is stored.
// Every kernel does the items from `first` up to `end`.

__kernel void glm_weigh_faces(long first, long end, __global const double* rows, int blocks,
                              __global const glm_axis* axes, int rank, __global const glm_piece* pieces,
                              double loss_at_mode, double negligible, __global double* tree) {
  __local double shares[GLM_TEAM];
  const long index = first + get_global_id(0) / GLM_TEAM;
  if (index >= end) return;
  const glm_grid grid = {rows, blocks, axes, rank, pieces, loss_at_mode, negligible, shares};
  glm_face face;
  glm_make_face(grid, (uint)index, &face);
  if (GLM_MEMBER == 0) tree[index] = face.log_weight;
}

// One level of the scan, whose `size` log weights start at tree[level]. Each item turns a run of them into running
// sums, on a scale of their own, and gives the next level the logarithm of their total.
__kernel void glm_scan_level(long first, long end, __global double* tree, long level, long size) {
  const long run = first + get_global_id(0);
  if (run >= end) return;
  const long from = level + (run << GLM_FAN_BITS);
  const long to = min(from + (1 << GLM_FAN_BITS), level + size);
  double largest = -DBL_MAX;
  for (long i = from; i < to; ++i) largest = fmax(largest, tree[i]);
  double sum = 0;
  for (long i = from; i < to; ++i) tree[i] = sum += exp(tree[i] - largest);
  tree[level + size + run] = largest + log(sum);
}

// Goes down from the root, the last entry of the tree, with one bisection for each level.
uint glm_choose_face(__global const double* tree, long root, int levels, long faces, rng_state* rng) {
  long level = root;
  long chosen = 0;
  while (--levels >= 0) {
    const long size = ((faces - 1) >> (GLM_FAN_BITS * levels)) + 1;
    level -= size;
    chosen <<= GLM_FAN_BITS;
    long last = min(chosen + (1 << GLM_FAN_BITS), size) - 1;
    const double goal = unif_rand(rng) * tree[level + last];
    while (chosen < last) {
      const long middle = (chosen + last) / 2;
      if (tree[level + middle] < goal) {
        chosen = middle + 1;
      } else {
        last = middle;
      }
    }
  }
  return (uint)chosen;
}

// Each item draws the candidate with its number, and appends a record if it is accepted. A candidate at which the
// envelope is below the target, or not a number, is always accepted, so the host sees it. `rounding` is the relative
// error to allow for in that test.
__kernel void glm_try_candidates(long first, long end, __global const double* rows, int blocks,
                                 __global const glm_axis* axes, int rank, __global const glm_piece* pieces,
                                 double loss_at_mode, double negligible, __global const double* tree, long root,
                                 int levels, long faces, long seed, double rounding, __global int* accepted,
                                 __global double* records) {
  __local double shares[GLM_TEAM];
  const long number = first + get_global_id(0) / GLM_TEAM;
  if (number >= end) return;
  const glm_grid grid = {rows, blocks, axes, rank, pieces, loss_at_mode, negligible, shares};
  rng_state rng = rng_at(seed, (int)(number >> 32), 0, (int)number);
  glm_face face;
  glm_make_face(grid, glm_choose_face(tree, root, levels, faces, &rng), &face);

  double x[GLM_ROOM];
  double plane = face.plane.height;
  double magnitude = fabs(plane);
  double slack = 0;
  for (int j = 0; j < rank; ++j) {
    x[j] = glm_slab_draw(glm_face_slab(grid, &face, j, face.plane.slope[j]), unif_rand(&rng), &slack);
    const double rise = (face.plane.slope[j] - axes[j].pull) * x[j];
    plane += rise;
    magnitude += fabs(rise);
  }
  for (int j = rank; j < GLM_WIDTH; ++j) x[j] = 0;
  const double loss = glm_team_sum(grid, glm_likelihood(rows, blocks, x, x, 0));
  const double log_ratio = plane - (loss - loss_at_mode);
  const double margin = (log_ratio - slack) - log(unif_rand(&rng));
  if (GLM_MEMBER != 0 || (margin < 0 && log_ratio <= 0)) return;

  __global double* record = records + (long)atomic_inc(accepted) * (GLM_POSITION + rank);
  record[GLM_NUMBER] = (double)number;
  record[GLM_BREACH] = log_ratio - rounding * magnitude;
  record[GLM_MARGIN] = margin;
  record[GLM_LOSS_TOTAL] = loss;
  for (int j = 0; j < rank; ++j) record[GLM_POSITION + j] = x[j];
}

// For the directions in which the posterior is exactly normal. Each `stream` above 0 is independent of the rest.
__kernel void glm_draw_normals(long first, long end, long seed, int stream, __global double* normals) {
  const long index = first + get_global_id(0);
  if (index >= end) return;
  rng_state rng = rng_at(seed, (int)(index >> 32), stream, (int)index);
  normals[index] = norm_rand(&rng);
}
