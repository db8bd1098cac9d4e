#include "glm/evaluator.hpp"

#include <algorithm>
#include <iterator>

namespace clstats::glm {
namespace {

std::vector<double> marks(std::size_t observations, std::size_t rows) {
  Matrix parts(rows, 2);
  for (std::size_t i = 0; i < rows; ++i) parts(i, i < observations ? 0 : 1) = 1;
  return std::move(parts.values);
}

}  // namespace

Evaluator::Evaluator(Machine& machine, const Data& data, const Matrix& design, const std::vector<double>& offset)
    : machine_(machine),
      data_(data),
      rows_(static_cast<std::int64_t>(design.rows)),
      width_(static_cast<std::int64_t>(design.columns)),
      design_(machine.copy_of(design.values)),
      offset_(machine.copy_of(offset)),
      y_(machine.copy_of(data.y)),
      weights_(machine.copy_of(data.weights)),
      parts_(machine.copy_of(marks(data.y.size(), design.rows))) {}

Matrix Evaluator::sum_over_rows(const Scratch& left, std::int64_t height, const Factor& right) {
  multiply_in_slices(machine_, left.memory, height, right, sums_);
  return machine_.read_matrix(sums_.memory, height, right.width);
}

void Evaluator::evaluate_terms(const std::vector<double>& scales, bool wants_values) {
  const std::int64_t points = std::ssize(scales);
  const std::int64_t observations = std::ssize(data_.y);
  const Task task{{"glm_evaluate_terms", &data_.family},
                  0,
                  points * rows_,
                  {points, observations, &offset_, &y_, &weights_, &scales_, scaled_, std::int32_t{wants_values},
                   values_.reserve(machine_, points * rows_), &derivatives_.memory},
                  100};
  if (!data_.loss) return machine_.queue(task);

  // The kernel serves the prior's rows, and the caller's function then overwrites the observations'.
  Matrix eta = machine_.read_matrix(derivatives_.memory, points, observations);
  const std::vector<double> offset = machine_.read(offset_, 0, observations);
  for (std::size_t k = 0; k < eta.values.size(); ++k) eta.values[k] += offset[k / points];
  machine_.queue(task);
  Losses losses = data_.losses_at(eta);
  for (std::size_t k = 0; k < eta.values.size(); ++k) {
    const double weight = data_.weights[k / points] * scales[k % points];
    losses.value[k] *= weight;
    losses.slope[k] *= weight;
  }
  if (wants_values) machine_.write(values_.memory, losses.value);
  machine_.write(derivatives_.memory, losses.slope);
}

Evaluator::Parts Evaluator::evaluate(const Memory& points, const std::vector<double>& scales, Wanted wanted) {
  const std::int64_t height = std::ssize(scales);
  if (scales != last_scales_) scales_ = machine_.copy_of(last_scales_ = scales);
  multiply(machine_, points, height, {&design_, width_, rows_, rows_, 1}, derivatives_);
  evaluate_terms(scales, wanted != Wanted::Gradient);
  if (wanted != Wanted::Loss)
    multiply_in_slices(machine_, derivatives_.memory, height, {&design_, rows_, width_, 1, rows_}, gradient_);
  if (wanted == Wanted::Gradient) return {};
  const std::vector<double> sums = sum_over_rows(values_, height, {&parts_, rows_, 2, 1, rows_}).values;
  return {{sums.begin(), sums.begin() + height}, {sums.begin() + height, sums.end()}};
}

Evaluator::Values Evaluator::at(const Matrix& points) {
  // The points go in batches, since each needs two values for every row.
  const std::size_t room = std::min<std::size_t>(machine_.traits().memory / 8, 1 << 28) / sizeof(double);
  const std::size_t batch = padded_height(static_cast<std::int64_t>(room) / (rows_ + width_) + 1);
  Values result{Matrix(points.rows, points.columns), {}};
  for (std::size_t first = 0; first < points.rows; first += batch) {
    const std::size_t count = std::min(batch, points.rows - first);
    const std::int64_t height = padded_height(static_cast<std::int64_t>(count));
    Matrix some(height, width_);
    for (std::size_t j = 0; j < some.columns; ++j)
      std::copy_n(&points.values[first + j * points.rows], count, &some(0, j));
    const Parts loss = evaluate(machine_.copy_of(some.values), std::vector(height, 1.0), Wanted::Both);
    const Matrix slopes = machine_.read_matrix(gradient(), height, width_);
    for (std::size_t j = 0; j < some.columns; ++j)
      std::copy_n(&slopes.values[j * height], count, &result.gradient(first, j));
    std::copy_n(loss.likelihood.begin(), count, std::back_inserter(result.likelihood));
  }
  return result;
}

Evaluator::Expansion Evaluator::expand(const std::vector<double>& point, const std::vector<double>& anchors) {
  const std::int64_t height = padded_height(width_ + 1);
  const Memory at = machine_.copy_of(point);
  const Memory around = machine_.copy_of(anchors.empty() ? point : anchors);
  machine_.queue(
      {{"glm_expand_terms", &data_.family},
       0,
       rows_,
       {&at, width_, rows_, &design_, &offset_, &y_, &weights_, std::int32_t{!anchors.empty()}, &around, height,
        values_.reserve(machine_, GLM_TILE_ROWS * rows_), derivatives_.reserve(machine_, height * rows_)},
       100 + 4.0 * static_cast<double>(width_)});
  const Matrix totals = sum_over_rows(values_, GLM_TILE_ROWS, {&parts_, rows_, 1, 1, rows_});
  const Matrix sums = sum_over_rows(derivatives_, height, {&design_, rows_, width_, 1, rows_});
  Expansion expansion{totals(0, 0), totals(1, 0), Matrix(width_, 1), Matrix(width_, width_)};
  for (std::int64_t j = 0; j < width_; ++j) {
    expansion.gradient(j, 0) = sums(width_, j);
    for (std::int64_t i = 0; i < width_; ++i) expansion.hessian(i, j) = sums(i, j);
  }
  return expansion;
}

}  // namespace clstats::glm
