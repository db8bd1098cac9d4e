#pragma once

#include "tensor/dtype.hpp"
#include "tensor/text.hpp"

namespace clstats::tensor {

/// A function that gives a user's C expression, with its parameters, its result, its real literals and `T` in the type
/// that `dtype` is computed in. One expression then serves float and double: fmax(x, 0.0f) is ambiguous for a double.
std::string define_function(const std::string& name, DType dtype, const Strings& parameters,
                            std::string_view expression);

}  // namespace clstats::tensor
