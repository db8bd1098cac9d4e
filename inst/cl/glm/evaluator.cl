// The loss and its derivatives at many points, for any numbers of observations and coefficients: nothing here is sized
// by them. Matrices are column-major with a row for each point, so that neighbouring items read neighbouring values.

// One tile of a b, summed over one slice of the inner index. `height` is a multiple of GLM_TILE_ROWS.
GLM_OUT_OF_LINE void glm_multiply_tile(__global const double* a, long height, __global const double* b, long down,
                                       long across, int columns, long depth, __global double* product) {
  double sums[GLM_TILE_COLUMNS][GLM_TILE_ROWS];
  long column[GLM_TILE_COLUMNS];
  GLM_UNROLL for (int j = 0; j < GLM_TILE_COLUMNS; ++j) {
    column[j] = j < columns ? j * across : 0;
    GLM_UNROLL for (int i = 0; i < GLM_TILE_ROWS; ++i) sums[j][i] = 0;
  }
  for (; depth > 0; --depth, a += height, b += down) {
    GLM_UNROLL for (int j = 0; j < GLM_TILE_COLUMNS; ++j) {
      GLM_UNROLL for (int i = 0; i < GLM_TILE_ROWS; ++i) sums[j][i] = fma(a[i], b[column[j]], sums[j][i]);
    }
  }
  GLM_UNROLL for (int j = 0; j < GLM_TILE_COLUMNS; ++j) {
    if (j >= columns) continue;
    GLM_UNROLL for (int i = 0; i < GLM_TILE_ROWS; ++i) product[j * height + i] = sums[j][i];
  }
}

// An item is a tile of one slice's product. b(k, j) is b[k * down + j * across].
__kernel void glm_multiply(long first, long end, __global const double* a, long height, __global const double* b,
                           long down, long across, long width, long depth, long slice_depth,
                           __global double* products) {
  const long index = first + get_global_id(0);
  if (index >= end) return;
  const long tiles_down = height / GLM_TILE_ROWS;
  const long tiles_across = (width - 1) / GLM_TILE_COLUMNS + 1;
  const long i = index % tiles_down * GLM_TILE_ROWS;
  const long j = index / tiles_down % tiles_across * GLM_TILE_COLUMNS;
  const long slice = index / tiles_down / tiles_across;
  const long k = slice * slice_depth;
  glm_multiply_tile(a + k * height + i, height, b + k * down + j * across, down, across,
                    (int)min(width - j, (long)GLM_TILE_COLUMNS), min(slice_depth, depth - k),
                    products + (slice * width + j) * height + i);
}

// Adds the other slices' products to the first.
__kernel void glm_sum_slices(long first, long end, __global double* products, long size, long slices) {
  const long index = first + get_global_id(0);
  if (index >= end) return;
  double sum = 0;
  for (long slice = 0; slice < slices; ++slice) sum += products[slice * size + index];
  products[index] = sum;
}

// An item is one row at one point. `slopes` comes with the linear predictors, less their offsets. The rows after the
// observations are a standard normal prior's. Each point has a scale, and `scaled` says what that multiplies.
__kernel void glm_evaluate_terms(ulong first, ulong end, ulong points, ulong observations,
                                 __global const double* offset, __global const double* y,
                                 __global const double* weights, __global const double* scales, int scaled,
                                 int wants_values, __global double* values, __global double* slopes) {
  const ulong index = first + get_global_id(0);
  if (index >= end) return;
  const ulong row = index / points;
  const double scale = scales[index - row * points];
  double eta = slopes[index] + offset[row];
  double weight = scale;
  glm_term term;
  if (row < observations) {
    double response = y[row];
    if (scaled == GLM_SCALES_THETA) {
      // Theta is the number of failures in the binomial model that stands in.
      weight = response + scale * (1 - response);
      response /= weight;
      eta -= log(scale);
    }
    weight *= weights[row];
    term = GLM_LOSS(eta, response);
  } else {
    if (scaled != GLM_SCALES_EVERY_ROW) weight = 1;
    term = glm_gaussian(eta, 0);
  }
  if (wants_values) values[index] = weight * term.value;
  slopes[index] = weight * term.slope;
}

// An item is one observation at `point`. Its column of `derivatives`, times its row of the design, is its part of the
// Hessian and then of the gradient. Its column of `values` has its loss and that loss's magnitude. If `is_anchored`,
// the derivatives are those of the loss's quadratic around its anchor.
__kernel void glm_expand_terms(long first, long end, __global const double* point, long width, long observations,
                               __global const double* design, __global const double* offset, __global const double* y,
                               __global const double* weights, int is_anchored, __global const double* anchors,
                               long height, __global double* values, __global double* derivatives) {
  const long row = first + get_global_id(0);
  if (row >= end) return;
  double eta = offset[row];
  for (long j = 0; j < width; ++j) eta += design[j * observations + row] * point[j];
  const double anchor = is_anchored ? anchors[row] : eta;
  const glm_term term = GLM_LOSS(anchor, y[row]);
  const double curvature = weights[row] * fmax(term.curvature, 0.0);
  __global double* column = derivatives + row * height;
  for (long j = 0; j < height; ++j) column[j] = j < width ? curvature * design[j * observations + row] : 0.0;
  column[width] = weights[row] * term.slope + curvature * (eta - anchor);
  const double magnitude = fabs(term.value) + (fabs(term.slope) + term.curvature) * (1 + fabs(eta));
  for (int i = 0; i < GLM_TILE_ROWS; ++i)
    values[row * GLM_TILE_ROWS + i] = weights[row] * (i == 0 ? term.value : magnitude);
}
