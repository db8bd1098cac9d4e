// What the blocked matrix routines are made of. A group holds a *tile* of the result in registers, 4 by 4 cells in each
// lane, and takes *strips* of the operands through local memory. The parts of a routine take tiles in rotation.

// src/codegen/schedule.cpp makes room for a strip of each operand, or for a block and the columns solved at once.
#define MATRIX_BLOCK 16
#define TILE_SOLVED (LANES_PER_TASK < 64 ? LANES_PER_TASK : 64)
#define TILE_SHARE 4
#define TILE_LANES_DOWN (LANES_PER_TASK >= 512 ? 32 : LANES_PER_TASK >= 128 ? 16 : LANES_PER_TASK >= 8 ? 8 : 1)
#define TILE_LANES_ACROSS (LANES_PER_TASK / TILE_LANES_DOWN)
#define TILE_ROWS (TILE_SHARE * TILE_LANES_DOWN)
#define TILE_COLUMNS (TILE_SHARE * TILE_LANES_ACROSS)

// The steps between rows and between columns may be swapped or negative, to transpose or reverse a matrix.
typedef struct {
  ARENA double* first;
  int down, across;
} matrix_view;

#define CELL(view, i, j) (view).first[(int)(i) * (view).down + (int)(j) * (view).across]

matrix_view matrix_of(double_array cells, int rows) { return (matrix_view){cells.values, 1, rows}; }
matrix_view matrix_from(matrix_view a, int i, int j) { return (matrix_view){&CELL(a, i, j), a.down, a.across}; }
matrix_view matrix_transposed(matrix_view a) { return (matrix_view){a.first, a.across, a.down}; }

// Neighbouring lanes read neighbouring cells. Those outside the matrix are zero.
void tile_load_strip(int lane, local double* strip, int height, matrix_view a, int rows, int depth, double sign) {
  const bool by_columns = abs(a.down) == 1;
#pragma unroll 4
  for (int cell = lane; cell < height * MATRIX_BLOCK; cell += LANES_PER_TASK) {
    const int i = by_columns ? cell % height : cell / MATRIX_BLOCK;
    const int k = by_columns ? cell / height : cell % MATRIX_BLOCK;
    strip[k * (height + 1) + i] = i < rows && k < depth ? sign * CELL(a, i, k) : 0;
  }
}

// Several products at once. Each has a c of its own, after the last, and its sums start `depth` further on; none goes
// past `end`.
typedef struct {
  int count, depth, end;
} tile_slabs;

#define ONE_SLAB ((tile_slabs){1, 0, INT_MAX})

// Which tile and slab this is, with views of that slab.
#define TILE_TAKE(turn, height, width)                               \
  const int slab = (turn) / tiles;                                   \
  const int top = (turn) % tiles % tiles_down * (height);            \
  const int left = (turn) % tiles / tiles_down * (width);            \
  const matrix_view c = matrix_from(all_c, 0, slab * columns);       \
  const matrix_view a = matrix_from(all_a, 0, slab * slabs.depth);   \
  const matrix_view b = matrix_from(all_b, slab * slabs.depth, 0);   \
  const int inner = min(most_inner, slabs.end - slab * slabs.depth); \
  if (way == TILE_SUBTRACT_UPPER && top >= left + (width)) continue

enum { TILE_ASSIGN, TILE_ADD, TILE_SUBTRACT, TILE_SUBTRACT_UPPER };

#if HAS_MATRIX_UNITS
// Cells k and k + 1 of a row, for an even k, or zeros past its end. The cache serves one line at a time, so neighbours
// come in one read where they can.
double2 tile_pair(matrix_view a, int i, int k, int inner) {
  const bool is_aligned = a.across == 1 && a.down % 2 == 0 && (size_t)a.first % 16 == 0;
  if (is_aligned && k + 1 < inner) return *(ARENA double2*)&CELL(a, i, k);
  return (double2)(k < inner ? CELL(a, i, k) : 0, k + 1 < inner ? CELL(a, i, k + 1) : 0);
}

