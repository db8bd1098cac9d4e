#pragma once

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

}  // namespace clstats::rlang
