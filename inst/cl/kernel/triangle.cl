// The Cholesky factor of a Gram matrix, in numbers of two doubles each (Dekker, 1971). Forming X'X squares the
// condition of a least-squares problem, and twice the digits make up for that.

double2 pair_normalized(double leading, double correction) {
  const double sum = leading + correction;
  const double share = sum - leading;
  return (double2)(sum, (leading - (sum - share)) + (correction - share));
}

// from - a b. Its correction may be large.
double2 pair_subtract_product(double2 from, double2 a, double2 b) {
  const double product = a.x * b.x;
  const double2 difference = pair_normalized(from.x, -product);
  return (double2)(difference.x, difference.y + from.y - fma(a.x, b.y, fma(a.y, b.x, fma(a.x, b.x, -product))));
}

double2 pair_root(double2 x) {
  const double root = sqrt(x.x);
  return (double2)(root, (fma(-root, root, x.x) + x.y) / (2 * root));
}

double2 pair_quotient(double2 a, double2 b) {
  const double quotient = a.x / b.x;
  return pair_normalized(quotient, (fma(-quotient, b.x, a.x) + fma(-quotient, b.y, a.y)) / b.x);
}

double2 pair_at(double_array pairs, int cell) { return (double2)(ITEM(pairs, 2 * cell), ITEM(pairs, 2 * cell + 1)); }

// What the rows of the factor before row i leave of cell (i, j).
double2 triangle_rest(double_array pairs, int q, int i, int j) {
  double2 rest = pair_at(pairs, i + j * q);
  for (int k = 0; k < i; ++k) rest = pair_subtract_product(rest, pair_at(pairs, k + i * q), pair_at(pairs, k + j * q));
  return pair_normalized(rest.x, rest.y);
}

__attribute__((noinline)) void matrix_triangle(lane_group group, int cells, int q, int p, int rows, double tolerance,
                                               double_array pairs, int_array is_aliased) {
  // The sums of the Gram matrix have rounding of their own, which can grow with the rows.
  const double least = fmax(tolerance, rows * 0x1p-53);
  for (int i = 0, rank = 0; i < p; ++i) {
    const double2 pivot = triangle_rest(pairs, q, i, i);
    const bool is_kept = rank < rows && pivot.x > 0 && pivot.x >= least * least * ITEM(pairs, 2 * (i + i * q));
    const double2 root = pair_root(pivot);
    rank += is_kept;
    group_barrier(group);
    if (group.lane == 0) ITEM(is_aliased, i) = !is_kept;
    for (int j = group.lane; j < q; j += group.width) {
      const double2 cell = is_kept && j >= i ? pair_quotient(triangle_rest(pairs, q, i, j), root) : (double2)0;
      ITEM(pairs, 2 * (i + j * q)) = cell.x;
      ITEM(pairs, 2 * (i + j * q) + 1) = cell.y;
    }
    group_barrier(group);
  }
}