// Each warp takes tiles of 16 by 32, straight from the cache. Past an edge it repeats the last row or column.
void tile_update_in_tiles(lane_group group, matrix_view all_c, matrix_view all_a, matrix_view all_b, int rows,
                          int most_inner, int columns, int way, double sign, tile_slabs slabs) {
  const int line = group.lane % WARP / 4;
  const int term = group.lane % 4;
  const int tiles_down = ((uint)rows + 15) / 16;
  const int tiles = tiles_down * (((uint)columns + 31) / 32);
  for (int turn = group_rank(group) / WARP; turn < tiles * slabs.count; turn += group_ranks(group) / WARP) {
    TILE_TAKE(turn, 16, 32);
#define WARP_EACH_CELL(statement)                                                             \
  _Pragma("unroll") for (int y = 0; y < 4; ++y) _Pragma("unroll") for (int x = 0; x < 2; ++x) \
      _Pragma("unroll") for (int z = 0; z < 2; ++z) {                                         \
    const int i = top + 8 * x + line;                                                         \
    const int j = left + 8 * y + 2 * term + z;                                                \
    const bool is_wanted = i < rows && j < columns && (way != TILE_SUBTRACT_UPPER || i <= j); \
    statement;                                                                                \
  }
    double sums[4][2][2];
    WARP_EACH_CELL(sums[y][x][z] = is_wanted && way != TILE_ASSIGN ? CELL(c, i, j) : 0);
    for (int k = 2 * term; k - 2 * term < inner; k += 8) {
      double2 from_a[2], from_b[4];
#pragma unroll
      for (int x = 0; x < 2; ++x) from_a[x] = sign * tile_pair(a, min(top + 8 * x + line, rows - 1), k, inner);
#pragma unroll
      for (int y = 0; y < 4; ++y)
        from_b[y] = tile_pair(matrix_transposed(b), min(left + 8 * y + line, columns - 1), k, inner);
#pragma unroll
      for (int cell = 0; cell < 8; ++cell) {
        double* pair = sums[cell / 2][cell % 2];
        double2 sum = warp_multiply_add(from_a[cell % 2].x, from_b[cell / 2].x, (double2)(pair[0], pair[1]));
        sum = warp_multiply_add(from_a[cell % 2].y, from_b[cell / 2].y, sum);
        pair[0] = sum.x, pair[1] = sum.y;
      }
    }
    WARP_EACH_CELL(if (is_wanted) CELL(c, i, j) = sums[y][x][z]);
  }
}
#elif GROUP_SIZE > 1
void tile_update_in_tiles(lane_group group, matrix_view all_c, matrix_view all_a, matrix_view all_b, int rows,
                          int most_inner, int columns, int way, double sign, tile_slabs slabs) {
  local double* a_strip = group.exchange;
  local double* b_strip = group.exchange + MATRIX_BLOCK * (TILE_ROWS + 1);
  const int down = group.lane % TILE_LANES_DOWN;
  const int across = group.lane / TILE_LANES_DOWN;
  const int tiles_down = ((uint)rows + TILE_ROWS - 1) / TILE_ROWS;
  const int tiles = tiles_down * (((uint)columns + TILE_COLUMNS - 1) / TILE_COLUMNS);
  for (int turn = group.part; turn < tiles * slabs.count; turn += group.parts) {
    TILE_TAKE(turn, TILE_ROWS, TILE_COLUMNS);
#define TILE_EACH_CELL(statement)                                                                                 \
  _Pragma("unroll") for (int y = 0; y < TILE_SHARE; ++y) _Pragma("unroll") for (int x = 0; x < TILE_SHARE; ++x) { \
    const int i = top + down + x * TILE_LANES_DOWN;                                                               \
    const int j = left + across + y * TILE_LANES_ACROSS;                                                          \
    const bool is_wanted = i < rows && j < columns && (way != TILE_SUBTRACT_UPPER || i <= j);                     \
    statement;                                                                                                    \
  }
    double sums[TILE_SHARE][TILE_SHARE];
    TILE_EACH_CELL(sums[y][x] = is_wanted && way != TILE_ASSIGN ? CELL(c, i, j) : 0);
    for (int start = 0; start < inner; start += MATRIX_BLOCK) {
      tile_load_strip(group.lane, a_strip, TILE_ROWS, matrix_from(a, top, start), rows - top, inner - start, sign);
      tile_load_strip(group.lane, b_strip, TILE_COLUMNS, matrix_transposed(matrix_from(b, start, left)), columns - left,
                      inner - start, 1);
      group_barrier(group);
      if (left + across < columns) {
#pragma unroll 4
        for (int k = 0; k < MATRIX_BLOCK; ++k) {
          TILE_EACH_CELL(sums[y][x] = fma(a_strip[k * (TILE_ROWS + 1) + i - top],
                                          b_strip[k * (TILE_COLUMNS + 1) + j - left], sums[y][x]));
        }
      }
      group_barrier(group);
    }
    TILE_EACH_CELL(if (is_wanted) CELL(c, i, j) = sums[y][x]);
  }
}

