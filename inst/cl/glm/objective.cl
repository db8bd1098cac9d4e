// The loss and its gradient at many points, for any number of coefficients: nothing here is sized by it. Matrices are
// column-major with a row for each point, so that neighbouring items read neighbouring values.

// An item is one observation at one point. `design` has a column for each observation.
__kernel void glm_evaluate_terms(long first, long end, __global const double* points, int count, int width,
                                 __global const double* design, __global const double* offset, __global const double* y,
                                 __global const double* weights, __global double* values, __global double* slopes) {
  const long index = first + get_global_id(0);
  if (index >= end) return;
  const long point = index % count;
  const long row = index / count;
  double eta = offset[row];
  for (long j = 0; j < width; ++j) eta += design[row * width + j] * points[j * count + point];
  const glm_term term = GLM_LOSS(eta, y[row]);
  values[index] = weights[row] * term.value;
  slopes[index] = weights[row] * term.slope;
}

// An item is one entry of `sums`, whose columns are the gradient and then the loss.
__kernel void glm_sum_terms(long first, long end, __global const double* values, __global const double* slopes,
                            int count, int width, int rows, __global const double* design, __global double* sums) {
  const long index = first + get_global_id(0);
  if (index >= end) return;
  const long point = index % count;
  const long j = index / count;
  double sum = 0;
  for (long row = 0; row < rows; ++row) {
    sum += j < width ? design[row * width + j] * slopes[row * count + point] : values[row * count + point];
  }
  sums[index] = sum;
}
