#include "rlang/recovery.hpp"

#include <algorithm>

#include "rlang/interpreter.hpp"
#include "rlang/scoped.hpp"

namespace clstats::rlang {

void Recovery::add(const Unsupported& unsupported) {
  for (const Refusal& refusal : unsupported.refusals()) {
    const auto is_same = [&](const Refusal& other) {
      return other.source.code == refusal.source.code && other.reason == refusal.reason;
    };
    if (refusal.reason.find(refused_value().what) == std::string::npos && std::ranges::none_of(refusals, is_same))
      refusals.push_back(refusal);
  }
}

std::optional<RValue> Interpreter::unless_refused(const Speculation& key, const std::function<RValue()>& attempt) {
  if (cx_.is_demanded(key)) return std::nullopt;
  const Scoped<Recovery*> strict(recovery_, nullptr);
  try {
    return attempt();
  } catch (const Unsupported& unsupported) {
    if (unsupported.is_final) throw;
    throw Demanded{{key}};
  }
}

RValue Interpreter::evaluate_with_recovery(const Expr& expr, int frame, Use use) {
  const State before = state_;
  const auto roll_back = checkpoint();
  recovery_->visited.insert(&expr);
  try {
    return evaluate_call(expr, frame, use);
  } catch (const Unsupported& unsupported) {
    if (unsupported.is_final) throw;
    recovery_->add(unsupported);
  }

  // The arguments that the call never came to may hold more.
  roll_back();
  state_ = before;
  const bool is_for = expr.is_call_to("for") && expr.arguments.size() == 3 && expr.arguments[0].value != nullptr;
  if (is_for) assign(expr.arguments[0].value->name, Recovery::refused_value(), frame);
  for (const Argument& argument : expr.arguments) {
    const Expr* code = argument.value;
    if (code == nullptr || code->kind != Expr::Kind::Call || code->is_call_to("~") || recovery_->visited.contains(code))
      continue;
    // The loop gives `break` and `next` somewhere to go.
    evaluate_on_trial(cx_.integer(1), [&](Value) {
      loop(cx_.integer(1), frame, [&](Value) { evaluate(*code, frame); });
      return RValue{};
    });
  }
  return Recovery::refused_value();
}

}  // namespace clstats::rlang
