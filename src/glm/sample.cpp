#include <cmath>
#include <random>

#include "glm/grid.hpp"
#include "glm/linear_algebra.hpp"
#include "glm/sampler.hpp"

namespace clstats::glm {
namespace {

/// The random streams after the candidates'.
enum class Stream : std::int32_t { Conjugate = 1, Uninformed };

/// Independent normal draws, with a column for each variance.
Matrix normal_columns(Machine& machine, std::size_t rows, const std::vector<double>& variances, std::uint64_t seed,
                      Stream stream) {
  Matrix normals(rows, variances.size());
  const Memory memory = machine.allocate(normals.values.size() * sizeof(double));
  machine.run({{"glm_draw_normals"},
               0,
               std::ssize(normals.values),
               {static_cast<std::int64_t>(seed), static_cast<std::int32_t>(stream), &memory},
               200});
  normals.values = machine.read(memory, 0, normals.values.size());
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
  const double rate = prior.precision->rate + form.loss + squared_length(form.mode.values) / 2;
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

/// Adds the part of `normals` that lies outside the basis, where the posterior is the prior.
void add_uninformed(Matrix& positions, const Matrix& basis, const Matrix& normals) {
  const Matrix inside = product(basis, product(transposed(basis), normals));
  for (std::size_t k = 0; k < inside.values.size(); ++k) positions.values[k] += normals.values[k] - inside.values[k];
}

void check_sampling(const Sampling& sampling, const Data& data) {
  if (sampling.draws == 0) throw Error("`draws` must be at least 1.");
  if (sampling.points < 0 || sampling.points > kMostPoints)
    throw Error("`points` must be between 1 and " + std::to_string(kMostPoints) + ", but is " +
                std::to_string(sampling.points) + ".");
  if (!(sampling.max_seconds > 0))
    throw Error("`max_seconds` must be positive, but is " + in_digits(sampling.max_seconds) + ".");
  const std::size_t axes = std::min(data.x.rows, data.x.columns);
  if (axes > kMaxAxes && !data.is_gaussian()) {
    throw TooCostly("This model is too large for exact sampling: the data inform " + std::to_string(axes) +
                    " coefficients, for a predicted cost of about 2^" + std::to_string(axes) +
                    " faces, and the most allowed is " + std::to_string(kMaxAxes) +
                    ". What would help: far fewer coefficients (20 to 30 are usually affordable), or else MCMC.");
  }
}

}  // namespace

Draws sample(const Model& model, const Prior& prior, const Sampling& sampling, const Execution& execution) {
  const Data data = checked_data(model, prior);
  check_sampling(sampling, data);
  const std::unique_ptr<Machine> machine = Machine::open(execution);
  StandardForm form = standard_form(data, prior, [&] { machine->poll(); });
  if (!data.is_gaussian()) diagonalise(form);

  const std::vector<double> variances = draw_variances(data, prior, form, sampling);
  const auto normals = [&](std::size_t rows, Stream stream) {
    return normal_columns(*machine, rows, variances, sampling.seed, stream);
  };
  StandardDraws standard = data.is_gaussian() ? draw_conjugate(form, normals(form.rank(), Stream::Conjugate))
                                              : draw_by_envelope(*machine, data, form, sampling);
  Matrix positions = product(form.basis, standard.from_mode);
  if (form.rank() < positions.rows) add_uninformed(positions, form.basis, normals(positions.rows, Stream::Uninformed));

  Draws draws;
  draws.mode = product(prior.root, product(form.basis, form.mode)).values;
  draws.coefficients = transposed(product(prior.root, positions));
  for (std::size_t j = 0; j < draws.mode.size(); ++j) {
    draws.mode[j] += prior.mean[j];
    for (std::size_t draw = 0; draw < sampling.draws; ++draw) draws.coefficients(draw, j) += draws.mode[j];
  }
  double least_loss = 0;
  for (std::size_t i = 0; i < data.y.size(); ++i)
    least_loss += data.weights[i] * data.family.response->least_loss(data.y[i]);
  for (std::size_t draw = 0; draw < sampling.draws; ++draw) {
    draws.dispersion.push_back(model.dispersion * variances[draw]);
    draws.deviance.push_back(2 * model.dispersion * (standard.loss[draw] - least_loss));
  }
  draws.candidates = std::move(standard.candidates);
  draws.grid = std::move(standard.grid);
  draws.run = machine->report();
  return draws;
}

}  // namespace clstats::glm
