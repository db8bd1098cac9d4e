// Evaluates R code to IR: variables in variables.cpp, calls in calls.cpp and dispatch.cpp, and control flow in
// control.cpp.
#pragma once

#include <deque>

#include "rlang/arguments.hpp"
#include "rlang/recovery.hpp"
#include "rlang/state.hpp"

namespace clstats::rlang {

/// Whether an expression's value is wanted. Branches need not agree on one that is not.
enum class Use : std::uint8_t { Result, Effect };

inline bool is_return(const Expr& expr) { return expr.is_call_to("return") || expr.is_call_to("return_nocpy"); }

class Interpreter {
 public:
  /// The frame that FUN is called from. It has no variables, and looks names up in `environment`.
  static constexpr int kTopFrame = 0;

  Interpreter(Context& cx, Handle environment);

  Context& context() const { return cx_; }
  State& state() { return state_; }

  /// From now on refusals go to the recovery, and evaluation carries on.
  void begin(Recovery& recovery) { recovery_ = &recovery; }

  RValue evaluate(const Expr& expr, int frame, Use use = Use::Result);
  RValue call(const RValue& function, std::vector<Actual> actuals, int frame, Use use = Use::Result);
  /// One of R's functions by name, whatever the user has defined.
  RValue apply(const std::string& name, const std::vector<RValue>& values, int frame);
  RValue force(const Actual& actual) {
    return actual.has_value() ? actual.value : evaluate(*actual.expr, actual.frame);
  }
  /// Replaces `...` by what it holds.
  std::vector<Actual> expand(std::span<const Argument> arguments, int frame);

  RValue find_variable(const std::string& name, int frame);
  RValue find_function(const std::string& name, int frame);
  void assign(const std::string& name, RValue value, int frame);

  void unset(const std::string& name, int frame);
  /// The enclosing frame whose variable `<<-` would change.
  int find_outer_frame(const std::string& name, int frame);
  bool is_missing_argument(const std::string& name, int frame);
  const Frame& frame_of(int frame);

  using Path = std::function<RValue()>;
  RValue branch(Value condition, const Path& yes, const Path& no);
  /// Runs `body` with its index `count` times, or until it jumps out if `count` is null.
  void loop(Value count, int frame, const std::function<void(Value)>& body);
  /// How many loops and functions can be left from here.
  std::size_t nesting() const { return targets_.size(); }
  /// Runs `body` on an index below `count` in code that is thrown away, and gives the state that it left, if any.
  std::optional<State> evaluate_on_trial(Value count, const std::function<RValue(Value)>& body);
  [[noreturn]] void leave_loop(ir::Kind jump, int frame);
  /// Comes back only from a function's last statement, where there is nothing to skip.
  RValue leave_function(RValue value, int frame);

  /// The first operands of a generator for the next call that draws: key, element and call number.
  Values next_draw();

 private:
  /// A jump whose operands wait until all paths to its target are known.
  struct Edge {
    ir::Kind jump;
    ir::Block* block;
    State state;
  };
  struct Target {
    ir::Node* node = nullptr;
    int frame = -1;
    Use use = Use::Effect;
    std::vector<Edge> edges{};
  };

  RValue evaluate_call(const Expr& expr, int frame, Use use);
  RValue evaluate_with_recovery(const Expr& expr, int frame, Use use);
  /// Refuses a function for its size, which also ends error recovery.
  [[noreturn]] void give_up(const std::string& reason);
  bool is_defined(const std::string& name);
  /// Evaluates the arguments that decide.
  std::string choose_method(const std::string& name, std::vector<Actual>& actuals);
  RValue call_builtin(const std::string& generic, std::vector<Actual> actuals, int frame, Use use);
  RValue call_closure(const Closure& closure, std::vector<Actual> actuals, Use use);
  Binding bind(const Actual& actual, bool may_be_forced_later);
  RValue read(const std::string& name, int frame, bool only_functions);
  RValue read_outside(const std::string& name, int frame, bool only_functions);
  RValue read_global(const std::string& name, Handle environment, bool only_functions);

  RValue run_body(const Expr& body, int frame, Use use);
  /// Fills a new block of `target`'s node from the present state; reaching its end is a `jump` to the target.
  void follow(Target& target, ir::Block& block, ir::Kind jump, const Path& path);
  RValue join(Target& target, const State& before);
  [[noreturn]] void jump(Target& target, ir::Kind jump, RValue value);
  /// Gives an action that drops the jumps made since, for code that is thrown away.
  std::function<void()> checkpoint();

  Context& cx_;
  State state_;
  std::deque<Target> targets_;
  std::map<std::tuple<Handle, std::string, bool>, RValue> globals_;
  std::deque<Expr> dots_symbols_;
  std::vector<Closure> running_;
  int next_frame_ = kTopFrame + 1;
  int depth_ = 0;
  int steps_ = 0;
  Recovery* recovery_ = nullptr;
  bool is_exhausted_ = false;
};

}  // namespace clstats::rlang
