#include "glm/products.hpp"

#include <algorithm>
#include <cmath>

namespace clstats::glm {
namespace {

std::int64_t parts_of(std::int64_t size, std::int64_t part) { return (size - 1) / part + 1; }

/// A kernel, and the part of a product that one of its items makes.
struct Tiling {
  Kernel kernel;
  std::int64_t rows, columns;

  std::int64_t tiles_in(std::int64_t height, std::int64_t width) const {
    return parts_of(height, rows) * parts_of(width, columns);
  }
};

Tiling tiling_for(const Machine& machine, std::int64_t height, std::int64_t width) {
  if (machine.traits().has_matrix_units && std::min(height, width) >= GLM_WIDE_TILE / 4)
    return {{.name = "glm_multiply_by_warps", .team = GLM_WIDE_TEAM}, GLM_WIDE_TILE, GLM_WIDE_TILE};
  return {{"glm_multiply"}, GLM_TILE_ROWS, GLM_TILE_COLUMNS};
}

void multiply_slices(Machine& machine, const Memory& left, std::int64_t height, const Factor& right,
                     std::int64_t slice_depth, Scratch& product) {
  const Tiling tiling = tiling_for(machine, height, right.width);
  const std::int64_t size = height * right.width;
  const std::int64_t slices = parts_of(right.depth, slice_depth);
  machine.queue({tiling.kernel,
                 0,
                 tiling.tiles_in(height, right.width) * slices,
                 {&left, height, right.memory, right.down, right.across, right.width, right.depth, slice_depth,
                  product.reserve(machine, size * slices)},
                 static_cast<double>(slice_depth * tiling.rows * tiling.columns)});
  sum_columns(machine, product.memory, size, slices);
}

}  // namespace

const Memory* Scratch::reserve(Machine& machine, std::int64_t wanted) {
  if (size < wanted) *this = {machine.allocate(wanted * sizeof(double)), wanted};
  return &memory;
}

std::int64_t padded_height(std::int64_t height) { return parts_of(height, GLM_TILE_ROWS) * GLM_TILE_ROWS; }

void multiply(Machine& machine, const Memory& left, std::int64_t height, const Factor& right, Scratch& product) {
  multiply_slices(machine, left, height, right, right.depth, product);
}

void multiply_in_slices(Machine& machine, const Memory& left, std::int64_t height, const Factor& right,
                        Scratch& product) {
  // Enough slices to fill the machine and to stay in a CPU's cache, but not so many that adding them takes longer.
  const Tiling tiling = tiling_for(machine, height, right.width);
  const std::int64_t items = tiling.tiles_in(height, right.width) * tiling.kernel.team;
  const std::int64_t wanted = std::max(parts_of(machine.traits().parallel_items, items), right.depth / 1024);
  const std::int64_t slices = std::min(wanted, static_cast<std::int64_t>(std::sqrt(right.depth)));
  multiply_slices(machine, left, height, right, parts_of(right.depth, slices), product);
}

void sum_columns(Machine& machine, const Memory& matrix, std::int64_t height, std::int64_t columns) {
  if (columns > 1)
    machine.queue({{"glm_sum_slices"}, 0, height, {&matrix, height, columns}, static_cast<double>(columns)});
}

}  // namespace clstats::glm
