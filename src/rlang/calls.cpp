#include <algorithm>
#include <utility>

#include "ir/interrupt.hpp"
#include "rlang/builtins.hpp"
#include "rlang/draws.hpp"
#include "rlang/import.hpp"
#include "rlang/leaves.hpp"
#include "rlang/scoped.hpp"

namespace clstats::rlang {
namespace {

constexpr int kMaxDepth = 600;
constexpr std::int64_t kMaxSteps = 1'000'000;
constexpr std::int64_t kStepsBetweenPolls = 4096;
constexpr std::size_t kMaxValues = 1'000'000;

/// Whether a body's value may be, or hold, a function that it made, which can force the arguments after the call.
bool may_return_function(const Expr& expr) {
  if (expr.is_call_to("sapply") || expr.is_call_to("vapply")) return false;
  return expr.kind == Expr::Kind::Function || std::ranges::any_of(expr.arguments, [](const Argument& argument) {
           return argument.value != nullptr && may_return_function(*argument.value);
         });
}

/// Its code takes its own call apart, which ours need not.
bool is_made_by_vectorize(const Closure& closure) {
  return closure.source != nullptr && mentions(*closure.function, "vectorize.args") &&
         mentions(*closure.function, "match.call");
}

Context::Place place_of(const Expr& expr, const Frame& frame, int frame_id, Context::Place outer) {
  outer.expr = &expr;
  if (frame.in_prelude || expr.source == nullptr) return outer;
  outer.user_call = &expr;
  outer.user_frame = frame_id;
  outer.package_function = frame.package_function;
  if (frame.package_function == nullptr) outer.around = std::exchange(outer.quoted, &expr);
  return outer;
}

std::string dots_variable(std::size_t index) { return ".." + std::to_string(index + 1); }

}  // namespace

Interpreter::Interpreter(Context& cx, Handle environment, Effort& effort) : cx_(cx), effort_(effort) {
  cx.signaller = &conditions_;
  state_.frames[kTopFrame] = std::make_shared<Frame>(Frame{.closure = {.environment = environment}});
  state_.stream = cx.seed();
  state_.element = cx.add(cx.parameter(kElementsBeforeSlot, ir::Scalar::Int, {.low = 0}), cx.element());
  state_.draws = cx.zero({ir::Scalar::Long});
}

Values Interpreter::next_draw(const std::string& generator) {
  Values place{state_.stream, state_.element, state_.draws};
  if (!generator.empty()) cx_.note_draw();
  if (cx_.logs_draws() && !generator.empty()) log_draw(cx_, generator, place);
  state_.draws = cx_.add(state_.draws, cx_.constant(ir::Literal::of(std::int64_t{1})));
  return place;
}

RValue Interpreter::evaluate(const Expr& expr, int frame, Use use) {
  if (expr.kind == Expr::Kind::Constant) return import_constant(cx_, expr.source);
  if (expr.kind == Expr::Kind::Function) return Closure{&expr, frame};

  const Scoped place(cx_.where, place_of(expr, frame_of(frame), frame, cx_.where));
  const Scoped calling(calling_frame_, frame);
  const Scoped depth(depth_, depth_ + 1);
  if (depth_ > kMaxDepth) give_up("expressions and calls are nested more than 600 deep");
  if (++effort_.steps % kStepsBetweenPolls == 0) ir::InterruptScope::poll();
  if (effort_.steps > kMaxSteps || cx_.function().value_count() > kMaxValues)
    give_up("the function is too large to compile (over a million steps or values); use a loop for repeated code");
  if (expr.kind == Expr::Kind::Symbol) return find_variable(expr.name, frame);
  return recovery_ != nullptr && cx_.where.quoted == &expr ? evaluate_with_recovery(expr, frame, use)
                                                           : evaluate_call(expr, frame, use);
}

void Interpreter::give_up(const std::string& reason) { throw Unsupported({{reason, cx_.source()}}, true); }

RValue Interpreter::evaluate_call(const Expr& expr, int frame, Use use) {
  const Expr& head = *expr.head;
  const RValue function = head.kind == Expr::Kind::Symbol ? find_function(head.name, frame) : evaluate(head, frame);
  const auto lower = [&] { return call(function, expand(expr.arguments, frame), frame, use); };
  return frame_of(frame).in_prelude ? lower() : host_evaluation_.evaluate_or(expr, frame, function, lower);
}

const Expr* Interpreter::symbol(const std::string& name) {
  return &symbols_.try_emplace(name, Expr{.kind = Expr::Kind::Symbol, .name = name}).first->second;
}

const std::set<std::string>& Interpreter::assigned_names(const Expr& function, bool from_inside) {
  const auto [entry, is_new] = assigned_names_.try_emplace({&function, from_inside});
  std::set<std::string>& names = entry->second;
  if (!is_new) return names;
  contains(function, [&](const Expr& part) {
    const bool assigns = (is_assignment(part) || part.is_call_to("for")) && part.is_call_to("<<-") == from_inside;
    const Expr* variable = assigns ? assigned_variable(part) : nullptr;
    if (variable != nullptr) names.insert(variable->name);
    return false;
  });
  return names;
}

std::vector<Actual> Interpreter::arguments_of(int frame) {
  std::vector<Actual> actuals;
  for (const auto& [tag, variable] : frame_of(frame).arguments)
    actuals.push_back({tag, variable.empty() ? nullptr : symbol(variable), frame});
  return actuals;
}

void Interpreter::force_early(std::vector<Actual>& actuals, const Speculation& key) {
  for (Actual& actual : actuals) {
    if (actual.has_value() || actual.is_empty()) continue;
    const Expr& code = *actual.expr;
    const Binding* variable = code.kind == Expr::Kind::Symbol ? find_binding(code.name, actual.frame) : nullptr;
    const bool is_silent =
        code.kind != Expr::Kind::Call && (variable == nullptr || variable->is_set == cx_.boolean(true));
    const std::size_t assignments = outer_assignments_.size();
    actual.value = is_silent ? force(actual) : conditions_.speculating_on_silence(key, [&] { return force(actual); });
    const auto is_outside = [&](const auto& assignment) { return state_.frames.contains(assignment.first); };
    if (std::ranges::any_of(std::span(outer_assignments_).subspan(assignments), is_outside)) throw Demanded{{key}};
  }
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
      const Binding& binding = frame_of(owner).variables.at(dots_variable(k));
      const bool is_empty = binding.promise == nullptr && !may_hold(binding.is_set);
      actuals.push_back({tags[k], is_empty ? nullptr : symbol(dots_variable(k)), owner});
    }
  }
  return actuals;
}

