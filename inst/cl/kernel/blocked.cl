// Products and factorisations for work-groups. They go a block of columns at a time, and then update the rest of the
// matrix (Golub and Van Loan, "Matrix Computations", chapters 3 and 4). Within a step, no two parts touch the same
// cell. src/ir/routines.hpp says what each gives.

// A step of a product makes about this many multiplications, so that a launch of it is short.
#define MATRIX_STEP_WORK (GROUP_SIZE == 1 ? 1L << 29 : 1L << 32)

bool matrix_multiply(lane_group group, int step, int cells, double_array a, double_array b, int rows, int inner,
                     int columns, int slabs, double_array product) {
  if (cells == 0) return false;
  const int depth = ((uint)inner + slabs - 1) / slabs;
  const int reach = clamp(MATRIX_STEP_WORK / cells / 64, 1L, 1L << 20) * 64;
  const int start = step * reach;
  tile_update(group, matrix_of(product, rows), matrix_from(matrix_of(a, rows), 0, start),
              matrix_from(matrix_of(b, inner), start, 0), rows, min(depth - start, reach), columns,
              step == 0 ? TILE_ASSIGN : TILE_ADD, (tile_slabs){slabs, depth, inner - start});
  return depth - start > reach;
}

void cholesky_of_block(lane_group group, matrix_view a, int n) {
#if GROUP_SIZE == 1
  for (int k = 0; k < n; ++k) {
    const double root = CELL(a, k, k) = sqrt(CELL(a, k, k));
#pragma unroll 1
    for (int j = k + 1; j < n; ++j) {
      const double cell = CELL(a, k, j) /= root;
#pragma unroll 1
      for (int i = k + 1; i <= j; ++i) CELL(a, i, j) -= CELL(a, k, i) * cell;
    }
  }
#else
  local double* block = group.exchange;
#define BLOCK_CELL(i, j) block[(j) * (MATRIX_BLOCK + 1) + (i)]
  tile_load_strip(group.lane, block, MATRIX_BLOCK, a, n, n, 1);
  for (int k = 0; k < n; ++k) {
    group_barrier(group);
    for (int j = k + group.lane; j < n; j += group.width) {
      const double root = sqrt(BLOCK_CELL(k, k));
      CELL(a, k, j) = j == k ? root : (BLOCK_CELL(k, j) /= root);
    }
    group_barrier(group);
    for (int cell = group.lane; cell < n * MATRIX_BLOCK; cell += group.width) {
      const int i = cell % MATRIX_BLOCK;
      const int j = cell / MATRIX_BLOCK;
      if (k < i && i <= j) BLOCK_CELL(i, j) -= BLOCK_CELL(k, i) * BLOCK_CELL(k, j);
    }
  }
#endif
}

bool matrix_cholesky(lane_group group, int step, int cells, int n, double_array u) {
  const int start = step / 3 * MATRIX_BLOCK;
  const int size = min(n - start, MATRIX_BLOCK);
  const int rest = n - start - size;
  const matrix_view corner = matrix_from(matrix_of(u, n), start, start);
  const matrix_view panel = matrix_from(corner, 0, size);
  if (step % 3 == 0) {
    if (group.part == 0) cholesky_of_block(group, corner, size);
  } else if (step % 3 == 1) {
    tile_substitute(group, matrix_transposed(corner), size, panel, rest, false);
  } else {
    for (uint i = group_rank(group); i < n - start; i += group_ranks(group)) {
      for (int j = 0; j < min((int)i, size); ++j) CELL(corner, i, j) = 0;
    }
    // Parts need the many tiles of the whole rest. A CPU, or the warps of one group, do better to bring only the next
    // rows up to date, from all those above them, and so write each cell once.
    const bool looks_up = (HAS_MATRIX_UNITS || GROUP_SIZE == 1) && group.parts == 1;
    const matrix_view above = looks_up ? matrix_from(panel, -start, 0) : panel;
    tile_update(group, matrix_from(corner, size, size), matrix_transposed(above), above,
                looks_up ? min(rest, MATRIX_BLOCK) : rest, looks_up ? start + size : size, rest, TILE_SUBTRACT_UPPER,
                ONE_SLAB);
  }
  return step % 3 < 2 || rest > 0;
}

void matrix_swap_rows(matrix_view a, int i, int k, int column) {
  const double held = CELL(a, i, column);
  CELL(a, i, column) = CELL(a, k, column);
  CELL(a, k, column) = held;
}

