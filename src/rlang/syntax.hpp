#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace clstats::rlang {

/// An R object or environment, which only the Host can look into.
using Handle = const void*;

struct Expr;

/// An argument of a call, or a formal argument and its default.
struct Argument {
  std::string name;
  const Expr* value = nullptr;  ///< null where it is empty, as in `m[i, ]`
};

/// Code to quote in a message, and where it stands.
struct Quotation {
  Handle code = nullptr;
  Handle place = nullptr;
};

/// R's syntax tree. As in R, operators and control flow are calls.
struct Expr {
  enum class Kind : std::uint8_t { Constant, Symbol, Call, Function };

  Kind kind{};
  Handle source = nullptr;     ///< the R object: a constant's value, or code to quote in a message
  std::string name{};          ///< of a Symbol
  const Expr* head = nullptr;  ///< a Call's function, or a Function's body
  std::vector<Argument> arguments{};
  Handle place = nullptr;  ///< R's reference to the source of the statement, if it was kept

  bool is_symbol(std::string_view symbol) const { return kind == Kind::Symbol && name == symbol; }
  bool is_call_to(std::string_view function) const { return kind == Kind::Call && head->is_symbol(function); }
};

/// Whether `test` holds for the expression or for any part of it.
template <class Test>
bool contains(const Expr& expr, const Test& test) {
  if (test(expr) || (expr.head != nullptr && contains(*expr.head, test))) return true;
  return std::ranges::any_of(
      expr.arguments, [&](const Argument& each) { return each.value != nullptr && contains(*each.value, test); });
}

inline bool mentions(const Expr& expr, std::string_view name) {
  return contains(expr, [&](const Expr& part) { return part.is_symbol(name); });
}

/// Of an assignment or a `for`: the variable that it changes, in whole or in part, or null.
inline const Expr* assigned_variable(const Expr& assignment) {
  const Expr* target = &assignment;
  while (target != nullptr && target->kind == Expr::Kind::Call)
    target = !target->arguments.empty() ? target->arguments[0].value : nullptr;
  return target != nullptr && target->kind == Expr::Kind::Symbol ? target : nullptr;
}

inline bool is_assignment(const Expr& expr) {
  return expr.is_call_to("<-") || expr.is_call_to("=") || expr.is_call_to("<<-");
}

}  // namespace clstats::rlang
