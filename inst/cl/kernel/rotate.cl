// One sweep of Jacobi's one-sided method. The rows meet as in a round-robin tournament, so the pairs of a round are
// disjoint (Brent and Luk, 1985), and a round is a step. Neighbouring lanes take neighbouring pairs. Lanes that are
// left over share the columns. The largest cell should be near 1.

// The sums over the `shares` lanes that have this lane's pair.
double4 rotate_totals(lane_group group, int pairs, int shares, double4 own) {
  if (shares == 1) return own;
  group_barrier(group);
  vstore3(own.xyz, group.lane, group.exchange);
  group_barrier(group);
  double4 totals = 0;
  for (int share = 0; share < shares; ++share) totals.xyz += vload3(group.lane % pairs + share * pairs, group.exchange);
  return totals;
}

// Turns this lane's cells of two rows by the angle that makes them orthogonal.
void rotate_rows(double_array x, double_array y, int count, double4 sums) {
  const double cotangent = (sums.y - sums.x) / (2 * sums.z);  // of twice the angle
  const double tangent = copysign(1 / (fabs(cotangent) + sqrt(1 + cotangent * cotangent)), cotangent);
  const double cosine = 1 / sqrt(1 + tangent * tangent);
  const double sine = cosine * tangent;
  const double half_tangent = sine / (1 + cosine);  // with which a small turn keeps lengths to the last bit
  for (int start = 0; start < count; start += 4) {
    // The reads come first, so that they wait for memory together.
    double2 cells[4];
#pragma unroll
    for (int k = 0; k < 4; ++k)
      cells[k] = start + k < count ? (double2)(ITEM(x, start + k), ITEM(y, start + k)) : (double2)0;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (start + k >= count) break;
      ITEM(x, start + k) = fma(-sine, fma(half_tangent, cells[k].x, cells[k].y), cells[k].x);
      ITEM(y, start + k) = fma(sine, fma(-half_tangent, cells[k].y, cells[k].x), cells[k].y);
    }
  }
}

// Says whether this lane turned any rows.
__attribute__((noinline)) bool rotate_round(lane_group group, int round, int rounds, int n, int inner, int columns,
                                            double_array w) {
  const int all_pairs = (n + 1) / 2;
  const int pairs = min(max((all_pairs - 1) / group.parts + 1, 8), min(all_pairs, group.width));
  const int shares = min(group.width / pairs, (inner + 3) / 4);
  const int share = group.lane / pairs;
  bool moved = false;
  for (int first = group.part * pairs; first < all_pairs; first += group.parts * pairs) {
    const int pair = first + group.lane % pairs;
    const int partner = pair == 0 ? rounds : (round + rounds - pair) % rounds;
    const bool has_rows = pair < all_pairs && partner < n && share < shares;
    const double_array x = {&ITEM(w, (round + pair) % rounds + share * n), w.stride * n * shares};
    const double_array y = {&ITEM(w, partner + share * n), x.stride};
    double4 sums = 0;  // of x x, y y and x y
#pragma unroll 4
    for (int k = 0; k < (has_rows ? (inner - share + shares - 1) / shares : 0); ++k) {
      const double a = ITEM(x, k), b = ITEM(y, k);
      sums.x = fma(a, a, sums.x), sums.y = fma(b, b, sums.y), sums.z = fma(a, b, sums.z);
    }
    sums = rotate_totals(group, pairs, shares, sums);
    if (!has_rows || fmin(sums.x, sums.y) < 1e-62 || sums.z * sums.z <= inner * 0x1p-104 * sums.x * sums.y) continue;
    rotate_rows(x, y, (columns - share + shares - 1) / shares, sums);
    moved = true;
  }
  return moved;
}

bool matrix_rotate(lane_group group, int step, int cells, int n, int inner, int columns, double_array w,
                   int* has_moved) {
  const int rounds = cells == 0 ? 0 : n - 1 + n % 2;
  if (step == 0) {
    *has_moved = 0;
    if (group.parts > 1 && group_rank(group) == 0) group.tallies[0] = 0;
  } else if (step <= rounds) {
    if (rotate_round(group, step - 1, rounds, n, inner, columns, w)) {
      *has_moved = 1;
      if (group.parts > 1) atomic_or(group.tallies, 1);
    }
  } else {
    *has_moved = group.parts > 1 ? group.tallies[0] : group_sum_and_min(group, *has_moved, 0).x > 0;
  }
  return step <= rounds;
}
