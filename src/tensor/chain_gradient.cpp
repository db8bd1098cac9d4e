#include "tensor/chain_gradient.hpp"

#include <clstats/tensor/functions.hpp>

#include "tensor/fusion.hpp"

namespace clstats::tensor {
namespace {

DType at_least_single(DType dtype) { return std::max(dtype, DType::Float32); }

/// `grad` times the product of the other factors. Dividing the product by a factor would fail at a zero.
Array product_seed(const ChainCall& call, const Array& grad) {
  const Array factors = allocate(*grad.context, grad.dtype, call.shape);
  run(call.chain, {call.shape, {{call.result, factors}}});
  Over over{std::vector<std::int64_t>{}, true};
  for (std::size_t axis = 0; axis < call.shape.size(); ++axis) {
    if (call.reducer->axes[axis]) over.axes->push_back(static_cast<std::int64_t>(axis));
  }
  const Tensor x = wrap(factors);
  const Tensor seed = fused([&] {
    const Tensor is_zero = x == 0;
    const Tensor nonzero = where(is_zero, 1, x);
    return wrap(grad) * where(sum(is_zero, over) > is_zero, 0, prod(nonzero, over) / nonzero);
  });
  return array_of(seed, "");
}

/// Adds to the chain the adjoint of its result, given that of what it was reduced to.
std::size_t add_seed(Chain& chain, const ChainCall& call, const Array& grad) {
  if (!call.reducer) return chain.add(Source{grad});
  Context& context = *grad.context;
  const Axes axes = call.reducer->axes;
  const Array repeated = spread(grad, call.shape, axes);
  const Reduction reduction = call.reducer->reduction;
  const std::size_t seed = chain.add(Source{reduction == Reduction::Product ? product_seed(call, repeated) : repeated});
  const DType dtype = at_least_single(grad.dtype);
  if (reduction == Reduction::Mean) {
    const std::size_t count = chain.add(Source::of_number(context, reduced_count(call.shape, axes), dtype));
    return chain.add({&builtin_op("divide"), dtype, dtype, false, {seed, count}});
  }
  if (!is_extreme(reduction)) return seed;
  const std::size_t winner = chain.add(Source{spread(call.winners, call.shape, axes)});
  const std::size_t wins = chain.add({&builtin_op("equal"), DType::Bool, DType::Int64, false, {call.position, winner}});
  const std::size_t zero = chain.add(Source::of_number(context, 0, dtype));
  return chain.add({&builtin_op("where"), dtype, dtype, false, {wins, seed, zero}});
}

}  // namespace

Gradients chain_gradients(const ChainCall& call, const Tensor& grad) {
  const Array& seed = array_of(grad, "");
  if (call.chain.instructions.size() == 1 && call.reducer->reduction == Reduction::Sum) {
    return {wrap(spread(seed, call.shape, call.reducer->axes))};
  }
  const auto array_for = [&](const ChainCall::Input& input) -> const Array& {
    return call.chain.sources[input.source].array;
  };

  // A kernel reduces over one set of axes. It takes the smallest that an input was broadcast along, which is often
  // part of the others'. What is then left to sum takes a kernel of its own.
  Sweep sweep{call.shape};
  for (const ChainCall::Input& input : call.inputs) {
    const Axes axes = repeated_axes(array_for(input).shape, call.shape);
    if (axes.any() && (sweep.axes.none() || axes.count() < sweep.axes.count())) sweep.axes = axes;
  }
  for (const ChainCall::Input& input : call.inputs) {
    const Array& array = array_for(input);
    const Axes axes = repeated_axes(array.shape, call.shape);
    const bool reduced = axes.any() && (axes & sweep.axes) == sweep.axes;
    const bool finished = axes.none() || axes == sweep.axes;
    const Shape shape = finished ? array.shape : reduced_shape(call.shape, reduced ? sweep.axes : Axes(), true);
    sweep.targets.push_back(
        {input.value, allocate(*array.context, finished ? array.dtype : at_least_single(array.dtype), shape), reduced});
  }
  Chain chain = call.chain;
  sweep.seed = {call.result, add_seed(chain, call, seed)};
  run(chain, sweep);

  Gradients gradients;
  for (std::size_t k = 0; k < call.inputs.size(); ++k) {
    const Array& array = array_for(call.inputs[k]);
    gradients.emplace_back(sum_to(wrap(std::move(sweep.targets[k].array)), array.shape).astype(array.dtype));
  }
  return gradients;
}

Tensor sum_to(const Tensor& grad, const Shape& shape) {
  if (grad.shape() == shape) return grad;
  const Array& array = array_of(grad, "");
  Array totals = allocate(*array.context, array.dtype, shape);
  reduce_into(array, totals);
  return wrap(std::move(totals));
}

}  // namespace clstats::tensor
