// @library_deps: nmath

__kernel void gamma_density(__global const double* x, double shape, double scale, int give_log, __global double* out) {
  const size_t i = get_global_id(0);
  out[i] = dgamma(x[i], shape, scale, give_log);
}
