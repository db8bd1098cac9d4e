// The host's side of the envelope sampler: which grid to build, and how many candidates to try.
#pragma once

#include "glm/machine.hpp"
#include "glm/standard_form.hpp"

namespace clstats::glm {

/// Draws in standard form.
struct StandardDraws {
  Matrix from_mode;  ///< A column for each draw.
  std::vector<double> loss, candidates;
  std::vector<int> grid;
};

/// `form` must have been diagonalised. Candidates are numbered, and the draws are the first that are accepted. So they
/// depend on the seed and not on the machine or the clock, which can only cause a refusal.
StandardDraws draw_by_envelope(Machine& machine, const Data& data, const StandardForm& form, const Sampling& sampling);

}  // namespace clstats::glm
