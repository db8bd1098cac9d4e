// Products and factorisations for a lone lane. Their inner loops go down a column, which a CPU can do in vectors.
// src/ir/routines.hpp says what each gives.

double_array array_from(double_array x, int first) { return (double_array){&ITEM(x, first), x.stride}; }

// y - factor x, for arrays that do not overlap.
void array_subtract(int n, double_array y, double factor, double_array x) {
  int i = 0;
#if GROUP_SIZE == 1
  for (; i + 8 <= n; i += 8) vstore8(vload8(0, y.values + i) - factor * vload8(0, x.values + i), 0, y.values + i);
#endif
  for (; i < n; ++i) ITEM(y, i) -= factor * ITEM(x, i);
}

// from - x'y
double array_subtract_dot(int n, double from, double_array x, double_array y) {
  int i = 0;
#if GROUP_SIZE == 1
  if (n >= 16) {
    double8 sums = 0;
    for (; i + 8 <= n; i += 8) sums += vload8(0, x.values + i) * vload8(0, y.values + i);
    const double4 halves = sums.lo + sums.hi;
    from -= (halves.s0 + halves.s1) + (halves.s2 + halves.s3);
  }
#endif
  for (; i < n; ++i) from -= ITEM(x, i) * ITEM(y, i);
  return from;
}

__attribute__((noinline)) void matrix_multiply_alone(int cells, double_array a, double_array b, int rows, int inner,
                                                     int columns, int slabs, double_array product) {
#if GROUP_SIZE == 1
  for (int step = 0; matrix_multiply(ONE_LANE, step, cells, a, b, rows, inner, columns, slabs, product);) ++step;
#else
  // The first slab takes the whole.
  for (int cell = 0; cell < cells; ++cell) ITEM(product, cell) = 0;
  for (int j = 0; j < columns; ++j) {
    for (int k = 0; k < inner; ++k)
      array_subtract(rows, array_from(product, j * rows), -ITEM(b, k + j * inner), array_from(a, k * rows));
  }
#endif
}

__attribute__((noinline)) void matrix_cholesky_alone(int cells, int n, double_array u) {
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i <= j; ++i) {
      const double rest = array_subtract_dot(i, ITEM(u, i + j * n), array_from(u, i * n), array_from(u, j * n));
      ITEM(u, i + j * n) = i == j ? sqrt(rest) : rest / ITEM(u, i + i * n);
    }
    for (int i = j + 1; i < n; ++i) ITEM(u, i + j * n) = 0;
  }
}

__attribute__((noinline)) void matrix_lu_alone(int cells, int n, double_array lu, int_array rows, int_array swaps) {
  for (int i = 0; i < n; ++i) ITEM(rows, i) = i;
  for (int k = 0; k < n; ++k) {
    const double_array column = array_from(lu, k * n);
    int pivot = k;
    for (int i = k + 1; i < n; ++i) pivot = scalar_fabs(ITEM(column, i)) > scalar_fabs(ITEM(column, pivot)) ? i : pivot;
    const int row = ITEM(rows, pivot);
    ITEM(rows, pivot) = ITEM(rows, k);
    ITEM(rows, k) = row;
    ITEM(swaps, k) = pivot;
    for (int j = 0; j < n && pivot != k; ++j) {
      const double held = ITEM(lu, k + j * n);
      ITEM(lu, k + j * n) = ITEM(lu, pivot + j * n);
      ITEM(lu, pivot + j * n) = held;
    }
    const double divisor = ITEM(column, k) == 0 ? 1 : ITEM(column, k);
    for (int i = k + 1; i < n; ++i) ITEM(column, i) /= divisor;
    for (int j = k + 1; j < n; ++j)
      array_subtract(n - k - 1, array_from(lu, k + 1 + j * n), ITEM(lu, k + j * n), array_from(column, k + 1));
  }
}

__attribute__((noinline)) void matrix_solve_alone(int cells, double_array t, int n, int columns, int is_transposed,
                                                  int is_upper, int is_unit, double_array solution) {
  for (int j = 0; j < columns; ++j) {
    const double_array x = array_from(solution, j * n);
    for (int step = 0; step < n; ++step) {
      const int i = is_upper ? n - 1 - step : step;
      const int solved = is_upper ? i + 1 : 0;
      const int unsolved = is_upper ? 0 : i + 1;
      if (is_transposed)
        ITEM(x, i) = array_subtract_dot(step, ITEM(x, i), array_from(t, solved + i * n), array_from(x, solved));
      if (!is_unit) ITEM(x, i) /= ITEM(t, i + i * n);
      if (!is_transposed)
        array_subtract(n - 1 - step, array_from(x, unsolved), ITEM(x, i), array_from(t, unsolved + i * n));
    }
  }
}
