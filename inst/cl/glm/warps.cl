// glm_multiply with NVIDIA's matrix instructions. An item is a work-group, whose four warps each take a quarter of a
// tile straight from the cache. A lane holds four neighbouring rows, so that it reads and writes them at once.
#if HAS_MATRIX_UNITS
__kernel __attribute__((reqd_work_group_size(GLM_WIDE_TEAM, 1, 1))) void glm_multiply_by_warps(
    long first, long end, __global const double* restrict a, long height, __global const double* restrict b, long down,
    long across, long width, long depth, long slice_depth, __global double* restrict products) {
  const int warp = get_local_id(0) / WARP;
  const int line = get_local_id(0) % WARP / 4;
  const int term = get_local_id(0) % 4;
  const long tiles_down = (height - 1) / GLM_WIDE_TILE + 1;
  const long tiles = tiles_down * ((width - 1) / GLM_WIDE_TILE + 1);
  const long slice = (first + get_group_id(0)) / tiles;
  const long tile = first + get_group_id(0) - slice * tiles;
  const long top = tile % tiles_down * GLM_WIDE_TILE + warp % 2 * 32;
  const long left = tile / tiles_down * GLM_WIDE_TILE + warp / 2 * 32;
  if (top >= height || left >= width) return;

  // Past an edge, a lane repeats the last rows or column, and stores nothing.
  const long start = slice * slice_depth;
  const int inner = (int)min(slice_depth, depth - start);
  a += (start + term) * height + min(top + 4 * line, height - 4);
  b += (start + term) * down;
  long column[4];
  GLM_UNROLL for (int y = 0; y < 4; ++y) column[y] = min(left + 8 * y + line, width - 1) * across;

  // Each turn multiplies what the one before it fetched.
  double4 sums[4][2] = {{0}};
  double4 next_a[2] = {0};
  double next_b[2][4] = {{0}};
  for (int k = 0; k < inner + 8; k += 8, a += 8 * height, b += 8 * down) {
    GLM_UNROLL for (int x = 0; x < 2; ++x) {
      GLM_UNROLL for (int y = 0; y < 4; ++y) {
        sums[y][0] = warp_multiply_add_two(next_a[x].x, next_a[x].y, next_b[x][y], sums[y][0]);
        sums[y][1] = warp_multiply_add_two(next_a[x].z, next_a[x].w, next_b[x][y], sums[y][1]);
      }
      const bool is_inside = k + 4 * x + term < inner;
      next_a[x] = is_inside ? *(__global const double4*)(a + 4 * x * height) : (double4)0;
      GLM_UNROLL for (int y = 0; y < 4; ++y) next_b[x][y] = is_inside ? b[4 * x * down + column[y]] : 0.0;
    }
  }

  if (top + 4 * line >= height) return;
  products += slice * width * height + top + 4 * line;
  GLM_UNROLL for (int y = 0; y < 4; ++y) {
    const long j = left + 8 * y + 2 * term;
    if (j < width) *(__global double4*)(products + j * height) = (double4)(sums[y][0].even, sums[y][1].even);
    if (j + 1 < width) *(__global double4*)(products + (j + 1) * height) = (double4)(sums[y][0].odd, sums[y][1].odd);
  }
}
#endif
