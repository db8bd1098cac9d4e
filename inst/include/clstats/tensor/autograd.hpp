// Reverse-mode gradients. An op on a tensor that requires a gradient is recorded, unless a NoGrad is in force.
// Modes and tapes belong to the thread that set them.
#pragma once

#include <clstats/tensor/tensor.hpp>

namespace clstats {

namespace tensor {
struct Recording;
}

/// An op made a NaN while DetectAnomaly was in force.
class AnomalyError : public Error {
 public:
  using Error::Error;
};

/// These return the previous setting.
bool set_grad_enabled(bool enabled);
bool set_detect_anomaly(bool enabled);

template <bool (*Set)(bool), bool Default>
class ScopedMode {
 public:
  explicit ScopedMode(bool setting = Default) : outer_(Set(setting)) {}
  ScopedMode(const ScopedMode&) = delete;
  ScopedMode& operator=(const ScopedMode&) = delete;
  ~ScopedMode() { Set(outer_); }

 private:
  bool outer_;
};

using NoGrad = ScopedMode<set_grad_enabled, false>;
/// Runs each op by itself, forward and backward, and waits to look for NaN in its result.
using DetectAnomaly = ScopedMode<set_detect_anomaly, true>;

/// The gradients of `result` with respect to `sources`, zero for those it does not depend on. No grad() changes.
std::vector<Tensor> gradients(const Tensor& result, const std::vector<Tensor>& sources,
                              const std::optional<Tensor>& seed = {}, bool retain_graph = false);

/// The list of the calls that are recorded from its making until stop().
class Tape {
 public:
  Tape();
  void stop();

  /// The names of the calls that a backward pass could still reach, in order.
  std::vector<std::string> operations() const;
  void backward(const Tensor& loss, const std::optional<Tensor>& seed = {}) const { loss.backward(seed); }

 private:
  std::shared_ptr<tensor::Recording> recording_;
};

/// One for each input of an op, or none where the input has no gradient.
using Gradients = std::vector<std::optional<Tensor>>;
using GradFn = std::function<Gradients(const Tensor& grad_out)>;
using TensorFunction = std::function<Tensor(const std::vector<Tensor>&)>;

/// `forward(inputs)`, as one op whose backward pass is `grad_fn`. Neither is itself recorded.
Tensor apply_op(const TensorFunction& forward, const GradFn& grad_fn, const std::vector<Tensor>& inputs,
                const std::string& name = "apply_op");

/// What is left out is chosen for the inputs' dtype.
struct GradcheckOptions {
  std::optional<double> eps{}, atol{}, rtol{};
};

/// Holds `f`'s gradients against central differences, in the inputs that require one, or else in all float inputs.
/// Describes the first disagreement, if there is one.
std::optional<std::string> find_gradient_fault(const TensorFunction& f, const std::vector<Tensor>& inputs,
                                               const GradcheckOptions& options = {});

/// The same, but throws an Error with the description.
inline bool gradcheck(const TensorFunction& f, const std::vector<Tensor>& inputs,
                      const GradcheckOptions& options = {}) {
  if (const auto fault = find_gradient_fault(f, inputs, options)) throw Error(*fault);
  return true;
}

}  // namespace clstats
