#include "glm/linear_algebra.hpp"

#include <numeric>

#include "glm/eigen.hpp"
#include "glm/threads.hpp"
#include "runtime/fresh_memory.hpp"

namespace clstats::glm {
namespace {

using Dense = Eigen::MatrixXd;

Eigen::Map<Dense> view(Matrix& a) {
  return {a.values.data(), static_cast<Eigen::Index>(a.rows), static_cast<Eigen::Index>(a.columns)};
}

Eigen::Map<const Dense> view(const Matrix& a) {
  return {a.values.data(), static_cast<Eigen::Index>(a.rows), static_cast<Eigen::Index>(a.columns)};
}

template <class Expression>
Matrix evaluated(const Expression& expression) {
  Matrix result(expression.rows(), expression.cols());
  view(result) = expression;
  return result;
}

}  // namespace

Matrix as_column(std::vector<double> values) {
  Matrix column;
  column.rows = values.size();
  column.columns = 1;
  column.values = std::move(values);
  return column;
}

Matrix large_matrix(std::size_t rows, std::size_t columns) {
  Matrix result;
  result.rows = rows;
  result.columns = columns;
  result.values.reserve(rows * columns);
  runtime::touch_pages(std::as_writable_bytes(std::span(result.values.data(), rows * columns))).clear();
  result.values.resize(rows * columns);
  return result;
}

Matrix identity(std::size_t size) {
  Matrix result(size, size);
  view(result).setIdentity();
  return result;
}

Matrix stacked(const Matrix& above, const Matrix& below) {
  Matrix result = large_matrix(above.rows + below.rows, above.columns);
  view(result) << view(above), view(below);
  return result;
}

Matrix transposed(const Matrix& a) {
  Matrix result(a.columns, a.rows);
  // A few columns at a time stay in the cache.
  constexpr Eigen::Index kColumns = 64;
  for (Eigen::Index first = 0; first < view(a).cols(); first += kColumns) {
    const Eigen::Index count = std::min(kColumns, view(a).cols() - first);
    view(result).middleRows(first, count) = view(a).middleCols(first, count).transpose();
  }
  return result;
}

Matrix product(const Matrix& a, const Matrix& b) {
  Matrix result = large_matrix(a.rows, b.columns);
  // Threads share the longer side.
  Eigen::Map<Dense> whole = view(result);
  const Eigen::Index line_cost = view(a).cols() * std::min(whole.rows(), whole.cols());
  const Eigen::Index band = std::max<Eigen::Index>(5'000'000 / (line_cost + 1), 256);
  in_chunks(0, std::max(whole.rows(), whole.cols()), band, [&](Eigen::Index first, Eigen::Index end) {
    auto part = a.rows >= b.columns ? whole.block(first, 0, end - first, whole.cols())
                                    : whole.block(0, first, whole.rows(), end - first);
    part.noalias() =
        view(a).middleRows(part.startRow(), part.rows()) * view(b).middleCols(part.startCol(), part.cols());
  });
  return result;
}

double squared_length(std::span<const double> vector) {
  return std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0);
}

std::optional<Matrix> upper_root(const Matrix& a) {
  const Eigen::LLT<Dense> reversed(Dense(view(a).reverse()));
  if (reversed.info() != Eigen::Success) return std::nullopt;
  return evaluated(Dense(reversed.matrixL()).reverse());
}

std::optional<Matrix> accurate_cholesky(const Matrix& a) {
  const Eigen::LLT<Dense> factor{Dense(view(a))};
  const bool is_accurate = (factor.matrixLLT().diagonal().array().square() > 1e-5 * view(a).diagonal().array()).all();
  if (factor.info() != Eigen::Success || !is_accurate) return std::nullopt;
  return transposed(evaluated(Dense(factor.matrixL())));
}

Matrix solve(const Matrix& upper, Matrix b) {
  view(upper).triangularView<Eigen::Upper>().solveInPlace(view(b));
  return b;
}

Matrix solve_transposed(const Matrix& upper, Matrix b) {
  view(upper).transpose().triangularView<Eigen::Lower>().solveInPlace(view(b));
  return b;
}

Matrix triangular_factor(const Matrix& tall) {
  const Eigen::HouseholderQR<Dense> qr(view(tall));
  return evaluated(qr.matrixQR().topRows(qr.cols()).triangularView<Eigen::Upper>());
}

Matrix orthonormal_factor(const Matrix& tall) {
  const Eigen::HouseholderQR<Dense> qr(view(tall));
  Dense thin = Dense::Identity(qr.rows(), qr.cols());
  qr.householderQ().applyThisOnTheLeft(thin);
  return evaluated(thin);
}

SingularAxes singular_axes(const Matrix& square) {
  const Eigen::JacobiSVD<Dense, Eigen::NoQRPreconditioner> svd(view(square), Eigen::ComputeFullV);
  return {evaluated(svd.singularValues()).values, evaluated(svd.matrixV())};
}

}  // namespace clstats::glm
