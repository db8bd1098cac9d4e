// The IR builder, and the program's tables that grow beside the IR.
#pragma once

#include <unordered_map>

#include "ir/builder.hpp"
#include "ir/evaluate.hpp"
#include "ir/substitute.hpp"
#include "rlang/value.hpp"

namespace clstats::rlang {

/// Thrown once nothing more can run on the present path, and caught by whoever opened its block.
struct Diverged {
  bool jumped = false;  ///< otherwise the block still needs a terminator
};

class Context : public ir::Builder {
 public:
  Context(Host& host, const Request& request);

  Host& host() const { return host_; }

  /// The code being lowered, and the user's call that led to it if it lies in the prelude.
  struct Place {
    const Expr* expr = nullptr;
    const Expr* user_call = nullptr;
    int user_frame = 0;
  };
  Place where;

  [[noreturn]] void refuse(const std::string& reason) const;
  /// A value that makes the program refused, but only if something depends on it.
  Value refuse_if_used(const std::string& reason, ir::Type type);
  /// R's error, unless `ok`.
  void require(Value ok, const Message& message);
  void require(Value ok, const std::string& message) { require(ok, Message{{message}, {}}); }
  [[noreturn]] void fail(const Message& message);
  void warn_if(Value condition, const std::string& message);

  /// The value's literal for this call's arguments, if they settle it. Code that relies on it is specialised.
  std::optional<ir::Literal> peek(Value value);
  bool holds(Value condition) { return peek(condition) == ir::Literal::of(true); }
  /// Whether the code that follows may take `condition` for granted. `claim` tells guesses in one expression apart.
  bool expect(Value condition, const std::string& claim);
  /// The better known of two lengths if they may be taken to be equal, or else null.
  Value expect_equal(Value a, Value b, const std::string& claim);
  /// Like `expect`, for a condition that `test` evaluates only if the guess is to be made.
  bool expect_lazily(const std::function<Value()>& test, const std::string& claim);

  Value string(const std::string& text) { return integer(intern(text)); }
  std::int32_t intern(const std::string& text);
  /// The string that a constant id stands for.
  std::optional<std::string> text_of(Value id) const;

  Value seed() const { return seed_; }
  Labels no_labels() const { return no_labels_; }
  Value add_parameter(ir::Literal literal, ir::Range range = {});
  /// The host's vector as an array. It is fetched only if the program turns out to read it.
  Value add_input(Handle vector, Mode mode, Value length);

  Program finish(const Values& results, std::map<std::string, Part> parts);

 private:
  Handle source() const;
  void keep_input(Handle vector);

  Host& host_;
  const Request& request_;
  Program program_;
  std::vector<ir::Literal> parameters_;
  std::vector<Handle> inputs_;
  std::vector<Unsupported> refusals_;
  std::unordered_map<std::string, std::int32_t> string_ids_;
  ir::Assumptions assumptions_;
  ir::Evaluator evaluate_{parameters_};
  Value seed_;
  Labels no_labels_;
};

}  // namespace clstats::rlang
