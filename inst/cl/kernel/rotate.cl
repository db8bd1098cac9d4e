// One sweep of Jacobi's one-sided method. The rows meet as in a round-robin tournament, so the pairs of a round are
// disjoint and each can have a lane (Brent and Luk, 1985). The largest cell should be near 1.

// Says whether rows i and j were not yet orthogonal.
bool rotate_pair(double_array w, int n, int inner, int columns, int i, int j) {
  double own = 0, other = 0, shared = 0;
#pragma unroll 4
  for (int k = 0; k < inner; ++k) {
    const double x = ITEM(w, i + k * n), y = ITEM(w, j + k * n);
    own = fma(x, x, own), other = fma(y, y, other), shared = fma(x, y, shared);
  }
  if (fmin(own, other) < 1e-62 || shared * shared <= inner * 0x1p-104 * own * other) return false;
  const double cotangent = (other - own) / (2 * shared);  // of twice the angle
  const double tangent = copysign(1 / (fabs(cotangent) + sqrt(1 + cotangent * cotangent)), cotangent);
  const double cosine = 1 / sqrt(1 + tangent * tangent);
  const double sine = cosine * tangent;
  const double half_tangent = sine / (1 + cosine);  // with which a small turn keeps lengths to the last bit
  for (int k = 0; k < columns; ++k) {
    const double x = ITEM(w, i + k * n), y = ITEM(w, j + k * n);
    ITEM(w, i + k * n) = fma(-sine, fma(half_tangent, x, y), x);
    ITEM(w, j + k * n) = fma(sine, fma(-half_tangent, y, x), y);
  }
  return true;
}

__attribute__((noinline)) void matrix_rotate(lane_group group, int cells, int n, int inner, int columns, double_array w,
                                             int* has_moved) {
  const int rounds = n - 1 + n % 2;
  bool moved = false;
  for (int round = 0; round < rounds; ++round) {
    for (int pair = group.lane; 2 * pair < n; pair += group.width) {
      const int partner = pair == 0 ? rounds : (round + rounds - pair) % rounds;
      if (partner < n) moved |= rotate_pair(w, n, inner, columns, (round + pair) % rounds, partner);
    }
    group_barrier(group);
  }
  *has_moved = group_sum_and_min(group, moved, 0).x > 0;
}
