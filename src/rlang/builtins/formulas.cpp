// Code that is evaluated among the columns of a data frame: with(), and formulas.
#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/import.hpp"

namespace clstats::rlang {
namespace {

std::vector<std::string> column_names(Call& call, const RValue& data) {
  const RValue names = call.interpreter.apply("names", {data}, call.frame);
  const auto ids = call.cx.specialize_items(call.as_vector(names));
  if (!ids) call.cx.refuse("the names in `data` must be known before running, and at most 1000");
  std::vector<std::string> texts;
  for (const ir::Literal& id : *ids) texts.push_back(call.cx.text_of(call.cx.constant(id)).value_or(""));
  return texts;
}

bool mentions(const Expr& expr, const std::string& name) {
  return expr.is_symbol(name) || (expr.head != nullptr && mentions(*expr.head, name)) ||
         std::ranges::any_of(expr.arguments, [&](const Argument& each) {
           return each.value != nullptr && mentions(*each.value, name);
         });
}

RValue evaluate_among(Call& call, const RValue& data, const Expr& code, int frame) {
  Expr function{.kind = Expr::Kind::Function, .head = &code};
  std::vector<Actual> columns;
  for (const std::string& name : column_names(call, data)) {
    if (!mentions(code, name) || std::ranges::count(columns, name, &Actual::name) > 0) continue;
    function.arguments.push_back({name});
    const Vector subscript = scalar(call.cx, Mode::Character, call.cx.string(name));
    columns.push_back({.name = name, .value = call.interpreter.apply("[[", {data, subscript}, frame)});
  }
  return call.interpreter.call(Closure{call.cx.keep(std::move(function)), frame}, columns, frame);
}

RValue lower_with(Call& call) {
  const Matched matched = match_arguments(call.cx, {"data", "expr"}, call.dots());
  if (matched.named.size() != 2 || matched.named.at("expr").expr == nullptr)
    call.cx.refuse("with() needs `data` and `expr`");
  const Actual& expr = matched.named.at("expr");
  return evaluate_among(call, call.interpreter.force(matched.named.at("data")), *expr.expr, expr.frame);
}

class Formula {
 public:
  Formula(Call& call, const Actual& formula, RValue data) : call_(call), frame_(formula.frame), data_(std::move(data)) {
    const Expr* code = formula.expr;
    if (code == nullptr || !code->is_call_to("~") || code->arguments.size() != 2)
      call.cx.refuse("write the formula in the call itself, as in `lm(y ~ x + z, data)`");
    response_ = code->arguments[0].value;
    add(*code->arguments[1].value);
  }

  RValue response() { return evaluate(*response_); }
  const List& terms() const { return terms_; }
  bool has_intercept() const { return has_intercept_; }

 private:
  RValue evaluate(const Expr& code) { return evaluate_among(call_, data_, code, frame_); }

  bool is_number(const Expr& code, const char* text) const {
    return code.kind == Expr::Kind::Constant && call_.cx.host().deparse(code.source) == text;
  }

  void add(const Expr& code) {
    const auto& operands = code.arguments;
    if (code.is_call_to("+") || code.is_call_to("(")) {
      for (const Argument& operand : operands) add(*operand.value);
    } else if (code.is_call_to("-") && is_number(*operands.back().value, "1")) {
      if (operands.size() == 2) add(*operands[0].value);
      has_intercept_ = false;
    } else if (is_number(code, "0") || is_number(code, "1")) {
      has_intercept_ = is_number(code, "1");
    } else if (code.is_symbol(".")) {
      for (const std::string& name : column_names(call_, data_)) {
        if (!mentions(*response_, name)) add_term(*call_.cx.keep({.kind = Expr::Kind::Symbol, .name = name}), name);
      }
    } else {
      for (const char* special : {"-", "*", ":", "/", "^", "|", "%in%", "offset"}) {
        if (code.is_call_to(special))
          call_.cx.refuse("the terms of a formula must be numeric and joined by `+`; put arithmetic in I()");
      }
      add_term(code, call_.cx.host().deparse(code.source));
    }
  }

  void add_term(const Expr& code, const std::string& label) {
    if (label == call_.cx.host().deparse(response_->source)) call_.cx.refuse("the response is also among the terms");
    if (std::ranges::count(terms_.names, label) > 0) return;
    terms_.names.push_back(label);
    terms_.fields.push_back(
        evaluate(code.is_call_to("I") && code.arguments.size() == 1 ? *code.arguments[0].value : code));
  }

  Call& call_;
  int frame_;
  RValue data_;
  const Expr* response_ = nullptr;
  List terms_;
  bool has_intercept_ = true;
};

RValue lower_lm(Call& call) {
  const Matched matched = match_arguments(call.cx, {"formula", "data"}, call.dots());
  if (!matched.named.contains("formula")) call.cx.refuse("lm() needs a formula");
  const auto data = matched.named.find("data");
  Formula formula(call, matched.named.at("formula"),
                  data != matched.named.end() ? call.interpreter.force(data->second) : List{});
  const Vector intercept = logical_scalar(call.cx, call.cx.boolean(formula.has_intercept()));
  return call.interpreter.apply(".lm", {formula.response(), formula.terms(), intercept}, call.frame);
}

/// Its sides are closures, for `.among()`.
RValue lower_tilde(Call& call) {
  if (call.dots().size() != 2) call.cx.refuse("a formula needs both sides");
  List sides{{"left", "right"}, {}};
  for (const std::size_t k : {0, 1}) {
    const Expr& side = call.code(k);
    for (const char* special : {"+", "-", "*", ":", "/", "^", "|", "%in%"}) {
      if (k == 1 && side.is_call_to(special)) call.cx.refuse("outside lm(), a formula takes a single term");
    }
    sides.fields.emplace_back(Closure{call.cx.keep({.kind = Expr::Kind::Function, .head = &side}), call.frame});
  }
  return Instance{"formula", sides};
}

RValue lower_among(Call& call) {
  const auto& side = std::get<Closure>(call.value("side"));
  return evaluate_among(call, call.value("data"), *side.function->head, side.frame);
}

/// An argument without a name lends its own, if it is a variable.
RValue lower_data_frame(Call& call) {
  List columns;
  for (const Actual& actual : call.dots()) {
    const bool is_variable =
        actual.expr != nullptr && actual.expr->kind == Expr::Kind::Symbol && !actual.expr->name.starts_with("..");
    const std::string name = actual.name.empty() && is_variable ? actual.expr->name : actual.name;
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_'; };
    if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
        !std::ranges::all_of(name, is_plain) || std::ranges::count(columns.names, name) > 0 ||
        name.starts_with("check.") || name == "row.names" || name == "stringsAsFactors")
      call.cx.refuse("data.frame() takes only columns, each with a plain name of its own");
    columns.names.push_back(name);
    columns.fields.push_back(actual.value);
  }
  return call.interpreter.apply(".data_frame", {columns}, call.frame);
}

}  // namespace

Builtins formula_builtins() {
  return {{"with", kSpecialForm, lower_with},
          {"lm", kSpecialForm, lower_lm},
          {"~", kSpecialForm, lower_tilde},
          {".among", Formals{"data", "side"}, lower_among},
          {"data.frame", Formals{"..."}, lower_data_frame}};
}

}  // namespace clstats::rlang
