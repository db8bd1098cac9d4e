#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/draws.hpp"
#include "rlang/import.hpp"
#include "rlang/scoped.hpp"

namespace clstats::rlang {
namespace {

constexpr int kMaxDepth = 600;
constexpr int kMaxSteps = 1'000'000;
constexpr std::size_t kMaxValues = 1'000'000;

/// Whether `expr` holds an assignment to the variable by one of these operators.
bool assigns(const Expr& expr, const std::string& name, std::initializer_list<std::string_view> operators) {
  if (std::ranges::any_of(operators, [&](auto op) { return expr.is_call_to(op); }) && !expr.arguments.empty()) {
    const Expr* target = expr.arguments[0].value;
    while (target != nullptr && target->kind == Expr::Kind::Call && !target->arguments.empty())
      target = target->arguments[0].value;
    if (target == nullptr || target->kind != Expr::Kind::Symbol || target->name == name) return true;
  }
  return (expr.head != nullptr && assigns(*expr.head, name, operators)) ||
         std::ranges::any_of(expr.arguments, [&](const Argument& argument) {
           return argument.value != nullptr && assigns(*argument.value, name, operators);
         });
}

bool holds_closure(const RValue& value) {
  const List* list = list_in(value);
  return std::holds_alternative<Closure>(value) ||
         (list != nullptr && std::ranges::any_of(list->fields, holds_closure));
}

/// Whether a body's value may be, or hold, a function that it made, which can force the arguments after the call.
bool may_return_function(const Expr& expr) {
  if (expr.is_call_to("sapply") || expr.is_call_to("vapply")) return false;
  return expr.kind == Expr::Kind::Function || std::ranges::any_of(expr.arguments, [](const Argument& argument) {
           return argument.value != nullptr && may_return_function(*argument.value);
         });
}

std::string dots_variable(std::size_t index) { return ".." + std::to_string(index + 1); }

}  // namespace

Interpreter::Interpreter(Context& cx, Handle environment) : cx_(cx) {
  state_.frames[kTopFrame] = std::make_shared<Frame>(Frame{.closure = {.environment = environment}});
  state_.stream = cx.seed();
  state_.draws = cx.zero({ir::Scalar::Long});
}

Values Interpreter::next_draw() {
  Value elements_before = cx_.parameter(kElementsBeforeSlot, ir::Scalar::Int, {.low = 0});
  Values place{state_.stream, cx_.add(elements_before, cx_.element()), state_.draws};
  state_.draws = cx_.add(state_.draws, cx_.constant(ir::Literal::of(std::int64_t{1})));
  return place;
}

RValue Interpreter::evaluate(const Expr& expr, int frame, Use use) {
  if (expr.kind == Expr::Kind::Constant) return import_constant(cx_, expr.source);
  if (expr.kind == Expr::Kind::Function) return Closure{&expr, frame};

  const bool quotable = !frame_of(frame).in_prelude && expr.source != nullptr;
  const Scoped place(cx_.where,
                     {&expr, quotable ? &expr : cx_.where.user_call, quotable ? frame : cx_.where.user_frame});
  const Scoped depth(depth_, depth_ + 1);
  if (depth_ > kMaxDepth) give_up("expressions and calls are nested more than 600 deep");
  if (++steps_ > kMaxSteps || cx_.function().value_count() > kMaxValues)
    give_up(
        "the function is too large once its calls are inlined (over a million steps); use a loop for repeated calls");
  if (expr.kind == Expr::Kind::Symbol) return find_variable(expr.name, frame);
  return recovery_ != nullptr && quotable ? evaluate_with_recovery(expr, frame, use) : evaluate_call(expr, frame, use);
}

void Interpreter::give_up(const std::string& reason) {
  is_exhausted_ = true;
  cx_.refuse(reason);
}

RValue Interpreter::evaluate_call(const Expr& expr, int frame, Use use) {
  const Expr& head = *expr.head;
  const RValue function = head.kind == Expr::Kind::Symbol ? find_function(head.name, frame) : evaluate(head, frame);
  return call(function, expand(expr.arguments, frame), frame, use);
}

std::vector<Actual> Interpreter::expand(std::span<const Argument> arguments, int frame) {
  std::vector<Actual> actuals;
  for (const Argument& argument : arguments) {
    if (argument.value == nullptr || !argument.value->is_symbol("...")) {
      actuals.push_back({argument.name, argument.value, frame});
      continue;
    }
    int owner = frame;
    while (owner >= 0 && !frame_of(owner).dots) owner = frame_of(owner).closure.frame;
    if (owner < 0) cx_.refuse("`...` belongs to a function outside the call; pass it on as arguments of FUN");
    const auto tags = frame_of(owner).dots.value_or(std::vector<std::string>{});
    for (std::size_t k = 0; k < tags.size(); ++k) {
      if (k == dots_symbols_.size()) dots_symbols_.push_back({.kind = Expr::Kind::Symbol, .name = dots_variable(k)});
      const Binding& binding = frame_of(owner).variables.at(dots_symbols_[k].name);
      const bool is_empty = binding.promise == nullptr && !may_hold(binding.is_set);
      actuals.push_back({tags[k], is_empty ? nullptr : &dots_symbols_[k], owner});
    }
  }
  return actuals;
}

RValue Interpreter::call(const RValue& function, std::vector<Actual> actuals, int frame, Use use) {
  if (const auto* closure = std::get_if<Closure>(&function)) return call_closure(*closure, std::move(actuals), use);
  const auto* builtin = std::get_if<BuiltinFunction>(&function);
  if (builtin == nullptr) cx_.refuse("a function is needed here, but this is " + describe(function));
  return call_builtin(builtin->name, std::move(actuals), frame, use);
}

/// Arguments are lazy, as in R. Those that cannot tell when they are evaluated are evaluated at once, which spares
/// loops from carrying them.
Binding Interpreter::bind(const Actual& actual, bool may_be_forced_later) {
  Binding binding{.is_set = cx_.boolean(true), .value = actual.value, .is_formal = true};
  if (actual.has_value()) return binding;
  if (actual.is_empty()) return {.is_set = cx_.boolean(false), .is_formal = true, .is_missing = true};
  const Expr& expr = *actual.expr;
  bool is_timeless = expr.kind == Expr::Kind::Constant || expr.kind == Expr::Kind::Function;
  if (expr.kind == Expr::Kind::Symbol) {
    // The nearest variable of that name must be set, and out of reach of `<<-`.
    int owner = actual.frame;
    while (!frame_of(owner).variables.contains(expr.name) && frame_of(owner).closure.frame >= 0)
      owner = frame_of(owner).closure.frame;
    const Frame& frame = frame_of(owner);
    const auto found = frame.variables.find(expr.name);
    if (found == frame.variables.end()) {
      is_timeless = cx_.host().find(frame.closure.environment, expr.name, false) != nullptr;
    } else {
      const Expr& scope = *frame.closure.function;
      is_timeless = found->second.is_set == cx_.boolean(true) && !assigns(scope, expr.name, {"<<-"}) &&
                    !(may_be_forced_later && assigns(scope, expr.name, {"<-", "=", "for"}));
      binding.is_missing = owner == actual.frame && found->second.is_missing && found->second.promise == nullptr &&
                           !may_hold(found->second.is_set);
    }
  }
  if (is_timeless) {
    binding.value = evaluate(expr, actual.frame);
    return binding;
  }
  return {cx_.boolean(false), {}, &expr, actual.frame, true, binding.is_missing};
}

RValue Interpreter::call_closure(const Closure& closure, std::vector<Actual> actuals, Use use) {
  const Expr& function = *closure.function;
  const bool in_prelude =
      closure.frame >= 0 ? frame_of(closure.frame).in_prelude : cx_.host().is_prelude(closure.environment);
  // Lazy arguments and nested applies enter a function again without recursion, but not this often.
  // error recovery goes on past each refusal, and so would take every path through the recursion.
  constexpr int kMaxEntries = 12;
  const auto entries = std::ranges::count(running_, &function, &Closure::function);
  if (entries == kMaxEntries || (recovery_ != nullptr && entries > 0 && recovery_->recursive.contains(&function))) {
    if (recovery_ != nullptr) recovery_->recursive.insert(&function);
    cx_.refuse("recursion cannot run on the device; write it as a loop");
  }
  auto running = running_;
  running.push_back(closure);
  const Scoped entered(running_, running);

  std::vector<std::string> formals;
  for (const Argument& formal : function.arguments) formals.push_back(formal.name);
  const Matched matched = match_arguments(cx_, formals, std::move(actuals));

  const bool may_be_forced_later = !in_prelude && may_return_function(*function.head);
  const int id = next_frame_++;
  Frame frame{.closure = closure, .in_prelude = in_prelude};
  for (const Argument& formal : function.arguments) {
    if (formal.name == "...") {
      auto& tags = frame.dots.emplace();
      for (const Actual& actual : matched.dots) {
        frame.variables[dots_variable(tags.size())] = bind(actual, may_be_forced_later);
        tags.push_back(actual.name);
      }
    } else if (const auto actual = matched.named.find(formal.name); actual != matched.named.end()) {
      frame.variables[formal.name] = bind(actual->second, may_be_forced_later);
    } else if (formal.value != nullptr && formal.value->kind == Expr::Kind::Constant) {
      frame.variables[formal.name] = {
          cx_.boolean(true), import_constant(cx_, formal.value->source), nullptr, id, true, true};
    } else {
      frame.variables[formal.name] = {cx_.boolean(false), {}, formal.value, id, true, true};
    }
  }
  state_.frames[id] = std::make_shared<Frame>(std::move(frame));
  RValue result = dereference(*this, run_body(*function.head, id, use), id);
  if (!holds_closure(result)) state_.frames.erase(id);
  return result;
}

}  // namespace clstats::rlang
