// The state of Hamiltonian chains, which stays on the machine. Only a few numbers for each chain cross to the host, and
// those once a trajectory. The caller decides each chain's step size, and whether it moves.
#pragma once

#include "glm/evaluator.hpp"

namespace clstats::glm {

class Trajectories {
 public:
  /// `chains` is a multiple of GLM_TILE_ROWS.
  Trajectories(Machine& machine, Evaluator& posterior, std::size_t chains, std::size_t rank, std::uint64_t seed);

  /// With a row for each chain.
  Matrix positions();
  /// A refresh() must follow.
  void set_positions(const Matrix& positions);
  /// Of the normal that is integrated exactly. Any centre gives right draws, and the mean gives them soonest.
  void set_centre(const std::vector<double>& centre);

  /// Evaluates the posterior anew, with the scales that later trajectories will have.
  Evaluator::Parts refresh(const std::vector<double>& scales);
  /// Gives the loss that other scales would have, and changes nothing.
  Evaluator::Parts loss_with(const std::vector<double>& scales);

  struct Ends {
    Evaluator::Parts loss;
    std::vector<double> kinetic_rise;
  };

  /// Follows a trajectory from each chain, with a fresh momentum.
  Ends propose(const std::vector<glm_step>& of_chains, int steps);
  /// Moves those chains to the ends of the last trajectories.
  void accept(const std::vector<std::int32_t>& is_accepted);

  /// Copies the positions into a matrix of `height` rows, from its row `top` on.
  void record(const Memory& history, std::int64_t height, std::int64_t top);

 private:
  Memory cells() { return machine_.allocate(chains_ * rank_ * sizeof(double)); }
  void leap(std::int32_t stage, const Memory& from, const Memory& gradient);
  void copy(const Memory& is_chosen, const Memory& from, const Memory& to, std::int64_t height, std::int64_t top = 0);

  Machine& machine_;
  Evaluator& posterior_;
  const std::int64_t chains_, rank_, seed_;
  const Memory position_, gradient_, trial_, momentum_, kinetic_, centre_, steps_, every_chain_, is_accepted_;
  std::vector<double> scales_;
  std::int32_t trajectories_ = 0;
};

}  // namespace clstats::glm
