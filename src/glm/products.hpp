// Products of column-major matrices that stay on a machine. The left one's height is a multiple of GLM_TILE_ROWS.
#pragma once

#include "glm/machine.hpp"

namespace clstats::glm {

/// Memory for doubles that is kept between calls, and only grows.
struct Scratch {
  Memory memory;
  std::int64_t size = 0;

  const Memory* reserve(Machine& machine, std::int64_t wanted);
};

/// The right factor of a product: entry (k, j) is at k * down + j * across.
struct Factor {
  const Memory* memory;
  std::int64_t depth, width, down, across;
};

std::int64_t padded_height(std::int64_t height);

void multiply(Machine& machine, const Memory& left, std::int64_t height, const Factor& right, Scratch& product);

/// The same for a product that is small beside its depth, which the work-items then share.
void multiply_in_slices(Machine& machine, const Memory& left, std::int64_t height, const Factor& right,
                        Scratch& product);

/// Adds the other columns of a matrix to its first.
void sum_columns(Machine& machine, const Memory& matrix, std::int64_t height, std::int64_t columns);

}  // namespace clstats::glm