#endif

// Gives c the product of a and b, in one of those ways.
__attribute__((noinline)) void tile_update(lane_group group, matrix_view c, matrix_view a, matrix_view b, int rows,
                                           int inner, int columns, int way, tile_slabs slabs) {
  const double sign = way >= TILE_SUBTRACT ? -1 : 1;
  if (columns > 1 || slabs.count > 1) {
#if GROUP_SIZE == 1
    tile_update_in_vectors(group, c, a, b, rows, inner, columns, way, sign, slabs);
#else
    tile_update_in_tiles(group, c, a, b, rows, inner, columns, way, sign, slabs);
#endif
    return;
  }
  for (uint i = group_rank(group); i < rows && columns == 1; i += group_ranks(group)) {
    double sum = way == TILE_ASSIGN ? 0 : CELL(c, i, 0);
#pragma unroll 8
    for (int k = 0; k < inner; ++k) sum = fma(sign * CELL(a, i, k), CELL(b, k, 0), sum);
    CELL(c, i, 0) = sum;
  }
}

// Replaces each column of x by its solution against a lower triangle of at most one block. A lane takes a column, which
// comes and goes through local memory, since neighbouring lanes must reach for neighbouring cells.
__attribute__((noinline)) void tile_substitute(lane_group group, matrix_view triangle, int n, matrix_view x,
                                               int columns, bool is_unit) {
#if GROUP_SIZE == 1
  tile_substitute_in_vectors(group, triangle, n, x, columns, is_unit);
#else
  if (group.part * TILE_SOLVED >= columns) return;
  local double* block = group.exchange;
  local double* strip = block + MATRIX_BLOCK * (MATRIX_BLOCK + 1);
  tile_load_strip(group.lane, block, MATRIX_BLOCK, triangle, n, n, -1);
  for (int left = group.part * TILE_SOLVED; left < columns; left += group.parts * TILE_SOLVED) {
    const int cells = min(columns - left, TILE_SOLVED) * MATRIX_BLOCK;
#define STRIP_CELL(i, j) strip[(i) * (TILE_SOLVED + 1) + (j)]
#pragma unroll 4
    for (uint cell = group.lane; cell < cells; cell += LANES_PER_TASK) {
      const int i = cell % MATRIX_BLOCK, j = cell / MATRIX_BLOCK;
      STRIP_CELL(i, j) = i < n ? CELL(x, i, left + j) : 0;
    }
    group_barrier(group);
    if (group.lane * MATRIX_BLOCK < cells) {
      double column[MATRIX_BLOCK];
#pragma unroll
      for (int i = 0; i < MATRIX_BLOCK; ++i) column[i] = STRIP_CELL(i, group.lane);
#pragma unroll
      for (int k = 0; k < MATRIX_BLOCK; ++k) {
        if (k >= n) break;
        if (!is_unit) column[k] /= -block[k * (MATRIX_BLOCK + 1) + k];
        STRIP_CELL(k, group.lane) = column[k];
#pragma unroll
        for (int i = k + 1; i < MATRIX_BLOCK; ++i)
          column[i] = fma(block[k * (MATRIX_BLOCK + 1) + i], column[k], column[i]);
      }
    }
    group_barrier(group);
    for (uint cell = group.lane; cell < cells; cell += LANES_PER_TASK) {
      const int i = cell % MATRIX_BLOCK, j = cell / MATRIX_BLOCK;
      if (i < n) CELL(x, i, left + j) = STRIP_CELL(i, j);
    }
    group_barrier(group);
  }
#endif
}
