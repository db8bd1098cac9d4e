// The dense algebra that the sampler needs. Eigen does the work, and stays out of every other file.
#pragma once

#include <clstats/glm.hpp>
#include <span>

namespace clstats::glm {

Matrix as_column(std::vector<double> values);
/// Zeros, whose page faults are taken on several threads.
Matrix large_matrix(std::size_t rows, std::size_t columns);
Matrix identity(std::size_t size);
Matrix stacked(const Matrix& above, const Matrix& below);
Matrix transposed(const Matrix& a);
Matrix product(const Matrix& a, const Matrix& b);
double squared_length(std::span<const double> vector);

/// The upper triangular U with U U' = a, if `a` is positive definite.
std::optional<Matrix> upper_root(const Matrix& a);

/// The upper triangular U with U' U = a, if `a` is positive definite and no pivot loses more than five digits.
std::optional<Matrix> accurate_cholesky(const Matrix& a);

/// The x with upper x = b, and the x with upper' x = b.
Matrix solve(const Matrix& upper, Matrix b);
Matrix solve_transposed(const Matrix& upper, Matrix b);

/// R and Q of the thin QR factorisation of a matrix with at least as many rows as columns.
Matrix triangular_factor(const Matrix& tall);
Matrix orthonormal_factor(const Matrix& tall);

struct SingularAxes {
  std::vector<double> values;  ///< Largest first.
  Matrix vectors;              ///< The right singular vectors, in columns.
};

SingularAxes singular_axes(const Matrix& square);

}  // namespace clstats::glm
