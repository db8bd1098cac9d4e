// Code that is evaluated among the columns of a data frame: with(), and formulas.
#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/import.hpp"

namespace clstats::rlang {
namespace {

std::vector<std::string> column_names(Call& call, const RValue& data) {
  return known_strings(call, call.interpreter.apply("names", {data}, call.frame), "the names in `data`");
}

RValue evaluate_among(Call& call, const RValue& data, const Expr& code, Closure scope) {
  Expr function{.kind = Expr::Kind::Function, .head = &code};
  std::vector<Actual> columns;
  for (const std::string& name : column_names(call, data)) {
    if (!mentions(code, name) || std::ranges::count(columns, name, &Actual::name) > 0) continue;
    function.arguments.push_back({name});
    const Vector subscript = scalar(call.cx, Mode::Character, call.cx.string(name));
    columns.push_back({.name = name, .value = call.interpreter.apply("[[", {data, subscript}, call.frame)});
  }
  if (code.kind == Expr::Kind::Symbol && !columns.empty()) return columns[0].value;
  scope.function = call.cx.keep(std::move(function));
  return call.interpreter.inline_call(scope, columns, Use::Result);
}

RValue lower_with(Call& call) {
  const Matched matched = match_arguments(call.cx, {"data", "expr"}, call.dots());
  if (matched.named.size() != 2 || matched.named.at("expr").expr == nullptr)
    call.cx.refuse("with() needs `data` and `expr`");
  const Actual& expr = matched.named.at("expr");
  return call.interpreter.split(call.interpreter.force(matched.named.at("data")), [&](const RValue& data) {
    return evaluate_among(call, data, *expr.expr, {.frame = expr.frame});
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
  return evaluate_among(call, call.value("data"), side, scope);
}

/// The code that was given for an argument of the calling function, as a formula with one side; or NULL.
RValue lower_quoted(Call& call) {
  Interpreter& interpreter = call.interpreter;
  const Binding* binding = interpreter.find_binding(call.code(0).name, call.frame);
  if (binding->is_missing) return null(call.cx);
  if (binding->given == nullptr) return List{{""}, {binding->value}};
  const Expr* code =
      call.cx.keep({.kind = Expr::Kind::Call, .head = interpreter.symbol("~"), .arguments = {{"", binding->given}}});
  return make_formula({code, binding->given_frame});
}

/// An argument without a name lends its own, if it is a variable.
RValue lower_data_frame(Call& call) {
  List columns;
  RValue makes_factors = logical_scalar(call.cx, call.cx.boolean(false));
  for (const Actual& actual : call.dots()) {
    const bool is_variable =
        actual.expr != nullptr && actual.expr->kind == Expr::Kind::Symbol && !actual.expr->name.starts_with("..");
    if (actual.name == "stringsAsFactors") {
      makes_factors = actual.value;
      continue;
    }
    const std::string name = actual.name.empty() && is_variable ? actual.expr->name : actual.name;
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_'; };
    if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
        !std::ranges::all_of(name, is_plain) || std::ranges::count(columns.names, name) > 0 ||
        name.starts_with("check.") || name == "row.names")
      call.cx.refuse("data.frame() takes only columns, each with a plain name of its own");
    columns.names.push_back(name);
    columns.fields.push_back(actual.value);
  }
  return call.interpreter.apply(".data_frame", {columns, makes_factors}, call.frame);
}

}  // namespace

Builtins formula_builtins() {
  return {{"with", kSpecialForm, lower_with},
          {".quoted", kSpecialForm, lower_quoted},
          {"~", kSpecialForm, lower_tilde},
          {".among", Formals{"data", "formula"}, lower_among},
          {"data.frame", Formals{"..."}, lower_data_frame}};
}

}  // namespace clstats::rlang
