// R's errors, warnings and messages, and the handlers that see them.
//
// The handlers are known when compiling, so signalling is a branch: to the end of a tryCatch(), with the variables as
// they are at that point, or through a calling handler. A jump cannot leave a parallel loop, a subroutine or any other
// node that the builder makes in one piece. There a condition is a Raise or a Warn, the node is put in a Try, and what
// that catches is signalled again just outside.
#pragma once

#include "rlang/arguments.hpp"

namespace clstats::rlang {

class Interpreter;
struct Target;

struct Condition {
  /// What happens if no handler leaves.
  enum class Severity : std::uint8_t { Error, Warning, Message };

  Severity severity{};
  Classes classes;
  Value site = nullptr;  ///< whose text is the message
  Values details{};
  RValue object{};  ///< if the code made one itself
};

/// A string with computed values in it, as a site's number and those values.
Instance make_text(Context& cx, Value site, Values details);

class Conditions : public Signaller {
 public:
  using Path = std::function<RValue()>;
  using Severity = Condition::Severity;

  explicit Conditions(Interpreter& interpreter) : interpreter_(interpreter) {}

  /// With R's classes for a plain one, unless others are given.
  Condition make(Severity severity, const Message& message, Classes classes = {}) const;
  void signal(const Condition& condition);
  void require(Value ok, const Message& message) override { signal_unless(ok, make(Severity::Error, message)); }
  void warn_if(Value condition, const std::string& message) override;
  Values contain(ir::Node& node) override;
  /// For code that is built without the builder's knowing where it ends.
  Values contain(const std::function<Values()>& code);

  RValue try_catch(const std::string& class_name, const std::function<RValue(const RValue&)>& handler,
                   const Path& body);
  RValue with_calling_handlers(const std::vector<Actual>& handlers, const Path& body);
  RValue muffle(const std::string& class_name, const Path& body);
  /// Any error or warning in `body` fails the speculation.
  RValue speculating_on_silence(const Speculation& speculation, const Path& body);
  /// Leaves a calling handler, as invokeRestart() does.
  [[noreturn]] void muffle_current(Severity severity);

  /// R calls a calling handler once for a vector's warnings, so they wait for the end of the builtin that has them.
  RValue with_own_pending(const Path& body);
  void deliver_pending();

  std::size_t handler_count() const { return handlers_.size(); }
  /// Runs `body` with only the first `count` handlers.
  RValue below(std::size_t count, const Path& body);
  /// Whether one of the user's has been set up since there were `count`.
  bool has_handlers_since(std::size_t count) const;
  bool handles_messages() const;
  /// Whether a handler could tell if conditions came through a Try, which keeps only their class and message.
  bool needs_direct_signals() const;
  /// It grows with each place in the code that may signal.
  std::size_t signal_count() const { return signal_count_; }

  /// What becomes of a warning here, which is all that a subroutine must know of its caller's handlers.
  enum class WarningPolicy : std::uint8_t { Raise, Muffle, Exit };
  WarningPolicy warning_policy() const;
  RValue in_subroutine(WarningPolicy policy, const Path& body);

 private:
  struct Handler {
    enum class Action : std::uint8_t { Exit, Call, Muffle };

    std::string class_name;
    Action action{};
    const ir::Block* block = nullptr;  ///< where it was set up; null if that is outside the subroutine
    Target* target = nullptr;
    RValue function{};
    std::size_t outer_count = 0;  ///< of the handlers that are in force while it runs
    bool is_ours = false;
  };

  const Handler* innermost(const Classes& classes) const;
  bool is_in_reach(const Handler& handler) const;
  bool catches_anything() const;
  bool collects_warnings() const;
  RValue with(std::vector<Handler> added, const Path& body);
  RValue catch_with(Handler handler, const std::function<RValue(const RValue&)>& on_exit, const Path& body);
  RValue object_of(const Condition& condition) const;
  void signal_unless(Value ok, const Condition& condition);
  void pass_to_handlers(const Condition& condition);
  void raise_unless(Value ok, const Condition& condition);
  /// Signals what a Try has caught, and gives its other results.
  Values resignal(Values results, bool has_warnings);

  Interpreter& interpreter_;
  std::vector<Handler> handlers_;
  std::vector<std::pair<std::string, Value>> pending_;
  std::map<Severity, Target*> restarts_;
  std::size_t signal_count_ = 0;
  /// The kinds of condition that have been raised in the IR.
  std::set<std::pair<Severity, Classes>> raised_;
};

}  // namespace clstats::rlang
