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

// The same with matrix instructions, for doubles. Each of four warps makes a quarter of the tile, as its transpose, so
// that a lane holds cells that are neighbours in a column. The next strips are fetched while these are multiplied.
#if HAS_MATRIX_UNITS
kernel __attribute__((reqd_work_group_size(4 * WARP, 1, 1))) void product_by_warps(global const double* restrict a,
                                                                                   global const double* restrict b,
                                                                                   global double* restrict c, int rows,
                                                                                   int inner, int columns) {
  // With this padding, the lanes that read at once meet in no bank.
  local double a_strip[PRODUCT_DEPTH][PRODUCT_TILE + 4];
  local double b_strip[PRODUCT_TILE][PRODUCT_DEPTH + 4];
  const int lane = get_local_id(0);
  const int tiles_down = (rows - 1) / PRODUCT_TILE + 1;
  const int top = (int)(get_group_id(0) % tiles_down) * PRODUCT_TILE;
  const int left = (int)(get_group_id(0) / tiles_down) * PRODUCT_TILE;
  const int down = lane / WARP % 2 * 32, across = lane / WARP / 2 * 32;
  const int line = lane % WARP / 4, term = lane % 4;
  const int a_row = lane % PRODUCT_TILE, a_depth = lane / PRODUCT_TILE;
  const int b_column = lane / PRODUCT_DEPTH, b_depth = lane % PRODUCT_DEPTH;

  double next_a[8], next_b[8];
  double4 sums[2][4] = {{0}};
  for (int start = -PRODUCT_DEPTH; start < inner; start += PRODUCT_DEPTH) {
    const int next = start + PRODUCT_DEPTH;
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      const int depth = next + a_depth + 2 * k, column = left + b_column + 8 * k;
      next_a[k] = top + a_row < rows && depth < inner ? a[top + a_row + (long)depth * rows] : 0;
      next_b[k] = column < columns && next + b_depth < inner ? b[next + b_depth + (long)column * inner] : 0;
    }
#pragma unroll
    for (int k = 0; k < PRODUCT_DEPTH; k += 4) {
      if (start < 0 || start + k >= inner) break;
      double from_a[4], from_b[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        from_a[i] = a_strip[k + term][down + 8 * i + line];
        from_b[i] = b_strip[across + 8 * i + line][k + term];
      }
#pragma unroll
      for (int cell = 0; cell < 8; ++cell) {
        const int i = cell % 4, j = cell / 4;
        sums[j][i] = warp_multiply_add_two(from_b[2 * j], from_b[2 * j + 1], from_a[i], sums[j][i]);
      }
    }
    if (next >= inner) break;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      a_strip[a_depth + 2 * k][a_row] = next_a[k];
      b_strip[b_column + 8 * k][b_depth] = next_b[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int cell = 0; cell < 16; ++cell) {
    const int row = top + down + 8 * (cell % 4) + 2 * term, column = left + across + 8 * (cell / 4) + line;
    global double* place = c + row + (long)column * rows;
    const double2 pair = cell / 4 % 2 == 0 ? sums[cell / 8][cell % 4].lo : sums[cell / 8][cell % 4].hi;
    if (row >= rows || column >= columns) continue;
    if (rows % 2 == 0) {
      *(global double2*)place = pair;
    } else {
      place[0] = pair.x;
      if (row + 1 < rows) place[1] = pair.y;
    }
  }
}
#endif

// For CPUs, which need at least 8 rows. A work-item makes one tile of c, in blocks that stay in vector registers. It
// copies a few rows of a at a time, since a walk along a row touches a new page at every step. Vectors at the edges
// move back to stay inside, and repeat some work.
#define PRODUCT_VECTORS (X86_VECTOR_BITS == 512 ? 4 : 1)
#define PRODUCT_STRIP (512 / PRODUCT_VECTORS)

__attribute__((noinline)) void product_of_tile(global const product_real* restrict a,
                                               global const product_real* restrict b, global product_real* restrict c,
                                               int rows, int inner, int width, int top) {
#define EACH_VECTOR _Pragma("unroll") for (int v = 0; v < PRODUCT_VECTORS; ++v)
#define EACH_IN_BLOCK _Pragma("unroll") for (int i = 0; i < 4; ++i) EACH_VECTOR
  product_reals strip[PRODUCT_STRIP][PRODUCT_VECTORS];
  product_reals sums[PRODUCT_TILE][PRODUCT_VECTORS];

  for (int wanted = top; wanted < min(top + PRODUCT_TILE, rows); wanted += 8 * PRODUCT_VECTORS) {
    for (int j = 0; j < PRODUCT_TILE; ++j) EACH_VECTOR sums[j][v] = 0;
    for (int start = 0; start < inner; start += PRODUCT_STRIP) {
      const int depth = min(PRODUCT_STRIP, inner - start);
#pragma unroll 1
      for (int k = 0; k < depth; ++k)
        EACH_VECTOR strip[k][v] = vload8(0, a + min(wanted + 8 * v, rows - 8) + (long)(start + k) * rows);
      for (int j = 0; j < width; j += 4) {
        product_reals block[4][PRODUCT_VECTORS];
        EACH_IN_BLOCK block[i][v] = sums[j + i][v];
#pragma unroll 1
        for (long k = 0; k < depth; ++k)
          EACH_IN_BLOCK block[i][v] = fma(strip[k][v], b[start + k + (long)min(j + i, width - 1) * inner], block[i][v]);
        EACH_IN_BLOCK sums[j + i][v] = block[i][v];
      }
    }
    for (int j = 0; j < width; ++j) {
#pragma unroll 1
      for (int row = wanted; row < min(wanted + 8 * PRODUCT_VECTORS, rows); ++row) {
        const int v = (row - wanted) / 8;
        c[row + (long)j * rows] = LANE(product_real, sums[j][v], row - min(wanted + 8 * v, rows - 8));
      }
    }
  }
}

kernel void product_by_vectors(global const product_real* restrict a, global const product_real* restrict b,
                               global product_real* restrict c, int rows, int inner, int columns) {
  const int tiles_down = (rows - 1) / PRODUCT_TILE + 1;
  const int top = (int)(get_global_id(0) % tiles_down) * PRODUCT_TILE;
  const int left = (int)(get_global_id(0) / tiles_down) * PRODUCT_TILE;
  product_of_tile(a, b + (long)left * inner, c + (long)left * rows, rows, inner, min(PRODUCT_TILE, columns - left),
                  top);
}
