// @library_deps: nmath

__kernel void density(__global const double* x, double shape, __global double* out) {
  const size_t i = get_global_id(0);
  out[i] = dgamma(x[i], shape, 1, 0);
}
