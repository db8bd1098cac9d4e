// Which code is known before the run.
#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/import.hpp"
#include "rlang/purity.hpp"

namespace clstats::rlang {
namespace {

constexpr int kMaxOriginDepth = 200;
constexpr int kMaxCaptureDepth = 8;

/// Whether a call takes argument `k` as a name, and not as a variable.
bool is_name(const Expr& call, std::size_t k) {
  return call.is_call_to("::") || call.is_call_to(":::") || call.is_call_to("quote") ||
         (k == 1 && (call.is_call_to("$") || call.is_call_to("@")));
}

/// The variables that code may read. Those in a formula, or among a data frame's columns, may well not be.
void find_variables(const Expr& code, bool is_certain, std::set<std::string> bound,
                    std::map<std::string, bool>& found) {
  if (code.kind == Expr::Kind::Symbol && !bound.contains(code.name)) found[code.name] |= is_certain;
  if (code.kind == Expr::Kind::Function) {
    for (const Argument& formal : code.arguments) bound.insert(formal.name);
  }
  if (code.head != nullptr)
    find_variables(*code.head, is_certain && code.head->kind != Expr::Kind::Symbol, bound, found);
  for (std::size_t k = 0; k < code.arguments.size(); ++k) {
    const bool may_be_column = code.is_call_to("~") || (k > 0 && code.kind == Expr::Kind::Call &&
                                                        (code.is_call_to("with") || quotes_arguments(code.head->name)));
    if (code.arguments[k].value != nullptr && !is_name(code, k))
      find_variables(*code.arguments[k].value, is_certain && !may_be_column, bound, found);
  }
}

bool may_be_known(const RValue& value) {
  if (const auto* x = std::get_if<Vector>(&value))
    return ir::is_static(x->length) && (ir::is_static(x->data) || ir::defined_by(x->data, ir::Kind::Pack) != nullptr ||
                                        ir::defined_by(x->data, ir::Kind::Generate) != nullptr);
  if (const List* list = list_in(value)) return std::ranges::all_of(list->fields, may_be_known);
  return !std::holds_alternative<Union>(value) && !std::holds_alternative<std::monostate>(value);
}

}  // namespace

std::shared_ptr<const Origin> HostEvaluation::origin_of(const Expr& code, int frame, const std::string& result) {
  if (code.kind != Expr::Kind::Symbol) return capture(code, frame, result, 0);
  const Binding* variable = interpreter_.find_binding(code.name, frame);
  if (variable != nullptr && variable->is_set == interpreter_.context().boolean(true)) return variable->origin;
  return variable != nullptr ? capture(code, frame, result, 0) : nullptr;
}

Origin HostEvaluation::scope_of(int frame) {
  Origin origin{.frame = frame};
  const auto& frames = interpreter_.state().frames;
  for (; frames.contains(frame); frame = frames.at(frame)->closure.frame) {
    const Closure& closure = frames.at(frame)->closure;
    if (closure.function != nullptr) origin.scopes.push_back(closure.function);
    origin.environment = closure.environment;
  }
  return origin;
}

std::optional<Origin::Variable> HostEvaluation::capture_variable(const Binding& binding, int depth) {
  if (binding.promise != nullptr && !may_hold(binding.is_set)) {
    auto origin = capture(*binding.promise, binding.promise_frame, "", depth + 1);
    return origin != nullptr ? std::optional(Origin::Variable{{}, origin}) : std::nullopt;
  }
  if (binding.is_set != interpreter_.context().boolean(true)) return std::nullopt;
  // A closure reads its variables when it is called, which is now.
  if (const auto* closure = std::get_if<Closure>(&binding.value); closure != nullptr && closure->frame >= 0) {
    auto origin = capture(*closure->function, closure->frame, "", depth + 1);
    return origin != nullptr ? std::optional(Origin::Variable{{}, origin}) : std::nullopt;
  }
  if (binding.origin == nullptr && !may_be_known(binding.value)) return std::nullopt;
  return Origin::Variable{binding.value, binding.origin};
}

std::shared_ptr<const Origin> HostEvaluation::capture(const Expr& code, int frame, const std::string& result,
                                                      int depth) {
  const auto& frames = interpreter_.state().frames;
  if (code.source == nullptr || depth > kMaxCaptureDepth || !frames.contains(frame) || frames.at(frame)->in_prelude)
    return nullptr;
  std::map<std::string, bool> mentioned;
  find_variables(code, true, {}, mentioned);
  if (mentioned.contains("...")) return nullptr;
  Origin origin = scope_of(frame);
  origin.code = &code;
  origin.result = result;
  for (const auto& [name, is_certain] : mentioned) {
    const Binding* binding = interpreter_.find_binding(name, frame);
    if (binding == nullptr) continue;
    const auto variable = capture_variable(*binding, depth);
    if (!variable && is_certain) return nullptr;
    origin.variables[name] = variable.value_or(Origin::Variable{});
    if (variable && variable->origin != nullptr) origin.depth = std::max(origin.depth, variable->origin->depth + 1);
  }
  return origin.depth <= kMaxOriginDepth ? std::make_shared<Origin>(std::move(origin)) : nullptr;
}

bool HostEvaluation::is_pure_function(const RValue& function) {
  if (const auto* builtin = std::get_if<BuiltinFunction>(&function)) {
    const std::string& name = builtin->name;
    const bool draws = name.starts_with('r') && interpreter_.is_defined("q" + name.substr(1));
    return is_pure(name) || (interpreter_.is_defined(name) && !draws && !has_effects(name));
  }
  const auto* closure = std::get_if<Closure>(&function);
  if (closure == nullptr || closure->source == nullptr) return false;
  if (is_pure(interpreter_.context().host().inspect(closure->source).name)) return true;
  if (!purity_.try_emplace(closure->function, true).second) return purity_.at(closure->function);
  return purity_[closure->function] =
             is_pure_code(*closure->function, {.environment = closure->environment}, {}, false);
}

/// Functions in the origin's variables are checked when they are given to the host.
bool HostEvaluation::is_pure_code(const Expr& code, const Origin& origin, std::set<std::string> bound,
                                  bool in_function) {
  Context& cx = interpreter_.context();
  const auto is_pure_name = [&](const std::string& name, bool is_called) {
    if (bound.contains(name) || name.starts_with("..")) return true;
    const auto variable = origin.variables.find(name);
    if (variable != origin.variables.end() && (!is_called || list_in(variable->second.value) == nullptr) &&
        !(is_called && std::holds_alternative<Vector>(variable->second.value)))
      return true;
    Handle found = cx.host().find(origin.environment, name, is_called);
    if (found == nullptr) return !is_called;
    const Object::Kind kind = cx.host().inspect(found).kind;
    return kind == Object::Kind::Closure || kind == Object::Kind::Builtin ? is_pure_function(import_object(cx, found))
                                                                          : is_steady(found);
  };
  if (code.kind == Expr::Kind::Constant) return true;
  if (code.kind == Expr::Kind::Symbol) return is_pure_name(code.name, false);
  if (code.is_call_to("~")) return true;
  if (code.is_call_to("::") && code.arguments.size() == 2) {
    const std::string& package = code.arguments[0].value->name;
    if (!cx.host().is_loaded(package)) return false;
    Handle found = cx.host().find_in_package(package, code.arguments[1].value->name, false);
    const RValue value = found != nullptr ? import_object(cx, found) : RValue{};
    return found != nullptr && (!is_function(value) || is_pure_function(value));
  }
  if (code.kind == Expr::Kind::Function) {
    in_function = true;
    for (const Argument& formal : code.arguments) bound.insert(formal.name);
    std::ranges::copy(interpreter_.assigned_names(code, false), std::inserter(bound, bound.end()));
  } else if (!in_function && (&code != origin.code || origin.result.empty())) {
    if (is_assignment(code) || is_return(code) || code.is_call_to("for") || code.is_call_to("break") ||
        code.is_call_to("next"))
      return false;
  }
  const bool is_named_call = code.kind == Expr::Kind::Call && code.head->kind == Expr::Kind::Symbol;
  if (is_named_call ? !is_pure_name(code.head->name, true) : !is_pure_code(*code.head, origin, bound, in_function))
    return false;
  for (std::size_t k = 0; k < code.arguments.size(); ++k) {
    const Expr* argument = code.arguments[k].value;
    if (argument != nullptr && !is_name(code, k) && !is_pure_code(*argument, origin, bound, in_function)) return false;
  }
  return true;
}

}  // namespace clstats::rlang
