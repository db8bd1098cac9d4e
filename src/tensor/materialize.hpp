#pragma once

#include "tensor/value.hpp"

namespace clstats::tensor {

/// Runs the chain of pending values that ends in `value` as one kernel, and records it as one step. If the chain needs
/// more arguments than a kernel can take, this does nothing, and gives the value to materialize first.
Value* try_materialize(Value& value);

}  // namespace clstats::tensor
