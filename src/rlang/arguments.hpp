#pragma once

#include "rlang/context.hpp"

namespace clstats::rlang {

/// An argument on its way into a call: code to be evaluated in `frame`, or a value. With neither, it is empty.
struct Actual {
  std::string name{};
  const Expr* expr = nullptr;
  int frame = -1;
  RValue value{};
  std::size_t position = 0;  ///< in the call, while it is being matched

  bool has_value() const { return !std::holds_alternative<std::monostate>(value); }
  bool is_empty() const { return expr == nullptr && !has_value(); }
};

struct Matched {
  std::map<std::string, Actual> named;
  std::vector<Actual> dots;
};

/// R's matching: by exact name, then by unique prefix for formals before `...`, then by position.
Matched match_arguments(Context& cx, const std::vector<std::string>& formals, std::vector<Actual> actuals);

}  // namespace clstats::rlang
