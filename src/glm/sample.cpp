#include <algorithm>
#include <cfloat>
#include <cmath>
#include <random>

#include "glm/conditionals.hpp"
#include "glm/diagnostics.hpp"
#include "glm/grid.hpp"
#include "glm/hmc.hpp"
#include "glm/linear_algebra.hpp"
#include "glm/sampler.hpp"
#include "glm/tangents.hpp"
#include "glm/threads.hpp"

namespace clstats::glm {
namespace {

/// Independent normal draws, with a column for each variance.
Matrix normal_columns(Machine& machine, std::size_t rows, const std::vector<double>& variances, std::uint64_t seed,
                      std::int32_t stream) {
  Matrix normals(rows, variances.size());
  const Memory memory = machine.allocate(normals.values.size() * sizeof(double));
  machine.run(
      {{"glm_draw_normals"}, 0, std::ssize(normals.values), {static_cast<std::int64_t>(seed), stream, &memory}, 200});
  machine.read(memory, 0, normals.values);
  for (std::size_t draw = 0; draw < normals.columns; ++draw) {
    for (std::size_t j = 0; j < rows; ++j) normals(j, draw) *= std::sqrt(variances[draw]);
  }
  return normals;
}

/// The variance of the standard form's prior in each draw: the dispersion if it is unknown, and otherwise 1.
std::vector<double> draw_variances(const Data& data, const Prior& prior, const StandardForm& form,
                                   const Sampling& sampling) {
  std::vector<double> variances(sampling.draws, 1);
  if (!prior.precision) return variances;
  const double rate = prior.precision->rate + form.least_energy();
  std::gamma_distribution<double> gamma(prior.precision->shape + static_cast<double>(data.y.size()) / 2);
  std::mt19937_64 bits(sampling.seed);
  for (double& variance : variances) variance = rate / gamma(bits);
  return variances;
}

/// A Gaussian model's posterior is normal, given its dispersion.
StandardDraws draw_conjugate(const StandardForm& form, const Matrix& normals) {
  StandardDraws draws{solve(form.factor, normals), {}, std::vector(normals.columns, 1.0), {}};
  for (std::size_t draw = 0; draw < normals.columns; ++draw) {
    // The posterior's exponent rises by |normals|^2 / 2 from the mode. What is not the prior's is the likelihood's.
    double loss = form.loss;
    for (std::size_t j = 0; j < form.rank(); ++j) {
      const double step = draws.from_mode(j, draw);
      loss += normals(j, draw) * normals(j, draw) / 2 - step * (form.mode.values[j] + step / 2);
    }
    draws.loss.push_back(loss);
  }
  return draws;
}

/// The part of the coefficients that lies outside the basis, where the posterior is the prior. It has a column for each
/// of the draws' variances.
Matrix uninformed_part(Machine& machine, const Prior& prior, const Matrix& basis, std::vector<double> variances,
                       std::uint64_t seed) {
  if (prior.is_independent) std::ranges::fill(variances, 1);
  Matrix normals = normal_columns(machine, basis.rows, variances, seed, GLM_UNINFORMED_STREAM);
  const Matrix inside = product(basis, product(transposed(basis), normals));
  for (std::size_t k = 0; k < inside.values.size(); ++k) normals.values[k] -= inside.values[k];
  return product(prior.root, normals);
}

void check_sampling(const Sampling& sampling) {
  if (sampling.draws == 0) throw Error("`draws` must be at least 1.");
  if (sampling.points < 0 || sampling.points > kMostPoints)
    throw Error("`points` must be between 1 and " + std::to_string(kMostPoints) + ", but is " +
                std::to_string(sampling.points) + ".");
  if (!(sampling.max_seconds > 0))
    throw Error("`max_seconds` must be positive, but is " + in_digits(sampling.max_seconds) + ".");
}

/// Settles Auto if the model leaves no choice.
Method method_for(const Data& data, const Prior& prior, const Sampling& sampling) {
  if (sampling.method == Method::Hmc) {
    if (sampling.points != 0) throw Error("`points` is for exact draws. Leave it out, or leave out `method`.");
    return Method::Hmc;
  }
  const bool must_be_exact = sampling.method == Method::Exact || sampling.points != 0;
  if (prior.precision && prior.is_independent) {
    if (!must_be_exact) return Method::Hmc;
    throw Error(data.draws_theta(prior)
                    ? "Exact draws need a known theta. Give `theta`, or use Hamiltonian chains and leave out `points`."
                    : "Exact draws need a known dispersion or a conjugate prior. Use Hamiltonian chains, and leave out "
                      "`points`.");
  }
  if (data.is_gaussian()) return Method::Exact;
  const std::size_t axes = std::min(data.x.rows, data.x.columns);
  if (axes <= kMaxAxes) return must_be_exact ? Method::Exact : Method::Auto;
  if (!must_be_exact) return Method::Hmc;
  throw TooCostly(
      "This model is too large for exact sampling: the data inform " + std::to_string(axes) +
      " coefficients, for a predicted cost of about 2^" + std::to_string(axes) + " faces, and the most allowed is " +
      std::to_string(kMaxAxes) +
      ". What would help: far fewer coefficients (20 to 30 are usually affordable), or else Hamiltonian chains.");
}

void check_precision(const Prior& prior, const StandardForm& form) {
  if (prior.is_conjugate() || !(form.magnitude * DBL_EPSILON > 1e-3)) return;
  throw Error("The log-likelihood's terms add up to about " + in_digits(form.magnitude, 2) +
              ", so double precision cannot tell nearby coefficients apart. Check the response, the weights and the "
              "prior. With so much data, the normal approximation from glm() is as good as exact.");
}

/// Draws whose coefficients are measured from the mode, and whose dispersions and deviances lack the model's
/// dispersion.
using Relative = Draws;

Relative from_exact(StandardDraws standard, const Data& data, const Prior& prior, const StandardForm& form) {
  Relative draws;
  draws.coefficients = transposed(product(prior.root, product(form.basis, standard.from_mode)));
  draws.dispersion = std::move(standard.variances);
  draws.dispersion.resize(standard.loss.size(), 1);
  const double least_loss = data.least_loss();
  for (const double loss : standard.loss) draws.deviance.push_back(2 * (loss - least_loss));
  draws.candidates = std::move(standard.candidates);
  draws.grid = std::move(standard.grid);
  return draws;
}

Relative from_chains(ChainDraws chains, std::string reason) {
  Relative draws;
  draws.coefficients = std::move(chains.from_mode);
  draws.dispersion = std::move(chains.variances);
  draws.deviance = std::move(chains.excess_loss);
  for (double& deviance : draws.deviance) deviance *= 2;
  draws.candidates.assign(draws.deviance.size(), 1);
  draws.theta = std::move(chains.theta);
  chains.chains.reason = std::move(reason);
  draws.chains = std::move(chains.chains);
  return draws;
}

/// It may rotate `form`.
Relative draw_relative(Machine& machine, const Data& data, const Prior& prior, StandardForm& form,
                       const Sampling& sampling, Method method) {
  if (method == Method::Exact && data.is_gaussian()) {
    const std::vector<double> variances = draw_variances(data, prior, form, sampling);
    StandardDraws draws =
        draw_conjugate(form, normal_columns(machine, form.rank(), variances, sampling.seed, GLM_CONJUGATE_STREAM));
    draws.variances = variances;
    return from_exact(std::move(draws), data, prior, form);
  }
  check_precision(prior, form);
  std::string reason = !prior.is_independent     ? "they would take too long"
                       : data.draws_theta(prior) ? "theta is unknown"
                                                 : "the dispersion is unknown";
  const double alternative = hmc_evaluations(sampling);
  if (method == Method::Exact ||
      (method == Method::Auto && may_envelope_be_affordable(machine, data, form, sampling, alternative))) {
    diagonalise(form);
    try {
      if (method == Method::Exact || is_envelope_affordable(machine, data, form, sampling, alternative))
        return from_exact(draw_by_envelope(machine, data, form, sampling), data, prior, form);
    } catch (const TooCostly&) {  // The count assumes a nearly normal posterior.
      if (method == Method::Exact) throw;
    } catch (const NotConcave&) {
      if (method == Method::Exact) throw;
      reason = "the log-likelihood is not concave";
    }
  }
  return from_chains(draw_by_hmc(machine, data, prior, form, sampling), sampling.method == Method::Auto ? reason : "");
}

/// Chains make whole iterations, which may be more draws than were asked for.
void keep_first(Draws& draws, std::size_t count) {
  Matrix kept(count, draws.coefficients.columns);
  for (std::size_t j = 0; j < kept.columns; ++j) std::copy_n(&draws.coefficients(0, j), count, &kept(0, j));
  draws.coefficients = std::move(kept);
  for (std::vector<double>* values : {&draws.dispersion, &draws.deviance, &draws.candidates, &draws.theta})
    values->resize(std::min(count, values->size()));
}

}  // namespace

Draws sample(const Model& model, const Prior& prior, const Sampling& sampling, const Execution& execution) {
  Data data = checked_data(model, prior);
  check_sampling(sampling);
  const Method method = method_for(data, prior, sampling);
  const std::unique_ptr<Machine> machine = Machine::open(execution);
  StandardForm form =
      data.draws_theta(prior) ? standard_form_with_theta(*machine, data, prior) : standard_form(*machine, data, prior);
  Draws draws = draw_relative(*machine, data, prior, form, sampling, method);
  const std::size_t count = draws.coefficients.rows;

  if (form.rank() < form.basis.rows) {
    const Matrix rest = transposed(uninformed_part(*machine, prior, form.basis, draws.dispersion, sampling.seed));
    for (std::size_t k = 0; k < rest.values.size(); ++k) draws.coefficients.values[k] += rest.values[k];
  }
  draws.mode = product(prior.root, product(form.basis, form.mode)).values;
  in_chunks(0, std::ssize(draws.mode), columns_for_a_thread(count), [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t j = first; j < end; ++j) {
      const double mode = draws.mode[j] += prior.mean[j];
      for (double& draw : std::span(&draws.coefficients(0, j), count)) draw += mode;
    }
  });
  for (double& dispersion : draws.dispersion) dispersion *= model.dispersion;
  for (double& deviance : draws.deviance) deviance *= model.dispersion;
  draws.run = machine->report();
  if (draws.chains) {
    std::vector<std::span<const double>> quantities;
    for (std::size_t j = 0; j < draws.mode.size(); ++j) quantities.emplace_back(&draws.coefficients(0, j), count);
    if (prior.precision) quantities.emplace_back(draws.theta.empty() ? draws.dispersion : draws.theta);
    diagnose(quantities, *draws.chains);
    if (count > sampling.draws) keep_first(draws, sampling.draws);
  }
  return draws;
}

}  // namespace clstats::glm
