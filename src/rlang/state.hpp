#pragma once

#include <map>
#include <memory>

#include "rlang/value.hpp"

namespace clstats::rlang {

struct Binding {
  /// Whether `value` is set. If not, the variable is an unforced argument, or belongs to an enclosing scope.
  Value is_set = nullptr;
  RValue value{};
  const Expr* promise = nullptr;
  int promise_frame = -1;
  bool is_formal = false;
  bool is_missing = false;  ///< the caller gave no such argument, and nothing has been assigned to it
  bool is_missing_on_some_paths = false;
};

struct Frame {
  std::map<std::string, Binding> variables{};
  Closure closure{};  ///< the function that is running
  bool in_prelude = false;
  /// The tags of `...`, whose values are the variables `..1`, `..2` and so on.
  std::optional<std::vector<std::string>> dots{};
};

/// Everything that R code can change. Copies share frames until one of them writes.
struct State {
  std::map<int, std::shared_ptr<Frame>> frames;
  /// The random stream: its key, and how many calls have drawn from it.
  Value stream = nullptr;
  Value draws = nullptr;
  RValue value{};  ///< of the expression just evaluated, while paths are being joined

  Frame& edit(int frame) {
    auto& shared = frames.at(frame);
    if (shared.use_count() > 1) shared = std::make_shared<Frame>(*shared);
    return *shared;
  }
};

}  // namespace clstats::rlang