// The row, from k on, of the first of the largest cells in column k.
int lu_pivot(lane_group group, matrix_view a, int n, int k) {
  double largest = -1;
  int row = k;
  for (int i = k + group.lane; i < n; i += group.width) {
    const double size = i == k && isnan(CELL(a, k, k)) ? INFINITY : fabs(CELL(a, i, k));
    if (size > largest) largest = size, row = i;
  }
  const bool has_it = -largest == group_sum_and_min(group, 0, -largest).y;
  return (int)group_sum_and_min(group, 0, has_it ? row : n).y;
}

void lu_of_panel(lane_group group, matrix_view a, int n, int start, int end, int_array rows, int_array swaps) {
  for (int i = group.lane; start == 0 && i < n; i += group.width) ITEM(rows, i) = i;
  for (int k = start; k < end; ++k) {
    group_barrier(group);
    const int pivot = lu_pivot(group, a, n, k);
    group_barrier(group);
    for (int j = start + group.lane; j < end; j += group.width) matrix_swap_rows(a, pivot, k, j);
    if (group.lane == group.width - 1) {
      const int held = ITEM(rows, k);
      ITEM(rows, k) = ITEM(rows, pivot);
      ITEM(rows, pivot) = held;
      ITEM(swaps, k) = pivot;
    }
    group_barrier(group);
    const double divisor = CELL(a, k, k) == 0 ? 1 : CELL(a, k, k);
    for (int i = k + 1 + group.lane; i < n; i += group.width) {
      // All the reads come first, so that they wait for memory together.
      double row[MATRIX_BLOCK];
      const double factor = CELL(a, i, k) / divisor;
#pragma unroll
      for (int j = 1; j < MATRIX_BLOCK; ++j) row[j] = k + j < end ? CELL(a, i, k + j) - factor * CELL(a, k, k + j) : 0;
      CELL(a, i, k) = factor;
#pragma unroll
      for (int j = 1; j < MATRIX_BLOCK; ++j) {
        if (k + j < end) CELL(a, i, k + j) = row[j];
      }
    }
  }
}

bool matrix_lu(lane_group group, int step, int cells, int n, double_array lu, int_array rows, int_array swaps) {
  const int start = step / 4 * MATRIX_BLOCK;
  const int end = min(start + MATRIX_BLOCK, n);
  const matrix_view a = matrix_of(lu, n);
  if (step % 4 == 0) {
    if (group.part == 0) lu_of_panel(group, a, n, start, end, rows, swaps);
  } else if (step % 4 == 1) {
    for (int j = group_rank(group); j < n; j += group_ranks(group)) {
      for (int k = start; k < end && (j < start || j >= end); ++k) matrix_swap_rows(a, ITEM(swaps, k), k, j);
    }
    return end < n;
  } else if (step % 4 == 2) {
    tile_substitute(group, matrix_from(a, start, start), end - start, matrix_from(a, start, end), n - end, true);
  } else {
    tile_update(group, matrix_from(a, end, end), matrix_from(a, end, start), matrix_from(a, start, end), n - end,
                end - start, n - end, TILE_SUBTRACT, ONE_SLAB);
  }
  return true;
}

bool matrix_solve(lane_group group, int step, int cells, double_array t, int n, int columns, int is_transposed,
                  int is_upper, int is_unit, double_array solution) {
  if (cells == 0) return false;
  matrix_view triangle = is_transposed ? matrix_transposed(matrix_of(t, n)) : matrix_of(t, n);
  matrix_view x = matrix_of(solution, n);
  // With its rows and columns reversed, an upper triangle is a lower one.
  if (is_upper) {
    triangle = (matrix_view){&CELL(triangle, n - 1, n - 1), -triangle.down, -triangle.across};
    x = (matrix_view){&CELL(x, n - 1, 0), -1, n};
  }
  const int start = step / 2 * MATRIX_BLOCK;
  const int end = min(start + MATRIX_BLOCK, n);
  if (step % 2 == 0) {
    tile_substitute(group, matrix_from(triangle, start, start), end - start, matrix_from(x, start, 0), columns,
                    is_unit);
  } else {
    tile_update(group, matrix_from(x, end, 0), matrix_from(triangle, end, start), matrix_from(x, start, 0), n - end,
                end - start, columns, TILE_SUBTRACT, ONE_SLAB);
  }
  return end < n;
}
