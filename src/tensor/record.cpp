#include "tensor/record.hpp"

#include <algorithm>

#include "tensor/anomaly.hpp"
#include "tensor/fusion.hpp"

namespace clstats {
namespace tensor {

struct Recording {
  std::vector<std::weak_ptr<Step>> steps;
  bool stopped = false;
};

namespace {

std::atomic<std::uint64_t> steps_made = 0;
thread_local std::vector<std::weak_ptr<Recording>> recordings;

bool is_spent(const std::weak_ptr<Step>& step) {
  const auto alive = step.lock();
  return !alive || !alive->backward;
}

void add_to_tapes(const std::shared_ptr<Step>& step) {
  std::erase_if(recordings, [&](const std::weak_ptr<Recording>& weak) {
    const auto recording = weak.lock();
    if (!recording || recording->stopped) return true;
    // So that one tape around a whole training loop does not grow.
    if (recording->steps.size() == recording->steps.capacity()) std::erase_if(recording->steps, is_spent);
    recording->steps.push_back(step);
    return false;
  });
}

void check_gradients(const std::string& name, const Gradients& gradients, const std::vector<Array>& inputs) {
  if (gradients.size() != inputs.size()) {
    throw Error(name + ": grad_fn gave " + std::to_string(gradients.size()) + " gradients for " +
                std::to_string(inputs.size()) + " inputs. It must give one for each, or none in its place.");
  }
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (gradients[k] && is_float(inputs[k].dtype)) require_gradient_of(name + "'s grad_fn", *gradients[k], inputs[k]);
  }
}

/// Materializes the inputs and runs `forward` on them, as one op.
Array run_as_one_op(const std::string& name, const std::vector<Tensor>& inputs,
                    const std::function<Tensor()>& forward) {
  break_fusion(name);
  std::vector<Source> operands;
  for (const Tensor& input : inputs) operands.push_back({array_of(input, name)});
  Array result = [&] {
    const WithModes inside;
    return array_of(forward(), "");
  }();
  if (modes().detect_anomaly) check_result(name, result, operands);
  return result;
}

}  // namespace

Step::Step(std::string step_name, std::vector<std::shared_ptr<Step>> step_inputs, GradFn step_backward)
    : name(std::move(step_name)),
      order(steps_made++),
      inputs(std::move(step_inputs)),
      backward(std::move(step_backward)),
      is_leaf(!backward),
      keeps_grad(is_leaf) {}

Step::~Step() { release(); }

void Step::release() {
  // A long recurrence would overflow the stack if each step destroyed its inputs.
  std::vector<std::shared_ptr<Step>> held = std::exchange(inputs, {});
  backward = nullptr;
  while (!held.empty()) {
    const std::shared_ptr<Step> step = std::move(held.back());
    held.pop_back();
    if (step.use_count() == 1) std::ranges::move(step->inputs, std::back_inserter(held));
  }
}

std::shared_ptr<Step> record_step(std::string name, std::vector<std::shared_ptr<Step>> inputs, GradFn backward) {
  auto step = std::make_shared<Step>(std::move(name), std::move(inputs), std::move(backward));
  add_to_tapes(step);
  return step;
}

Tensor record(const std::string& name, const std::vector<Tensor>& inputs, Array result, GradFn backward) {
  Value value{{std::move(result)}};
  value.requires_grad =
      modes().grad_enabled && is_float(value.source.array.dtype) && std::ranges::any_of(inputs, &Tensor::requires_grad);
  if (value.requires_grad) {
    std::vector<std::shared_ptr<Step>> steps;
    for (const Tensor& input : inputs) steps.push_back(value_of(input)->step);
    value.step = record_step(name, std::move(steps), std::move(backward));
    value.source.array.weak = false;
  }
  return wrap(std::move(value));
}

Tensor run_apart(const std::string& name, const std::vector<Tensor>& inputs, const TensorFunction& forward,
                 const SavedGradFn& backward) {
  std::vector<Tensor> saved;
  const Array result = run_as_one_op(name, inputs, [&] {
    for (const Tensor& input : inputs) saved.push_back(input.detach());
    return forward(saved);
  });
  return record(name, inputs, result, [=](const Tensor& grad) { return backward(grad, saved, wrap(result)); });
}

void require_gradient_of(const std::string& call, const Tensor& gradient, const Array& array) {
  require_same_device(call, *outline_of(gradient).context, *array.context);
  if (gradient.shape() != array.shape) {
    throw ShapeError(call + ": the gradient has the shape " + describe(gradient.shape()) + ", and its tensor " +
                     describe(array.shape) + ". They must be equal.");
  }
  if (gradient.dtype() != array.dtype) {
    throw DTypeError(call + ": the gradient is " + describe(gradient.dtype()) + ", and its tensor " +
                     describe(array.dtype) + ". Convert it with astype().");
  }
}

}  // namespace tensor

using namespace tensor;

bool set_grad_enabled(bool enabled) { return std::exchange(modes().grad_enabled, enabled); }
bool set_detect_anomaly(bool enabled) { return std::exchange(modes().detect_anomaly, enabled); }

Tape::Tape() : recording_(std::make_shared<Recording>()) {
  std::erase_if(recordings, [](const std::weak_ptr<Recording>& recording) { return recording.expired(); });
  recordings.push_back(recording_);
}

void Tape::stop() { recording_->stopped = true; }

std::vector<std::string> Tape::operations() const {
  Strings names;
  for (const auto& step : recording_->steps) {
    if (!is_spent(step)) names.push_back(step.lock()->name);
  }
  return names;
}

Tensor apply_op(const TensorFunction& forward, const GradFn& grad_fn, const std::vector<Tensor>& inputs,
                const std::string& name) {
  materialize_watched();
  Array result = run_as_one_op(name, inputs, [&] { return forward(inputs); });
  std::vector<Array> arrays;
  std::vector<std::weak_ptr<Variable>> variables;
  for (const Tensor& input : inputs) {
    arrays.push_back(outline_of(input));
    variables.push_back(input.variable());
  }
  return record(name, inputs, std::move(result), [=](const Tensor& grad) {
    if (!grad_fn) throw Error("`" + name + "` has no derivative. Give apply_op() a grad_fn, or detach() its inputs.");
    // grad_fn reads its inputs through variables of its own, which must still hold what forward saw.
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      const auto variable = variables[k].lock();
      if (!variable || variable->value->source.array.buffer == arrays[k].buffer) continue;
      throw Error(name + ": input " + std::to_string(k + 1) +
                  " was assigned to before the backward pass, so grad_fn would see other values. Write `x = x + y` for "
                  "`x += y`.");
    }
    // A single number may be the context's own 1, which grad_fn's kernels must not write to.
    Gradients gradients = grad_fn(grad.size() == 1 ? grad.copy() : grad.contiguous());
    check_gradients(name, gradients, arrays);
    return gradients;
  });
}

}  // namespace clstats
