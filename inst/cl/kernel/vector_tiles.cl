// The operations of tiles.cl for a CPU, in vector registers and with no local memory. A product follows Goto and van de
// Geijn (2008), "Anatomy of high-performance matrix multiplication": a *panel* of a few rows of `a` is copied to where
// it stays in the nearest cache, and meets a few columns of `b` at a time.

// The sums of one block take 12 registers of 512 bits, or 12 of 256.
#define PANEL_VECTORS (X86_VECTOR_BITS == 512 ? 2 : 1)
#define PANEL_ROWS (8 * PANEL_VECTORS)
#define PANEL_DEPTH 128
#define PANEL_BLOCK 6
#define PANEL_COLUMNS 96

#if GROUP_SIZE == 1
// Past the edge it repeats the last row.
void panel_pack(double8* panel, matrix_view a, int height, int depth) {
  if (a.down == 1 && height == PANEL_ROWS) {
#pragma unroll 1
    for (int k = 0; k < depth; ++k) {
#pragma unroll
      for (int v = 0; v < PANEL_VECTORS; ++v) panel[k * PANEL_VECTORS + v] = vload8(v, &CELL(a, 0, k));
    }
    return;
  }
#pragma unroll 1
  for (int v = 0; v < PANEL_VECTORS; ++v) {
    const int8 rows = min(8 * v + LANE_NUMBERS, height - 1) * a.down;
#pragma unroll 1
    for (int k = 0; k < depth; ++k) panel[k * PANEL_VECTORS + v] = GATHER(double8, (&CELL(a, 0, k)), rows);
  }
}

// Of c, it changes only the cells (i, j) with i - j <= diagonal.
void panel_multiply(matrix_view c, const double8* panel, matrix_view b, int height, int depth, int width, bool adds,
                    double sign, int diagonal) {
#define EACH_SUM(statement)                                                                                         \
  _Pragma("unroll") for (int j = 0; j < PANEL_BLOCK; ++j) _Pragma("unroll") for (int v = 0; v < PANEL_VECTORS; ++v) \
      statement
  double8 sums[PANEL_BLOCK][PANEL_VECTORS];
  EACH_SUM(sums[j][v] = 0);
#pragma unroll 1
  for (long k = 0; k < depth; ++k) {
    EACH_SUM(sums[j][v] = fma(panel[k * PANEL_VECTORS + v], (double8)((&CELL(b, 0, min(j, width - 1)))[k * b.down]),
                              sums[j][v]));
  }
  if (c.down == 1 && height == PANEL_ROWS && width == PANEL_BLOCK && diagonal >= PANEL_ROWS - 1) {
    EACH_SUM(vstore8((adds ? vload8(v, &CELL(c, 0, j)) : (double8)0) + sign * sums[j][v], v, &CELL(c, 0, j)));
    return;
  }
  double cells[PANEL_BLOCK][PANEL_ROWS];
  EACH_SUM(vstore8(sign * sums[j][v], v, cells[j]));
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
  double8 panel[PANEL_DEPTH * PANEL_VECTORS];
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
  const int turns = ((uint)columns + 7) / 8;
  for (int turn = group_run_start(group, turns, 0); turn < group_run_start(group, turns, 1); ++turn) {
    const int8 places = min(8 * turn + LANE_NUMBERS, columns - 1) * x.across;
    double8 rows[MATRIX_BLOCK];
#pragma unroll 1
    for (int i = 0; i < n; ++i) rows[i] = GATHER(double8, (&CELL(x, i, 0)), places);
#pragma unroll 1
    for (int k = 0; k < n; ++k) {
      const double8 solved = is_unit ? rows[k] : rows[k] / CELL(triangle, k, k);
#pragma unroll 1
      for (int i = k + 1; i < n; ++i) rows[i] = fma((double8)(-CELL(triangle, i, k)), solved, rows[i]);
#pragma unroll
      for (int part = 0; part < 8; ++part) (&CELL(x, k, 0))[LANE(int, places, part)] = LANE(double, solved, part);
    }
  }
}
#endif
