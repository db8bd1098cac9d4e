#include "ir/routines.hpp"

#include <algorithm>
#include <cmath>

namespace clstats::ir {
namespace {

using Sizes = RoutineInfo::Sizes;

/// A blocked algorithm on a matrix of order n, which makes this many multiplications.
RoutineCost blocked(double multiplications, double n, double rounds_per_column, double steps_per_block) {
  constexpr double kBlock = 16;
  return {3 * multiplications + 100 * n, rounds_per_column * n + 2, multiplications / 6,
          steps_per_block * std::ceil(n / kBlock)};
}

double bits(double n) { return std::log2(n + 2); }

RoutineCost sorting(const Sizes& x, double lanes) {
  const double n = x[0], k = x[2];
  const bool is_narrowed = k <= 64 && 2 * k * lanes <= n;
  const double merged = is_narrowed ? k * lanes : n;
  const double passes = bits(is_narrowed ? lanes - 1 : n);
  const double insertions = is_narrowed ? merged * k * bits(n / merged) / 2 : 0;
  const double comparisons = n + insertions + (merged + lanes * bits(merged) / 2) * passes;
  return {20 * comparisons, passes + 4, 3 * comparisons, passes, true, true};
}

RoutineCost shuffling(const Sizes& x, double lanes) {
  const double n = x[0], k = x[2];
  if (n != x[1]) return {k * (40 + 2 * k), 0, k * k / 2};
  return lanes == 1 ? RoutineCost{2 * n + 35 * k, 0, n + 3 * k, 1, true}
                    : RoutineCost{2 * n + 250 * k, 3, n + 8 * k, 3, true};
}

}  // namespace

const RoutineInfo& info(Routine routine) {
  using enum Scalar;
  constexpr RoutineArray kDoubles{Double, 0};
  // clang-format off
  static const std::vector<RoutineInfo> kRoutines{
    {.name = "blank", .arrays = {kDoubles}, .cost = [](const Sizes&, double) { return RoutineCost{0}; }},
    {.name = "array_where", .arrays = {{Int, 0, 0}}, .scalar_results = {Int},
     .cost = [](const Sizes& x, double) { return RoutineCost{12 * x[0], 2, 3 * x[0], 2}; }, .has_steps = true},
    {.name = "array_order", .arrays = {{Int, 0, 0}}, .scratch = {{Int, 0}},
     .cost = sorting, .has_steps = true},
    {.name = "array_select", .scalar_results = {Double, Double}, .scratch = {kDoubles},
     .cost = [](const Sizes& x, double lanes) { return RoutineCost{60 * x[0], 2 * bits(x[0]), 8 * x[0], 10, lanes == 1, true}; }, .has_steps = true},
    {.name = "array_shuffle", .arrays = {{Int, 0, 1}}, .scratch = {{Int, 0}, {Int, 0}},
     .cost = shuffling,
     .has_steps = true, .has_lone_form = true},
    {.name = "matrix_multiply", .arrays = {kDoubles},
     .cost = [](const Sizes& x, double) {
       RoutineCost cost = blocked(x[3] * x[4] * x[5], x[4], 1.0 / 16, 1.0 / 64);
       cost.work -= 100 * x[4];
       return cost;
     }, .has_steps = true, .has_lone_form = true, .is_tiled = true},
    {.name = "matrix_cholesky", .arrays = {kDoubles},
     .cost = [](const Sizes& x, double) { return blocked(x[0] * x[2] / 6, x[2], 2, 3); },
     .has_steps = true, .works_in_place = true, .has_lone_form = true, .is_tiled = true},
    {.name = "matrix_lu", .arrays = {kDoubles, {Int, 2, 2}, {Int, 2, 2}},
     .cost = [](const Sizes& x, double) { return blocked(x[0] * x[2] / 3, x[2], 5, 4); },
     .has_steps = true, .works_in_place = true, .has_lone_form = true, .is_tiled = true},
    {.name = "matrix_solve", .arrays = {kDoubles},
     .cost = [](const Sizes& x, double) { return blocked(x[0] * x[3] / 2, x[3], 0.5, 2); },
     .has_steps = true, .works_in_place = true, .has_lone_form = true, .is_tiled = true},
    {.name = "gram", .arrays = {kDoubles}, .cost = [](const Sizes& x, double) { return RoutineCost{2 * x[0] * x[3], 1}; }},
    {.name = "matrix_triangle", .arrays = {kDoubles, {Int, 3}},
     .cost = [](const Sizes& x, double) { return RoutineCost{(2 * x[2] + 20) * x[0], 4 * x[2], x[0] * x[2] / 3}; }, .works_in_place = true},
    {.name = "matrix_rotate", .arrays = {kDoubles}, .scalar_results = {Int},
     .cost = [](const Sizes& x, double) { return RoutineCost{8 * x[0] * x[2], 4 * x[2], 2.5 * x[0] * x[2], x[2] + 2}; }, .has_steps = true, .works_in_place = true},
  };
  // clang-format on
  return kRoutines.at(static_cast<std::size_t>(routine));
}

}  // namespace clstats::ir
