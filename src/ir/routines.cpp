#include "ir/routines.hpp"

#include <algorithm>
#include <cmath>

namespace clstats::ir {
namespace {

using Sizes = RoutineInfo::Sizes;

/// A blocked algorithm on a matrix of order n, which makes this many multiplications.
RoutineCost blocked(double multiplications, double n, double rounds_per_column, double steps_per_block) {
  constexpr double kBlock = 16;
  return {3 * multiplications + 100 * n, rounds_per_column * n + 2, multiplications / 6, steps_per_block * std::ceil(n / kBlock)};
}

double bits(double n) { return std::log2(n + 2); }

}  // namespace

const RoutineInfo& info(Routine routine) {
  using enum Scalar;
  constexpr RoutineArray kDoubles{Double, 0};
  // clang-format off
  static const std::vector<RoutineInfo> kRoutines{
    {.name = "blank", .arrays = {kDoubles}, .cost = [](const Sizes&) { return RoutineCost{0}; }},
    {.name = "array_where", .arrays = {{Int, 0, 0}}, .scalar_results = {Int},
     .cost = [](const Sizes& x) { return RoutineCost{12 * x[0], 2, 3 * x[0], 2}; }, .has_steps = true},
    {.name = "array_order", .arrays = {{Int, 0, 0}}, .scratch = {{Int, 0}},
     .cost = [](const Sizes& x) {
       const double passes = x[2] * 64 < x[0] ? 2 : bits(x[0]);
       return RoutineCost{20 * x[0] * passes, passes + 4, 5 * x[0] * passes, bits(x[0])};
     }, .has_steps = true},
    {.name = "array_select", .scalar_results = {Double, Double}, .scratch = {kDoubles},
     .cost = [](const Sizes& x) { return RoutineCost{60 * x[0], 2.5 * bits(x[0]), 8 * x[0], 10}; }, .has_steps = true},
    {.name = "array_shuffle", .arrays = {{Int, 0, 1}}, .scratch = {{Int, 0}, {Int, 0}},
     .cost = [](const Sizes& x) { return RoutineCost{2 * x[0] + 70 * x[2], x[0] == x[1] ? 3.0 : 0, x[0] + 5 * x[2], 3}; },
     .has_steps = true, .has_lone_form = true},
    {.name = "matrix_multiply", .arrays = {kDoubles},
     .cost = [](const Sizes& x) {
       RoutineCost cost = blocked(x[3] * x[4] * x[5], x[4], 1.0 / 16, 1.0 / 64);
       cost.work -= 100 * x[4];
       return cost;
     }, .has_steps = true, .has_lone_form = true, .is_tiled = true},
    {.name = "matrix_cholesky", .arrays = {kDoubles},
     .cost = [](const Sizes& x) { return blocked(x[0] * x[2] / 6, x[2], 2, 3); },
     .has_steps = true, .works_in_place = true, .has_lone_form = true, .is_tiled = true},
    {.name = "matrix_lu", .arrays = {kDoubles, {Int, 2, 2}, {Int, 2, 2}},
     .cost = [](const Sizes& x) { return blocked(x[0] * x[2] / 3, x[2], 5, 4); },
     .has_steps = true, .works_in_place = true, .has_lone_form = true, .is_tiled = true},
    {.name = "matrix_solve", .arrays = {kDoubles},
     .cost = [](const Sizes& x) { return blocked(x[0] * x[3] / 2, x[3], 0.5, 2); },
     .has_steps = true, .works_in_place = true, .has_lone_form = true, .is_tiled = true},
    {.name = "gram", .arrays = {kDoubles}, .cost = [](const Sizes& x) { return RoutineCost{2 * x[0] * x[3], 1}; }},
    {.name = "matrix_triangle", .arrays = {kDoubles, {Int, 3}},
     .cost = [](const Sizes& x) { return RoutineCost{(2 * x[2] + 20) * x[0], 4 * x[2], x[0] * x[2] / 3}; }, .works_in_place = true},
    {.name = "matrix_rotate", .arrays = {kDoubles}, .scalar_results = {Int},
     .cost = [](const Sizes& x) { return RoutineCost{8 * x[0] * x[2], x[2] * (1 + x[4] / 8), 3 * x[0] * x[2]}; }, .works_in_place = true},
  };
  // clang-format on
  return kRoutines.at(static_cast<std::size_t>(routine));
}

}  // namespace clstats::ir
