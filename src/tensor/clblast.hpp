#pragma once

#include "tensor/array.hpp"

namespace clstats::tensor {

/// Whether the library is installed.
bool has_clblast();

/// Whether a matrix lies in whole rows or whole columns, as CLBlast needs.
bool is_blas_matrix(const Array& matrix);

/// Queues `c = a b`, for float32 or float64 matrices.
void clblast_product(const Array& a, const Array& b, const Array& c);

}  // namespace clstats::tensor
