// The backward pass of a chain: one kernel, which computes the chain again and so needs only its sources saved.
#pragma once

#include "tensor/value.hpp"

namespace clstats::tensor {

struct ChainCall {
  struct Input {
    std::size_t value, source;
  };

  Chain chain;
  Shape shape;
  std::size_t result = 0;
  std::optional<Reducer> reducer;
  std::vector<Input> inputs;  ///< those that need a gradient
  /// For Max and Min: the value that is the position, and the position of each total.
  std::size_t position = 0;
  Array winners;
};

Gradients chain_gradients(const ChainCall& call, const Tensor& grad);

/// The gradient of an array that was broadcast from `shape`.
Tensor sum_to(const Tensor& grad, const Shape& shape);

}  // namespace clstats::tensor
