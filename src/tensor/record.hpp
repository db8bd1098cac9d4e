// Recording calls for the backward pass.
#pragma once

#include "tensor/value.hpp"

namespace clstats::tensor {

std::shared_ptr<Step> record_step(std::string name, std::vector<std::shared_ptr<Step>> inputs, GradFn backward);

/// `result` as a tensor made from `inputs`, which are materialized. `backward` gives a gradient for each.
Tensor record(const std::string& name, const std::vector<Tensor>& inputs, Array result, GradFn backward);

/// For an op that launches its own kernels. `forward` gets the inputs' values, which `backward` may keep.
using SavedGradFn =
    std::function<Gradients(const Tensor& grad, const std::vector<Tensor>& inputs, const Tensor& result)>;
Tensor run_apart(const std::string& name, const std::vector<Tensor>& inputs, const TensorFunction& forward,
                 const SavedGradFn& backward);

/// Throws unless the gradient has the array's shape, dtype and device.
void require_gradient_of(const std::string& call, const Tensor& gradient, const Array& array);

}  // namespace clstats::tensor
