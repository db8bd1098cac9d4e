#include "glm/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <Eigen/SVD>
#include <numeric>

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

Matrix transposed(const Matrix& a) { return evaluated(view(a).transpose()); }

Matrix product(const Matrix& a, const Matrix& b) {
  Matrix result(a.rows, b.columns);
  view(result).noalias() = view(a) * view(b);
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
