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
  std::vector<double> variances{};  ///< Each draw's dispersion over the model's.
};

/// A quick bound, which needs no diagonal factor. If it is false, so is is_envelope_affordable().
bool may_envelope_be_affordable(const Machine& machine, const Data& data, const StandardForm& form,
                                const Sampling& sampling, double alternative);

/// Whether the envelope's counted cost is small, or below that of `alternative` evaluations of the likelihood. It reads
/// no clock, so that a seed's draws do not vary. `form` must have been diagonalised.
bool is_envelope_affordable(const Machine& machine, const Data& data, const StandardForm& form,
                            const Sampling& sampling, double alternative);

/// `form` must have been diagonalised. Candidates are numbered, and the draws are the first that are accepted. So they
/// depend on the seed and not on the machine or the clock, which can only cause a refusal.
StandardDraws draw_by_envelope(Machine& machine, const Data& data, const StandardForm& form, const Sampling& sampling);

}  // namespace clstats::glm