RValue Interpreter::call(const RValue& function, std::vector<Actual> actuals, int frame, Use use) {
  if (const auto* closure = std::get_if<Closure>(&function)) return call_closure(*closure, std::move(actuals), use);
  if (std::holds_alternative<Union>(function))
    return split(function, [&](const RValue& each) { return call(each, actuals, frame, use); });
  if (representation_of(function) == "object") return call(without_class(function), std::move(actuals), frame, use);
  const auto* builtin = std::get_if<BuiltinFunction>(&function);
  if (builtin == nullptr) cx_.refuse("a function is needed here, but this is " + describe(function));
  return call_builtin(*builtin, std::move(actuals), frame, use);
}

/// Arguments are lazy, as in R. Those that cannot tell when they are evaluated are evaluated at once, which spares
/// loops from carrying them.
Binding Interpreter::bind(const Actual& actual, bool may_be_forced_later) {
  Binding binding{.is_set = cx_.boolean(true), .value = actual.value, .is_formal = true};
  const bool is_users = actual.expr != nullptr && !frame_of(actual.frame).in_prelude;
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
      Handle global = cx_.host().find(frame.closure.environment, expr.name, false);
      is_timeless = global != nullptr && !cx_.host().inspect(global).is_loop_variable;
    } else {
      const Expr& scope = *frame.closure.function;
      is_timeless = found->second.is_set == cx_.boolean(true) && !assigned_names(scope, true).contains(expr.name) &&
                    !(may_be_forced_later && assigned_names(scope, false).contains(expr.name));
      binding.is_missing = owner == actual.frame && found->second.is_missing && found->second.promise == nullptr &&
                           !may_hold(found->second.is_set);
    }
  }
  if (is_timeless) {
    if (is_users) binding.origin = host_evaluation_.origin_of(expr, actual.frame);
    binding.value = evaluate(expr, actual.frame);
    return binding;
  }
  return {cx_.boolean(false), {}, &expr, actual.frame, true, binding.is_missing};
}

