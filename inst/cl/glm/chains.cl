// The state of Hamiltonian chains, in matrices with a row for each chain. An item is one cell.

// What lies between two evaluations of the gradient. The energy is split into that of a normal around
// `centre`, whose flow is a rotation, and the rest, which gives the momentum a kick before and after each rotation.
// The first stage draws the momentum, and the last leaves the rise in its energy in `kinetic`.
__kernel void glm_leap(ulong first, ulong end, ulong chains, int stage, ulong seed, int trajectory,
                       __global const glm_step* steps, __global const double* centre, __global const double* from,
                       __global const double* gradient, __global double* to, __global double* momenta,
                       __global double* kinetic) {
  const ulong index = first + get_global_id(0);
  if (index >= end) return;
  const ulong axis = index / chains;
  const glm_step step = steps[index - axis * chains];
  const double place = (from[index] - centre[axis]) / step.width;
  double momentum;
  if (stage == GLM_FIRST_STAGE) {
    rng_state rng = rng_at(seed, trajectory, GLM_MOMENTUM_STREAM, (int)index);
    momentum = norm_rand(&rng);
    kinetic[index] = -0.5 * momentum * momentum;
  } else {
    momentum = momenta[index];
  }
  momentum -=
      (stage == GLM_MIDDLE_STAGE ? 1.0 : 0.5) * step.size * (step.width * gradient[index] - step.stiffness * place);
  if (stage == GLM_LAST_STAGE) {
    kinetic[index] += 0.5 * momentum * momentum;
    return;
  }
  to[index] = centre[axis] + step.width * (step.cosine * place + step.sine * momentum);
  momenta[index] = step.cosine * momentum - step.stiffness * step.sine * place;
}

// Copies the chosen chains' rows into a matrix of `height` rows, from its row `top` on.
__kernel void glm_copy_chains(ulong first, ulong end, ulong chains, __global const int* is_chosen,
                              __global const double* from, __global double* to, ulong height, ulong top) {
  const ulong index = first + get_global_id(0);
  if (index >= end) return;
  const ulong axis = index / chains;
  const ulong chain = index - axis * chains;
  if (is_chosen[chain] != 0) to[axis * height + top + chain] = from[index];
}
