// The backward pass: the recorded steps, latest first.
#include <algorithm>
#include <clstats/tensor/functions.hpp>

#include "tensor/anomaly.hpp"
#include "tensor/fusion.hpp"
#include "tensor/record.hpp"

namespace clstats {
namespace {

using namespace tensor;

struct Reached {
  std::shared_ptr<Step> step;
  Tensor grad;
};

Tensor checked_seed(const Tensor& result, const std::optional<Tensor>& seed) {
  const Array& array = array_of(result, "backward");
  if (!result.requires_grad()) {
    throw Error(
        "backward: this tensor depends on none that requires a gradient. Make its inputs with requires_grad, and "
        "compute it outside no_grad.");
  }
  if (seed) {
    require_gradient_of("backward", *seed, array);
    return wrap(array_of(*seed, "backward"));
  }
  if (array.size() != 1) {
    throw ShapeError("backward: a tensor of the shape " + describe(array.shape) +
                     " is not one number. Reduce it, as with sum(), or pass the gradient with respect to it.");
  }
  return wrap(
      Array{array.context, array.dtype, array.shape, packed_strides(array.shape), 0, array.context->one(array.dtype)});
}

/// The gradients of the steps that `wanted` picks. A failure leaves every step as it was.
std::vector<Reached> propagate(const Tensor& result, const std::optional<Tensor>& seed, bool retain_graph,
                               const std::function<bool(const Step&)>& wanted) {
  std::map<std::uint64_t, Reached, std::greater<>> waiting;
  const auto add = [&](const std::shared_ptr<Step>& step, const Tensor& grad) {
    const auto [entry, is_first] = waiting.try_emplace(step->order, Reached{step, grad});
    if (!is_first) entry->second.grad = entry->second.grad + grad;
  };
  const Tensor start = checked_seed(result, seed);
  const bool detect_anomaly = modes().detect_anomaly;
  const WithModes inside;
  add(value_of(result)->step, start);

  std::vector<Reached> found;
  std::vector<std::shared_ptr<Step>> done;
  while (!waiting.empty()) {
    const Reached next = std::move(waiting.extract(waiting.begin()).mapped());
    const Step& step = *next.step;
    if (wanted(step)) found.push_back(next);
    if (step.is_leaf) continue;
    if (!step.backward) {
      throw Error("backward: an earlier pass has freed what `" + step.name +
                  "` saved. Compute the result again, or give the earlier pass retain_graph.");
    }
    const Gradients gradients = step.backward(next.grad);
    for (std::size_t k = 0; k < step.inputs.size(); ++k) {
      if (!step.inputs[k] || !gradients[k]) continue;
      if (detect_anomaly) check_gradient(step.name, array_of(*gradients[k], ""), array_of(next.grad, ""));
      add(step.inputs[k], *gradients[k]);
    }
    if (!retain_graph) done.push_back(next.step);
  }
  for (const auto& step : done) step->release();
  return found;
}

/// In memory that nothing else sees, since a user's kernel may write to a gradient.
Tensor owned(const Tensor& grad) {
  const Array& array = array_of(grad, "");
  const bool alone = grad.variable().use_count() == 1 && array.buffer.use_count() == 1;
  return wrap(alone && array.is_contiguous() ? array : packed_copy(array));
}

}  // namespace

void Tensor::backward(const std::optional<Tensor>& seed, bool retain_graph) const {
  const std::vector<Reached> found = propagate(*this, seed, retain_graph, &Step::keeps_grad);
  const WithModes inside;
  for (const Reached& one : found) one.step->grad = one.step->grad ? *one.step->grad + one.grad : owned(one.grad);
}

std::vector<Tensor> gradients(const Tensor& result, const std::vector<Tensor>& sources,
                              const std::optional<Tensor>& seed, bool retain_graph) {
  std::vector<const Step*> steps;
  for (const Tensor& source : sources) {
    array_of(source, "gradients");
    if (!source.requires_grad()) {
      throw Error("gradients: source " + std::to_string(steps.size() + 1) +
                  " does not require a gradient. Make it with requires_grad.");
    }
    steps.push_back(value_of(source)->step.get());
  }
  const auto found =
      propagate(result, seed, retain_graph, [&](const Step& step) { return std::ranges::count(steps, &step) > 0; });
  std::vector<Tensor> ordered;
  for (std::size_t k = 0; k < sources.size(); ++k) {
    const auto reached = std::ranges::find(found, steps[k], [](const Reached& one) { return one.step.get(); });
    const Array& array = outline_of(sources[k]);
    ordered.push_back(reached != found.end() ? owned(reached->grad)
                                             : wrap(zeros(*array.context, array.dtype, array.shape)));
  }
  return ordered;
}

bool Tensor::requires_grad() const { return value_of(*this)->requires_grad; }

Tensor& Tensor::set_requires_grad(bool wanted) {
  if (wanted && !is_float(dtype())) {
    throw DTypeError("requires_grad: only floats have gradients, and this tensor is " + describe(dtype()) +
                     ". Convert it with astype().");
  }
  if (wanted == requires_grad()) return *this;
  Value value{{array_of(*this, "requires_grad")}, wanted};
  value.source.array.weak = false;
  if (wanted) value.step = std::make_shared<Step>("leaf", std::vector<std::shared_ptr<Step>>(), nullptr);
  variable_->value = std::make_shared<Value>(std::move(value));
  return *this;
}

void Tensor::retain_grad() const {
  array_of(*this, "retain_grad");
  if (!requires_grad()) throw Error("retain_grad: this tensor does not require a gradient.");
  value_of(*this)->step->keeps_grad = true;
}

std::optional<Tensor> Tensor::grad() const {
  const auto& step = value_of(*this)->step;
  return step ? step->grad : std::nullopt;
}

void Tensor::set_grad(const std::optional<Tensor>& grad) {
  if (grad) {
    require_gradient_of("grad", *grad, outline_of(*this));
    retain_grad();
  }
  if (const auto& step = value_of(*this)->step)
    step->grad = grad ? std::optional(wrap(array_of(*grad, ""))) : std::nullopt;
}

}  // namespace clstats
