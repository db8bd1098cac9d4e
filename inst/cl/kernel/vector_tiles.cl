// The operations of tiles.cl for a CPU, in vector registers and with no local memory. A product follows Goto and van de
// Geijn (2008), "Anatomy of high-performance matrix multiplication": a *panel* of a few rows of `a` is copied to where
// it stays in the nearest cache, and meets a few columns of `b` at a time.

// The sums of one block take 12 registers of 512 bits, or 12 of 256.
#define PANEL_ROWS (X86_VECTOR_BITS == 512 || VECTOR_WIDTH == 16 ? 16 : 8)
#define PANEL_VECTORS (PANEL_ROWS / VECTOR_WIDTH)
#define PANEL_DEPTH 128
#define PANEL_BLOCK 6
#define PANEL_COLUMNS 96

#if GROUP_SIZE == 1
// Past the edge it repeats the last row.
void panel_pack(doubleN* panel, matrix_view a, int height, int depth) {
  if (a.down == 1 && height == PANEL_ROWS) {
#pragma unroll 1
    for (int k = 0; k < depth; ++k) {
#pragma unroll
      for (int v = 0; v < PANEL_VECTORS; ++v) panel[k * PANEL_VECTORS + v] = vloadN(v, &CELL(a, 0, k));
    }
    return;
  }
#pragma unroll 1
  for (int v = 0; v < PANEL_VECTORS; ++v) {
    const intN rows = min(VECTOR_WIDTH * v + LANE_NUMBERS, height - 1) * a.down;
#pragma unroll 1
    for (int k = 0; k < depth; ++k) panel[k * PANEL_VECTORS + v] = GATHER(doubleN, (&CELL(a, 0, k)), rows);
  }
}

// Of c, it changes only the cells (i, j) with i - j <= diagonal.
void panel_multiply(matrix_view c, const doubleN* panel, matrix_view b, int height, int depth, int width, bool adds,
                    double sign, int diagonal) {
#define EACH_SUM(statement)                                                                                         \
  _Pragma("unroll") for (int j = 0; j < PANEL_BLOCK; ++j) _Pragma("unroll") for (int v = 0; v < PANEL_VECTORS; ++v) \
      statement
  doubleN sums[PANEL_BLOCK][PANEL_VECTORS];
  EACH_SUM(sums[j][v] = 0);
#pragma unroll 1
  for (long k = 0; k < depth; ++k) {
    EACH_SUM(sums[j][v] = fma(panel[k * PANEL_VECTORS + v], (doubleN)((&CELL(b, 0, min(j, width - 1)))[k * b.down]),
                              sums[j][v]));
  }
  if (c.down == 1 && height == PANEL_ROWS && width == PANEL_BLOCK && diagonal >= PANEL_ROWS - 1) {
    EACH_SUM(vstoreN((adds ? vloadN(v, &CELL(c, 0, j)) : (doubleN)0) + sign * sums[j][v], v, &CELL(c, 0, j)));
    return;
  }
  double cells[PANEL_BLOCK][PANEL_ROWS];
  EACH_SUM(vstoreN(sign * sums[j][v], v, cells[j]));
#pragma unroll 1
  for (int j = 0; j < width; ++j) {
#pragma unroll 1
    for (int i = 0; i < height && i - j <= diagonal; ++i) CELL(c, i, j) = (adds ? CELL(c, i, j) : 0) + cells[j][i];
  }
}

void tile_update_in_vectors(lane_group group, matrix_view all_c, matrix_view all_a, matrix_view all_b, int rows,
                            int most_inner, int columns, int way, double sign, tile_slabs slabs) {
  if (all_c.down < 0) {  // the order of the rows makes no difference to a product
    all_c = (matrix_view){&CELL(all_c, rows - 1, 0), -all_c.down, all_c.across};
    all_a = (matrix_view){&CELL(all_a, rows - 1, 0), -all_a.down, all_a.across};
  }
  const int tiles_down = ((uint)rows + PANEL_ROWS - 1) / PANEL_ROWS;
  const int tiles = tiles_down * (((uint)columns + PANEL_COLUMNS - 1) / PANEL_COLUMNS);
  const int turns = tiles * slabs.count;
  doubleN panel[PANEL_DEPTH * PANEL_VECTORS];
  for (int turn = group_run_start(group, turns, 0); turn < group_run_start(group, turns, 1); ++turn) {
    TILE_TAKE(turn, PANEL_ROWS, PANEL_COLUMNS);
    const int height = min(rows - top, PANEL_ROWS), right = min(columns, left + PANEL_COLUMNS);
    const bool is_upper = way == TILE_SUBTRACT_UPPER;
    for (int start = 0; start == 0 || start < inner; start += PANEL_DEPTH) {
      const int depth = min(inner - start, PANEL_DEPTH);
      panel_pack(panel, matrix_from(a, top, start), height, depth);
      for (int j = is_upper ? max(left, top) : left; j < right; j += PANEL_BLOCK) {
        panel_multiply(matrix_from(c, top, j), panel, matrix_from(b, start, j), height, depth,
                       min(right - j, PANEL_BLOCK), way != TILE_ASSIGN || start > 0, sign,
                       is_upper ? j - top : PANEL_ROWS);
      }
    }
  }
}

// A lane takes a column. Past the edge it repeats the last.
void tile_substitute_in_vectors(lane_group group, matrix_view triangle, int n, matrix_view x, int columns,
                                bool is_unit) {
  const int turns = ((uint)columns + VECTOR_WIDTH - 1) / VECTOR_WIDTH;
  for (int turn = group_run_start(group, turns, 0); turn < group_run_start(group, turns, 1); ++turn) {
    const intN places = min(VECTOR_WIDTH * turn + LANE_NUMBERS, columns - 1) * x.across;
    doubleN rows[MATRIX_BLOCK];
#pragma unroll 1
    for (int i = 0; i < n; ++i) rows[i] = GATHER(doubleN, (&CELL(x, i, 0)), places);
#pragma unroll 1
    for (int k = 0; k < n; ++k) {
      const doubleN solved = is_unit ? rows[k] : rows[k] / CELL(triangle, k, k);
#pragma unroll 1
      for (int i = k + 1; i < n; ++i) rows[i] = fma((doubleN)(-CELL(triangle, i, k)), solved, rows[i]);
#pragma unroll
      for (int part = 0; part < VECTOR_WIDTH; ++part)
        (&CELL(x, k, 0))[LANE(int, places, part)] = LANE(double, solved, part);
    }
  }
}
#endif
