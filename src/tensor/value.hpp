// What a Tensor holds. A Variable names a Value, which never changes, except that it may be *pending*: it has a recipe
// and no memory until it is *materialized*. Outside jit_compile an op's result is materialized at once, as a chain of
// one.
#pragma once

#include <clstats/tensor/autograd.hpp>
#include <utility>

#include "tensor/sweep.hpp"

namespace clstats::tensor {

/// A recorded call, or a leaf.
struct Step {
  Step(std::string step_name, std::vector<std::shared_ptr<Step>> step_inputs, GradFn step_backward);
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  ~Step();

  /// Lets go of what the call saved.
  void release();

  std::string name;
  std::uint64_t order;                        ///< later than its inputs'
  std::vector<std::shared_ptr<Step>> inputs;  ///< null for those that need no gradient
  GradFn backward;
  bool is_leaf;
  bool keeps_grad;
  std::optional<Tensor> grad;
};

struct Reducer {
  const char* name;
  Reduction reduction;
  Axes axes;
  bool gives_position = false;
};

struct Value;

/// An elementwise op on the inputs, or else a reduction of the one input.
struct Recipe {
  const Op* op = nullptr;
  DType operand_dtype{};
  std::vector<std::shared_ptr<Value>> inputs{};
  std::optional<Reducer> reducer{};
  bool fast_math = false;
  int depth = 0;

  std::string name() const { return op != nullptr ? op->name : reducer->name; }
};

struct Value {
  Source source;
  bool requires_grad = false;
  std::shared_ptr<Step> step{};  ///< once a value that requires a gradient is materialized
  std::optional<Recipe> recipe{};
};

struct Variable {
  std::shared_ptr<Value> value;
};

struct Fusion;

struct Modes {
  bool grad_enabled = true;
  bool detect_anomaly = false;
  bool fast_math = false;
  Fusion* fusion = nullptr;
};

/// This thread's.
Modes& modes();

/// Sets the modes for a scope. By default that is for the inside of an op: nothing is recorded, checked or put off.
class WithModes {
 public:
  explicit WithModes(Modes inner = {.grad_enabled = false}) : outer_(std::exchange(modes(), inner)) {}
  WithModes(const WithModes&) = delete;
  WithModes& operator=(const WithModes&) = delete;
  ~WithModes() { modes() = outer_; }

 private:
  Modes outer_;
};

inline const std::shared_ptr<Value>& value_of(const Tensor& x) { return x.variable()->value; }
/// Of a pending value, only the context, dtype and shape are known.
inline const Array& outline_of(const Tensor& x) { return value_of(x)->source.array; }
inline Tensor wrap(Value value) {
  return Tensor(std::make_shared<Variable>(Variable{std::make_shared<Value>(std::move(value))}));
}
inline Tensor wrap(Array array) { return wrap(Value{{std::move(array)}}); }

}  // namespace clstats::tensor
