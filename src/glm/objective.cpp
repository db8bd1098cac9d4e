#include <algorithm>

#include "glm/inputs.hpp"
#include "glm/linear_algebra.hpp"
#include "glm/machine.hpp"

namespace clstats::glm {
namespace {

/// The prior's part of the objective.
Objective prior_objective(const Prior& prior, const Matrix& points) {
  Matrix centred = transposed(points);
  for (std::size_t k = 0; k < centred.values.size(); ++k) centred.values[k] -= prior.mean[k % centred.rows];
  const Matrix standard = solve(prior.root, std::move(centred));
  Objective result{std::vector<double>(points.rows), transposed(solve_transposed(prior.root, standard)), {}};
  for (std::size_t k = 0; k < standard.values.size(); ++k)
    result.value[k / standard.rows] += standard.values[k] * standard.values[k] / 2;
  return result;
}

/// Takes the points in batches, since each needs two values for every observation.
void add_likelihood(Machine& machine, const Data& data, const Matrix& points, Objective& result) {
  const std::size_t rows = data.x.rows;
  const std::size_t width = data.x.columns;
  const std::size_t room = std::min<std::size_t>(machine.traits().memory / 8, 1 << 28) / sizeof(double);
  const std::size_t batch = std::max<std::size_t>(std::min(room / (rows + width), points.rows), 1);
  const Memory design = machine.copy_of(transposed(data.x).values);
  const Memory offset = machine.copy_of(data.offset);
  const Memory y = machine.copy_of(data.y);
  const Memory weights = machine.copy_of(data.weights);
  const Memory values = machine.allocate(batch * rows * sizeof(double));
  const Memory slopes = machine.allocate(batch * rows * sizeof(double));
  const Memory sums = machine.allocate(batch * (width + 1) * sizeof(double));
  const auto as_int = [](std::size_t size) { return static_cast<std::int32_t>(size); };

  for (std::size_t first = 0; first < points.rows; first += batch) {
    machine.set_progress(static_cast<double>(first) / static_cast<double>(points.rows));
    const std::size_t count = std::min(batch, points.rows - first);
    Matrix some(count, width);
    for (std::size_t k = 0; k < some.values.size(); ++k) some.values[k] = points(first + k % count, k / count);
    const Memory at = machine.copy_of(some.values);
    machine.run({{"glm_evaluate_terms", &data.family},
                 0,
                 static_cast<std::int64_t>(count * rows),
                 {&at, as_int(count), as_int(width), &design, &offset, &y, &weights, &values, &slopes},
                 4.0 * as_int(width) + 100});
    machine.run({{"glm_sum_terms"},
                 0,
                 static_cast<std::int64_t>(count * (width + 1)),
                 {&values, &slopes, as_int(count), as_int(width), as_int(rows), &design, &sums},
                 4.0 * as_int(rows)});
    const std::vector<double> totals = machine.read(sums, 0, count * (width + 1));
    for (std::size_t k = 0; k < count * width; ++k) result.gradient(first + k % count, k / count) += totals[k];
    for (std::size_t k = 0; k < count; ++k) result.value[first + k] += totals[count * width + k];
  }
}

}  // namespace

Objective objective(const Model& model, const Prior& prior, const Matrix& at, const Execution& execution) {
  const Data data = checked_data(model, prior);
  if (prior.precision)
    throw Error("The objective is for a known dispersion. Use a normal prior, and give `dispersion`.");
  require_finite("`at`", at);
  if (at.columns != data.x.columns) {
    throw Error("`at` must have a column for each of the " + std::to_string(data.x.columns) +
                " coefficients, but has " + std::to_string(at.columns) + ". Each row is one point.");
  }
  const std::unique_ptr<Machine> machine = Machine::open(execution);
  Objective result = prior_objective(prior, at);
  add_likelihood(*machine, data, at, result);
  result.run = machine->report();
  return result;
}

}  // namespace clstats::glm
