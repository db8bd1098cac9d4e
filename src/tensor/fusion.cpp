#include "tensor/fusion.hpp"

#include <algorithm>

#include "tensor/materialize.hpp"

namespace clstats {
namespace tensor {

/// The outermost call of run_fused().
struct Fusion {
  const JitOptions& options;
  std::vector<std::weak_ptr<Variable>> watched{};
  Strings warnings{};
};

namespace {

void warn_once(const std::string& warning) {
  Fusion* const fusion = modes().fusion;
  if (fusion == nullptr || !fusion->options.on_warning || std::ranges::count(fusion->warnings, warning) > 0) return;
  fusion->warnings.push_back(warning);
  fusion->options.on_warning("jit_compile: " + warning);
}

void warn_of_length(const Value& last) {
  warn_once("`" + last.recipe->name() +
            "` breaks fusion, as the chain is too long for one kernel. It runs as several.");
}

void materialize_in_pieces(Value& value) {
  while (Value* const cut = try_materialize(value)) {
    warn_of_length(*cut);
    materialize_in_pieces(*cut);
  }
}

}  // namespace

Modes& modes() {
  thread_local Modes current;
  return current;
}

void break_fusion(std::string_view op) {
  if (modes().fusion == nullptr) return;
  warn_once("`" + std::string(op) +
            "` breaks fusion, so the function runs as several kernels. Only elementwise ops and one trailing "
            "reduction fuse; call the rest outside the compiled function.");
}

const Array& array_of(const Tensor& x, std::string_view user) {
  Value& value = *value_of(x);
  if (value.recipe && !user.empty()) break_fusion(user);
  materialize_in_pieces(value);
  return value.source.array;
}

void materialize_on_return(const Tensor& x) {
  if (value_of(x)->recipe && modes().fusion != nullptr) modes().fusion->watched.push_back(x.variable());
}

void materialize_watched() {
  if (modes().fusion == nullptr) return;
  for (const auto& watched : std::exchange(modes().fusion->watched, {})) {
    if (const auto variable = watched.lock()) materialize_in_pieces(*variable->value);
  }
}

Tensor make(Array outline, Recipe recipe) {
  constexpr int kMaxDepth = 128;  // chains are walked by recursion
  bool requires_grad = false;
  for (const auto& input : recipe.inputs) {
    requires_grad |= input->requires_grad;
    if (!input->recipe) continue;
    if (input->recipe->reducer || input->recipe->depth >= kMaxDepth) {
      input->recipe->reducer ? break_fusion(input->recipe->name()) : warn_of_length(*input);
      materialize_in_pieces(*input);
    } else {
      recipe.depth = std::max(recipe.depth, input->recipe->depth + 1);
    }
  }
  const Modes& now = modes();
  recipe.fast_math = now.fast_math;
  requires_grad &= now.grad_enabled && is_float(outline.dtype);
  Tensor result = wrap(Value{{std::move(outline)}, requires_grad, nullptr, std::move(recipe)});
  if (now.fusion == nullptr || now.detect_anomaly) materialize_in_pieces(*value_of(result));
  materialize_on_return(result);
  return result;
}

}  // namespace tensor

bool is_fusing() { return tensor::modes().fusion != nullptr; }

void run_fused(const std::function<void()>& body, const JitOptions& options) {
  using namespace tensor;
  Fusion fusion{options};
  Modes inner = modes();
  inner.fast_math |= options.fast_math;
  if (inner.fusion == nullptr) inner.fusion = &fusion;  // a nested call joins its caller's chains
  const WithModes fusing(inner);
  body();
  if (inner.fusion == &fusion) materialize_watched();
}

}  // namespace clstats
