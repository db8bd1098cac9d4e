// Code that is evaluated among the columns of a data frame: with(), and formulas.
#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/import.hpp"

namespace clstats::rlang {
namespace {

std::vector<std::string> column_names(Call& call, const RValue& data) {
  if (const auto* columns =
          std::get_if<List>(representation_of(data) == "data.frame" ? list_in(data)->fields.data() : &data))
    return field_names(call.cx, *columns);
  return known_strings(call, call.interpreter.apply("names", {data}, call.frame), "the names in `data`");
}

RValue lower_with(Call& call) {
  const Matched matched = match_arguments(call.cx, {"data", "expr"}, call.dots());
  if (matched.named.size() != 2 || matched.named.at("expr").expr == nullptr)
    call.cx.refuse("with() needs `data` and `expr`");
  const Actual& expr = matched.named.at("expr");
  return call.interpreter.split(call.interpreter.force(matched.named.at("data")), [&](const RValue& data) {
    return evaluate_among(call, {data}, *expr.expr, {.frame = expr.frame});
  });
}

RValue lower_tilde(Call& call) {
  const Expr* code = call.cx.where.expr;
  if (code == nullptr || !code->is_call_to("~") || code->source == nullptr)
    call.cx.refuse("`~` must be called by its own name");
  return make_formula({code, call.frame});
}

/// The last side of a formula. Its variables are looked for in `data`, and then where the formula was made.
RValue lower_among(Call& call) {
  Closure scope = std::get<Closure>(list_in(call.value("formula"))->fields[0]);
  const Expr& side = *scope.function->arguments.back().value;
  return evaluate_among(call, {call.value("data")}, side, scope);
}

/// A generic passes its own variables on to the method, whose arguments are those that the generic was given.
const Binding& before_dispatch(Interpreter& interpreter, const Binding& binding) {
  const Expr* code = binding.given;
  if (code == nullptr || code->kind != Expr::Kind::Symbol || code->source != nullptr ||
      !interpreter.state().frames.contains(binding.given_frame))
    return binding;
  const Frame& frame = interpreter.frame_of(binding.given_frame);
  const bool is_generic = frame.closure.function != nullptr && mentions(*frame.closure.function, "UseMethod");
  return is_generic && frame.variables.contains(code->name) ? frame.variables.at(code->name) : binding;
}

/// The code that was given for an argument of the calling function, as a formula with one side; or NULL.
RValue lower_quoted(Call& call) {
  Interpreter& interpreter = call.interpreter;
  const Binding& binding = before_dispatch(interpreter, *interpreter.find_binding(call.code(0).name, call.frame));
  if (binding.is_missing) return null(call.cx);
  if (binding.given == nullptr) return List{{""}, {binding.value}};
  const Expr* code =
      call.cx.keep({.kind = Expr::Kind::Call, .head = interpreter.symbol("~"), .arguments = {{"", binding.given}}});
  return make_formula({code, binding.given_frame});
}

/// The same as text, if the user wrote it in the call.
std::optional<std::string> written_text(Call& call, const Binding& argument) {
  const Binding& binding = before_dispatch(call.interpreter, argument);
  const auto& frames = call.interpreter.state().frames;
  const bool is_written = binding.given != nullptr && binding.given->source != nullptr &&
                          frames.contains(binding.given_frame) && !frames.at(binding.given_frame)->in_prelude;
  return is_written ? std::optional(call.cx.host().deparse(binding.given->source)) : std::nullopt;
}

RValue lower_deparsed(Call& call) {
  const auto text = written_text(call, *call.interpreter.find_binding(call.code(0).name, call.frame));
  return text ? scalar(call.cx, Mode::Character, call.cx.string(*text)) : null(call.cx);
}

/// What match.call() would give in the calling function, as strings: `name`, and then each argument or NA.
RValue lower_written_call(Call& call) {
  Context& cx = call.cx;
  const Frame& frame = call.interpreter.frame_of(call.frame);
  Values texts{cx.string(call.text("name"))};
  Values tags{cx.string("")};
  for (const auto& [tag, variable] : frame.arguments) {
    if (variable.empty()) continue;
    const auto text = written_text(call, frame.variables.at(variable));
    texts.push_back(text ? cx.string(*text) : na_of(cx, Mode::Character));
    tags.push_back(cx.string(variable.starts_with("..") ? tag : variable));
  }
  Vector written =
      wrap(cx, Mode::Character, cx.integer(static_cast<std::int32_t>(texts.size())), cx.pack(ir::Scalar::Int, texts));
  written.names = {cx.boolean(true), cx.pack(ir::Scalar::Int, tags)};
  return written;
}

}  // namespace

RValue evaluate_among(Call& call, const std::vector<RValue>& data, const Expr& code, Closure scope,
                      std::vector<Actual> others) {
  for (const RValue& columns : data) {
    for (const std::string& name : column_names(call, columns)) {
      if (!mentions(code, name) || std::ranges::count(others, name, &Actual::name) > 0) continue;
      const Vector subscript = scalar(call.cx, Mode::Character, call.cx.string(name));
      others.push_back({.name = name, .value = call.interpreter.apply("[[", {columns, subscript}, call.frame)});
    }
  }
  if (code.kind == Expr::Kind::Symbol && !others.empty()) return others[0].value;
  Expr function{.kind = Expr::Kind::Function, .head = &code};
  for (const Actual& variable : others) function.arguments.push_back({variable.name});
  scope.function = call.cx.keep(std::move(function));
  return call.interpreter.inline_call(scope, others, Use::Result);
}

Builtins formula_builtins() {
  return {{"with", kSpecialForm, lower_with},
          {".quoted", kSpecialForm, lower_quoted},
          {".deparsed", kSpecialForm, lower_deparsed},
          {".written_call", Formals{"name"}, lower_written_call},
          {"~", kSpecialForm, lower_tilde},
          {".among", Formals{"data", "formula"}, lower_among}};
}

}  // namespace clstats::rlang
