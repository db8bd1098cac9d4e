#include "glm/trajectories.hpp"

#include <utility>

namespace clstats::glm {

Trajectories::Trajectories(Machine& machine, Evaluator& posterior, std::size_t chains, std::size_t rank,
                           std::uint64_t seed)
    : machine_(machine),
      posterior_(posterior),
      chains_(static_cast<std::int64_t>(chains)),
      rank_(static_cast<std::int64_t>(rank)),
      seed_(static_cast<std::int64_t>(seed)),
      position_(cells()),
      gradient_(cells()),
      trial_(cells()),
      momentum_(cells()),
      kinetic_(cells()),
      centre_(machine.copy_of(std::vector<double>(rank))),
      steps_(machine.allocate(chains * sizeof(glm_step))),
      every_chain_(machine.copy_of(std::vector<std::int32_t>(chains, 1))),
      is_accepted_(machine.allocate(chains * sizeof(std::int32_t))) {}

Matrix Trajectories::positions() { return machine_.read_matrix(position_, chains_, rank_); }

void Trajectories::set_positions(const Matrix& positions) { machine_.write(position_, positions.values); }

void Trajectories::set_centre(const std::vector<double>& centre) { machine_.write(centre_, centre); }

Evaluator::Parts Trajectories::refresh(const std::vector<double>& scales) {
  scales_ = scales;
  Evaluator::Parts loss = posterior_.evaluate(position_, scales_, Evaluator::Wanted::Both);
  copy(every_chain_, posterior_.gradient(), gradient_, chains_);
  return loss;
}

Evaluator::Parts Trajectories::loss_with(const std::vector<double>& scales) {
  return posterior_.evaluate(position_, scales, Evaluator::Wanted::Loss);
}

Trajectories::Ends Trajectories::propose(const std::vector<glm_step>& of_chains, int steps) {
  machine_.write(steps_, of_chains);

  ++trajectories_;
  leap(GLM_FIRST_STAGE, position_, gradient_);
  for (int step = 1; step < steps; ++step) {
    posterior_.evaluate(trial_, scales_, Evaluator::Wanted::Gradient);
    leap(GLM_MIDDLE_STAGE, trial_, posterior_.gradient());
  }
  Evaluator::Parts loss = posterior_.evaluate(trial_, scales_, Evaluator::Wanted::Both);
  leap(GLM_LAST_STAGE, trial_, posterior_.gradient());
  sum_columns(machine_, kinetic_, chains_, rank_);
  return {std::move(loss), machine_.read(kinetic_, 0, chains_)};
}

void Trajectories::accept(const std::vector<std::int32_t>& is_accepted) {
  machine_.write(is_accepted_, is_accepted);
  copy(is_accepted_, trial_, position_, chains_);
  copy(is_accepted_, posterior_.gradient(), gradient_, chains_);
}

void Trajectories::record(const Memory& history, std::int64_t height, std::int64_t top) {
  copy(every_chain_, position_, history, height, top);
}

void Trajectories::leap(std::int32_t stage, const Memory& from, const Memory& gradient) {
  machine_.queue(
      {{"glm_leap"},
       0,
       chains_ * rank_,
       {chains_, stage, seed_, trajectories_, &steps_, &centre_, &from, &gradient, &trial_, &momentum_, &kinetic_},
       stage == GLM_FIRST_STAGE ? 200.0 : 20.0});
}

void Trajectories::copy(const Memory& is_chosen, const Memory& from, const Memory& to, std::int64_t height,
                        std::int64_t top) {
  machine_.queue({{"glm_copy_chains"}, 0, chains_ * rank_, {chains_, &is_chosen, &from, &to, height, top}, 10});
}

}  // namespace clstats::glm
