// Hamiltonian Monte Carlo (Neal, 2011, Handbook of Markov Chain Monte Carlo, chapter 5), with many short chains.
//
// The chains move in step, in the coordinates that make the Hessian at the mode the identity. A step is then two matrix
// products on the machine, and no chain waits for another. The posterior is nearly standard normal there, and that part
// of its flow is followed exactly (split HMC), so that two steps often make a trajectory. A posterior that proves wider
// takes plain leapfrog steps, which do better in a heavy tail. The warm-up tunes one step size and one length from all
// the chains together, so it needs few iterations.
#pragma once

#include "glm/standard_form.hpp"

namespace clstats::glm {

struct ChainDraws {
  Matrix from_mode;  ///< The coefficients less their mode, with a row for each draw.
  /// For each draw: its loss over that of a perfect fit, its dispersion over the model's, and any theta.
  std::vector<double> excess_loss, variances, theta;
  Chains chains;
};

/// About how many times draw_by_hmc() evaluates the likelihood, for a posterior that is not quite normal.
double hmc_evaluations(const Sampling& sampling);

/// Gives whole iterations, so it may give more draws than `sampling` asks for.
ChainDraws draw_by_hmc(Machine& machine, const Data& data, const Prior& prior, const StandardForm& form,
                       const Sampling& sampling);

}  // namespace clstats::glm
