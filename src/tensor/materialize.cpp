#include "tensor/materialize.hpp"

#include <algorithm>

#include "tensor/anomaly.hpp"
#include "tensor/chain_gradient.hpp"
#include "tensor/record.hpp"

namespace clstats::tensor {
namespace {

/// Flattens pending values into a chain, whose sources are the materialized values that they reach.
class Trace {
 public:
  /// Every device takes 1024 bytes of arguments. The backward kernel needs the most: its own, and three more arrays.
  explicit Trace(std::size_t rank)
      : array_bytes_(8 * (2 + static_cast<std::int64_t>(rank))), spare_bytes_(1024 - 64 - 4 * array_bytes_) {
    constexpr std::size_t kTypicalLength = 16;
    call.chain.instructions.reserve(kTypicalLength);
    seen_.reserve(kTypicalLength);
  }

  std::size_t visit(Value& value) {
    if (const auto seen = std::ranges::find(seen_, &value); seen != seen_.end()) return seen - seen_.begin();
    value.recipe ? add_op(value) : add_source(value);
    seen_.push_back(&value);
    return seen_.size() - 1;
  }

  /// The end of the longest part that fits in a kernel, if the whole does not.
  Value* cut() const { return spare_bytes_ < 0 ? deepest_ : nullptr; }

  ChainCall call;
  std::vector<std::shared_ptr<Step>> steps;

 private:
  void add_source(const Value& value) {
    const std::size_t place = call.chain.add(value.source);
    spare_bytes_ -= value.source.kind == Source::Kind::Number ? 8 : array_bytes_ * (value.requires_grad ? 2 : 1);
    if (!value.requires_grad) return;
    call.inputs.push_back({place, call.chain.sources.size() - 1});
    steps.push_back(value.step);
  }

  void add_op(Value& value) {
    const Recipe& recipe = *value.recipe;
    Instruction instruction{recipe.op, value.source.array.dtype, recipe.operand_dtype};
    for (const auto& input : recipe.inputs) {
      instruction.operands.push_back(visit(*input));
      instruction.detached |= input->requires_grad && !value.requires_grad && is_float(instruction.dtype);
    }
    call.chain.add(std::move(instruction));
    call.chain.fast_math &= recipe.fast_math;
    const bool fits = spare_bytes_ >= 0 || deepest_ == nullptr;
    if (fits && (deepest_ == nullptr || recipe.depth > deepest_->recipe->depth)) deepest_ = &value;
  }

  std::int64_t array_bytes_, spare_bytes_;
  std::vector<const Value*> seen_;
  Value* deepest_ = nullptr;
};

Array run_forward(ChainCall& call, const Array& outline) {
  Array result = allocate(*outline.context, outline.dtype, outline.shape);
  result.weak = outline.weak;
  if (!call.reducer) {
    run(call.chain, {call.shape, {{call.result, result}}});
    return result;
  }
  const Reducer& reducer = *call.reducer;
  const auto target = [&](std::size_t value, const Array& totals) {
    return Target{value, spread(totals, call.shape, reducer.axes), true};
  };
  Sweep sweep{call.shape, {target(call.result, result)}, reducer.axes, reducer.reduction};
  if (is_extreme(reducer.reduction)) {
    call.position = call.chain.add(Source::of_position(*outline.context, call.shape, reducer.axes));
    const DType other = reducer.gives_position ? call.chain.instructions[call.result].dtype : DType::Int64;
    const Array spare = allocate(*outline.context, other, outline.shape);
    call.winners = reducer.gives_position ? result : spare;
    sweep.targets = {target(call.result, reducer.gives_position ? spare : result), target(call.position, call.winners)};
  }
  run(call.chain, sweep);
  return result;
}

}  // namespace

Value* try_materialize(Value& value) {
  if (!value.recipe) return nullptr;
  Value& end = value.recipe->reducer ? *value.recipe->inputs[0] : value;
  Trace trace(end.source.array.rank());
  ChainCall& call = trace.call;
  call.chain.fast_math = value.recipe->fast_math;
  call.result = trace.visit(end);
  if (trace.cut() != nullptr && trace.cut() != &value) return trace.cut();
  call.shape = end.source.array.shape;
  call.reducer = value.recipe->reducer;

  Strings names = call.chain.op_names();
  if (call.reducer) names.emplace_back(call.reducer->name);
  const std::string name = names.size() == 1 ? names[0] : "fused(" + join(names) + ")";
  Array result = run_forward(call, value.source.array);
  if (modes().detect_anomaly) check_result(name, result, call.chain.sources);
  if (value.requires_grad) {
    value.step = record_step(name, std::move(trace.steps),
                             [saved = std::move(call)](const Tensor& grad) { return chain_gradients(saved, grad); });
  }
  value.source.array = std::move(result);
  value.recipe.reset();
  return nullptr;
}

}  // namespace clstats::tensor
