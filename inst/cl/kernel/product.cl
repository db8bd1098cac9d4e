// c = a b for large column-major matrices: a is rows by inner, and b is inner by columns.

#ifdef PRODUCT_IN_FLOAT
typedef float product_real;
typedef float8 product_reals;
#else
typedef double product_real;
typedef double8 product_reals;
#endif

#define PRODUCT_TILE 64
#define PRODUCT_DEPTH 16
#define PRODUCT_SIDE 8
#define PRODUCT_SHARE (PRODUCT_TILE / PRODUCT_SIDE)

// For GPUs. A work-group makes one tile of c from strips of a and b in local memory; each lane holds 8 by 8 of it.
kernel __attribute__((reqd_work_group_size(PRODUCT_TILE, 1, 1))) void product_by_tiles(
    global const product_real* restrict a, global const product_real* restrict b, global product_real* restrict c,
    int rows, int inner, int columns) {
  local product_real a_strip[PRODUCT_DEPTH][PRODUCT_TILE];
  local product_real b_strip[PRODUCT_DEPTH][PRODUCT_TILE + 1];
  const int lane = get_local_id(0);
  const int tiles_down = (rows - 1) / PRODUCT_TILE + 1;
  const int top = (int)(get_group_id(0) % tiles_down) * PRODUCT_TILE;
  const int left = (int)(get_group_id(0) / tiles_down) * PRODUCT_TILE;
  const int down = lane % PRODUCT_SIDE;
  const int across = lane / PRODUCT_SIDE;

  product_real sums[PRODUCT_SHARE][PRODUCT_SHARE] = {{0}};
  for (int start = 0; start < inner; start += PRODUCT_DEPTH) {
#pragma unroll
    for (int k = 0; k < PRODUCT_DEPTH; ++k) {
      const int column = k * (PRODUCT_TILE / PRODUCT_DEPTH) + lane / PRODUCT_DEPTH;
      const int depth = lane % PRODUCT_DEPTH;
      a_strip[k][lane] = top + lane < rows && start + k < inner ? a[top + lane + (long)(start + k) * rows] : 0;
      b_strip[depth][column] =
          left + column < columns && start + depth < inner ? b[start + depth + (long)(left + column) * inner] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < PRODUCT_DEPTH; ++k) {
#pragma unroll
      for (int j = 0; j < PRODUCT_SHARE; ++j) {
#pragma unroll
        for (int i = 0; i < PRODUCT_SHARE; ++i) {
          sums[j][i] = fma(a_strip[k][down + i * PRODUCT_SIDE], b_strip[k][across + j * PRODUCT_SIDE], sums[j][i]);
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int j = 0; j < PRODUCT_SHARE; ++j) {
#pragma unroll
    for (int i = 0; i < PRODUCT_SHARE; ++i) {
      const int row = top + down + i * PRODUCT_SIDE;
      const int column = left + across + j * PRODUCT_SIDE;
      if (row < rows && column < columns) c[row + (long)column * rows] = sums[j][i];
    }
  }
}

// For CPUs, which need at least 8 rows. A work-item makes one tile of c, in blocks of 8 by 4 that stay in vector
// registers. It copies 8 rows of a at a time, since a walk along a row touches a new page at every step. Blocks at the
// edges move back to stay inside, and repeat some work.
kernel void product_by_vectors(global const product_real* restrict a, global const product_real* restrict b,
                               global product_real* restrict c, int rows, int inner, int columns) {
  const int tiles_down = (rows - 1) / PRODUCT_TILE + 1;
  const int top = (int)(get_global_id(0) % tiles_down) * PRODUCT_TILE;
  const int left = (int)(get_global_id(0) / tiles_down) * PRODUCT_TILE;
  const int width = min(PRODUCT_TILE, columns - left);
  product_reals strip[256];
  product_reals sums[PRODUCT_TILE];

  for (int wanted = top; wanted < min(top + PRODUCT_TILE, rows); wanted += 8) {
    const int row = min(wanted, rows - 8);
    for (int j = 0; j < PRODUCT_TILE; ++j) sums[j] = 0;
    for (int start = 0; start < inner; start += 256) {
      const int depth = min(256, inner - start);
      for (int k = 0; k < depth; ++k) strip[k] = vload8(0, a + row + (long)(start + k) * rows);
      for (int j = 0; j < width; j += 4) {
        product_reals block[4] = {sums[j], sums[j + 1], sums[j + 2], sums[j + 3]};
        for (int k = 0; k < depth; ++k) {
#pragma unroll
          for (int i = 0; i < 4; ++i) {
            block[i] = fma(strip[k], b[start + k + (long)(left + min(j + i, width - 1)) * inner], block[i]);
          }
        }
        for (int i = 0; i < 4; ++i) sums[j + i] = block[i];
      }
    }
    for (int j = 0; j < width; ++j) {
      for (int i = wanted - row; i < 8; ++i) c[row + i + (long)(left + j) * rows] = ((product_real*)&sums[j])[i];
    }
  }
}