RValue Interpreter::call_closure(const Closure& closure, std::vector<Actual> actuals, Use use,
                                 std::shared_ptr<const Dispatch> dispatch) {
  if (is_made_by_vectorize(closure)) {
    std::vector<RValue> given;
    for (const char* name : {"FUN", "vectorize.args", "SIMPLIFY", "USE.NAMES"})
      given.push_back(read_global(name, closure.environment, false));
    return call(apply("Vectorize", given, calling_frame_), std::move(actuals), calling_frame_, use);
  }
  const bool in_prelude =
      closure.frame >= 0 ? frame_of(closure.frame).in_prelude : cx_.host().is_prelude(closure.environment);
  int entries = 0;
  for (const auto* caller = frame_of(calling_frame_).callers.get(); caller != nullptr && !in_prelude;
       caller = caller->outer.get())
    entries += caller->function == closure.function ? 1 : 0;
  if (auto result = in_prelude ? std::nullopt : recursions_.call(closure, actuals, entries)) return *result;
  if (dispatch != nullptr || entries > 0) return inline_call(closure, std::move(actuals), use, std::move(dispatch));
  return subroutines_.call(closure, std::move(actuals),
                           [&](std::vector<Actual> given) { return inline_call(closure, std::move(given), use); });
}

int Interpreter::add_frame(const Closure& closure) {
  state_.frames[next_frame_] = std::make_shared<Frame>(Frame{.closure = closure, .in_prelude = true});
  return next_frame_++;
}

RValue Interpreter::inline_call(const Closure& closure, std::vector<Actual> actuals, Use use,
                                std::shared_ptr<const Dispatch> dispatch) {
  const Expr& function = *closure.function;
  const bool in_prelude =
      closure.frame >= 0 ? frame_of(closure.frame).in_prelude : cx_.host().is_prelude(closure.environment);
  Frame frame{.closure = closure, .in_prelude = in_prelude, .caller = calling_frame_, .dispatch = std::move(dispatch)};
  if (closure.frame >= 0) {
    frame.package_function = frame_of(closure.frame).package_function;
  } else if (closure.source != nullptr && !in_prelude && !cx_.host().inspect(closure.source).name.empty()) {
    frame.package_function = cx_.where.package_function != nullptr ? cx_.where.package_function : closure.source;
  }
  frame.callers = std::make_shared<Frame::Callers>(Frame::Callers{&function, frame_of(calling_frame_).callers});
  for (Actual& actual : actuals) {
    actual.position = frame.arguments.size();
    frame.arguments.emplace_back(actual.name, "");
  }
  std::vector<std::string> formals;
  for (const Argument& formal : function.arguments) formals.push_back(formal.name);
  const Matched matched = match_arguments(cx_, formals, std::move(actuals));

  const bool may_be_forced_later = !in_prelude && may_return_function(*function.head);
  const int id = next_frame_++;
  const auto pass = [&](const Actual& actual, const std::string& variable) {
    Binding& binding = frame.variables[variable] = bind(actual, may_be_forced_later);
    std::tie(binding.given, binding.given_frame) = std::tie(actual.expr, actual.frame);
    if (!actual.is_empty()) frame.arguments[actual.position].second = variable;
  };
  for (const Argument& formal : function.arguments) {
    if (formal.name == "...") {
      auto& tags = frame.dots.emplace();
      for (const Actual& actual : matched.dots) {
        pass(actual, dots_variable(tags.size()));
        tags.push_back(actual.name);
      }
    } else if (const auto actual = matched.named.find(formal.name); actual != matched.named.end()) {
      pass(actual->second, formal.name);
    } else if (formal.value != nullptr && formal.value->kind == Expr::Kind::Constant) {
      frame.variables[formal.name] = {
          cx_.boolean(true), import_constant(cx_, formal.value->source), nullptr, id, true, true};
    } else {
      frame.variables[formal.name] = {cx_.boolean(false), {}, formal.value, id, true, true};
    }
  }
  if (frame.dispatch != nullptr)
    frame.variables[".Generic"] = {cx_.boolean(true),
                                   scalar(cx_, Mode::Character, cx_.string(frame.dispatch->generic))};
  state_.frames[id] = std::make_shared<Frame>(std::move(frame));
  RValue result = dereference(*this, run_body(*function.head, id, use), id);
  if (in_prelude ? !holds_local_function(result) : !needs_frame(result)) state_.frames.erase(id);
  return result;
}

}  // namespace clstats::rlang
