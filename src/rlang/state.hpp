#pragma once

#include <map>
#include <memory>

#include "rlang/value.hpp"

namespace clstats::rlang {

struct Dispatch;
struct Origin;

struct Binding {
  /// Whether `value` is set. If not, the variable is an unforced argument, or belongs to an enclosing scope.
  Value is_set = nullptr;
  RValue value{};
  const Expr* promise = nullptr;
  int promise_frame = -1;
  bool is_formal = false;
  bool is_missing = false;  ///< the caller gave no such argument, and nothing has been assigned to it
  bool is_missing_on_some_paths = false;
  const Expr* given = nullptr;  ///< the code of the argument, for the prelude's functions that quote it
  int given_frame = -1;
  std::shared_ptr<const Origin> origin{};  ///< how the host could compute the value, if it might be able to
};

struct Frame {
  std::map<std::string, Binding> variables{};
  Closure closure{};  ///< the function that is running
  bool in_prelude = false;
  Handle package_function = nullptr;  ///< the one that the user called, if this is a package's code
  int caller = 0;                     ///< the frame whose code made the call
  /// The tags of `...`, whose values are the variables `..1`, `..2` and so on.
  std::optional<std::vector<std::string>> dots{};
  /// Each argument of the call in its order: its tag, and the variable that holds it, or "" if it was empty.
  std::vector<std::pair<std::string, std::string>> arguments{};
  /// The closures whose calls led here, innermost first. A promise is no call of its own.
  struct Callers {
    const Expr* function;
    std::shared_ptr<const Callers> outer;
  };
  std::shared_ptr<const Callers> callers{};
  std::shared_ptr<const Dispatch> dispatch{};  ///< if the function is a method
};

/// Everything that R code can change. Copies share frames until one of them writes.
struct State {
  std::map<int, std::shared_ptr<Frame>> frames;
  /// The random stream: its key, the element that it belongs to, and how many calls have drawn from it.
  Value stream = nullptr;
  Value element = nullptr;
  Value draws = nullptr;
  /// For the tags of unions, a bit for each alternative that the path taken has ruled out.
  std::map<Value, std::uint64_t> excluded{};
  RValue value{};  ///< of the expression just evaluated, while paths are being joined

  Frame& edit(int frame) {
    auto& shared = frames.at(frame);
    if (shared.use_count() > 1) shared = std::make_shared<Frame>(*shared);
    return *shared;
  }
};

}  // namespace clstats::rlang
