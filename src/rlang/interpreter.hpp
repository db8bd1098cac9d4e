// Evaluates R code to IR: variables in variables.cpp, calls in calls.cpp and dispatch.cpp, control flow in control.cpp
// and unions in unions.cpp. Conditions, subroutines, recursion and evaluation by the host each have a class of their
// own.
#pragma once

#include <deque>
#include <unordered_set>

#include "rlang/conditions.hpp"
#include "rlang/host_evaluation.hpp"
#include "rlang/join.hpp"
#include "rlang/recovery.hpp"
#include "rlang/recursion.hpp"
#include "rlang/subroutines.hpp"

namespace clstats::rlang {

/// Whether an expression's value is wanted. Branches need not agree on one that is not.
enum class Use : std::uint8_t { Result, Effect };

inline bool is_return(const Expr& expr) {
  return expr.is_call_to("return") || expr.is_call_to("return_nocpy") || expr.is_call_to("UseMethod");
}

/// A jump whose operands wait until all paths to its target are known.
struct Edge {
  ir::Kind jump;
  ir::Block* block;
  State state;
};

struct Target {
  ir::Node* node = nullptr;
  int frame = -1;  ///< whose `return`, `break` or `next` it serves
  Use use = Use::Effect;
  std::vector<Edge> edges{};
};

/// A call of an S3 generic, as far as it has come.
struct Dispatch {
  std::string generic;
  Classes classes;  ///< those that are left to try
  std::vector<Actual> actuals;
  int frame = 0;                        ///< where the generic was called, and methods are looked for
  bool is_builtin = false;              ///< then R's own code is the default method
  Handle home = nullptr;                ///< the environment of a generic that is not R's own
  std::optional<std::size_t> object{};  ///< the position among `actuals` of the value that UseMethod() chose by
};

/// What all attempts at lowering one function share.
struct Effort {
  std::int64_t steps = 0;
  /// No subroutines, no stack for recursion, and fixed fields for lists that can have them: all static types are kept.
  bool is_conservative = false;
  bool has_generalized = false;     ///< then being conservative could make a difference
  std::set<Speculation> demands{};  ///< those that let the present attempt go on
};

class Interpreter {
 public:
  /// The frame that FUN is called from. It has no variables, and looks names up in `environment`.
  static constexpr int kTopFrame = 0;

  Interpreter(Context& cx, Handle environment, Effort& effort);

  Context& context() const { return cx_; }
  State& state() { return state_; }
  Effort& effort() const { return effort_; }
  Conditions& conditions() { return conditions_; }
  HostEvaluation& host_evaluation() { return host_evaluation_; }

  /// From now on refusals go to the recovery, and evaluation carries on.
  void begin(Recovery& recovery) { recovery_ = &recovery; }
  bool is_recovering() const { return recovery_ != nullptr; }
  /// What `attempt` gives, or if that is refused, nothing. Its code cannot be taken back, so lowering starts over.
  std::optional<RValue> unless_refused(const Speculation& key, const std::function<RValue()>& attempt);

  // calls.cpp
  RValue evaluate(const Expr& expr, int frame, Use use = Use::Result);
  RValue call(const RValue& function, std::vector<Actual> actuals, int frame, Use use = Use::Result);
  /// One of R's functions by name, whatever the user has defined.
  RValue apply(const std::string& name, const std::vector<RValue>& values, int frame);
  RValue force(const Actual& actual) {
    return actual.has_value() ? actual.value : evaluate(*actual.expr, actual.frame);
  }
  /// Gives the arguments values before a call that cannot take promises. If one turns out to have an effect, which R
  /// might not have come to, then the speculation `key` fails.
  void force_early(std::vector<Actual>& actuals, const Speculation& key);
  /// Replaces `...` by what it holds.
  std::vector<Actual> expand(std::span<const Argument> arguments, int frame);
  /// Lowers the body where the call stands.
  RValue inline_call(const Closure& closure, std::vector<Actual> actuals, Use use,
                     std::shared_ptr<const Dispatch> dispatch = {});
  /// A frame with no variables yet, inside the closure's.
  int add_frame(const Closure& closure);
  /// The arguments that the frame's function was called with, as its variables.
  std::vector<Actual> arguments_of(int frame);
  /// The variables that the function, or one inside it, assigns to: with `<<-`, or else with the other operators.
  const std::set<std::string>& assigned_names(const Expr& function, bool from_inside);
  const Expr* symbol(const std::string& name);

  // dispatch.cpp
  bool is_defined(const std::string& name);
  /// Calls the method for the first of the classes that has one, or else the default.
  RValue dispatch(Dispatch call, Use use);
  /// Our own code for the generic, whatever methods the user has.
  RValue call_default(const std::string& generic, std::vector<Actual> actuals, int frame, Use use);
  /// Its class attribute, or else the classes that R implies. `next` is called once for each list that it can have.
  RValue with_classes(const RValue& value, const std::function<RValue(Classes)>& next);
  /// Whether the user or a package has a method for one of the value's classes.
  bool has_method(const std::string& generic, const RValue& value, int frame);

  // variables.cpp
  RValue find_variable(const std::string& name, int frame);
  RValue find_function(const std::string& name, int frame);
  /// The nearest variable of this name in a frame, or null.
  const Binding* find_binding(const std::string& name, int frame);
  /// The host's environment that encloses the frame.
  Handle environment_of(int frame);
  void assign(const std::string& name, RValue value, int frame, std::shared_ptr<const Origin> origin = {});
  void unset(const std::string& name, int frame);
  /// The enclosing frame whose variable `<<-` changes.
  int find_outer_frame(const std::string& name, int frame);
  /// The frame and the name of each `<<-` so far.
  const std::vector<std::pair<int, std::string>>& outer_assignments() const { return outer_assignments_; }
  bool is_missing_argument(const std::string& name, int frame);
  const Frame& frame_of(int frame);

  // control.cpp
  using Path = std::function<RValue()>;
  RValue branch(Value condition, const Path& yes, const Path& no, bool is_likely = false);
  /// Takes the path at this `position`, which is below `count`.
  RValue choose(Value position, std::size_t count, const std::function<RValue(std::size_t)>& path);
  /// `path` never comes back.
  void diverge_if(Value condition, const std::function<void()>& path);
  /// Code that can be left by a `jump` to the target.
  RValue scope(const std::function<RValue(Target&)>& body);
  /// Code that is dropped, with its checks, unless its value is used.
  RValue optional_scope(const Path& body);
  /// Runs `body` with its index `count` times, or until it jumps out if `count` is null.
  void loop(Value count, int frame, const std::function<void(Value)>& body);
  Target& innermost_target() { return targets_.back(); }
  /// How many loops and functions can be left from here.
  std::size_t nesting() const { return targets_.size(); }
  /// Whether a jump from here can reach the end of `block`: only the interpreter's own control flow lies between.
  bool can_jump_out_to(const ir::Block& block) const;
  /// Runs `body` on an index below `count` in code that is thrown away, and gives the state that it left, if any.
  std::optional<State> evaluate_on_trial(Value count, const std::function<RValue(Value)>& body);
  [[noreturn]] void jump(Target& target, ir::Kind jump, RValue value, bool runs_cleanups = true);
  [[noreturn]] void leave_loop(ir::Kind jump, int frame);
  /// Comes back only from a function's last statement, where there is nothing to skip.
  RValue leave_function(RValue value, int frame);
  /// Evaluates the `cleanups` however `body` is left. With a `frame`, on.exit() there changes them.
  RValue with_cleanups(std::vector<Actual> cleanups, int frame, const Path& body);
  std::vector<Actual>& cleanups_of(int frame);

  // unions.cpp
  /// Calls `next` with each alternative that the value can have here, or with the value if it is no union.
  RValue split(const RValue& value, const std::function<RValue(const RValue&)>& next);

  /// The first operands of the `generator` for the next call that draws: key, element and call number.
  Values next_draw(const std::string& generator = "");

 private:
  struct Cleanup {
    std::vector<Actual> code;
    int frame;
    const ir::Block* block;
    std::size_t targets, handlers;  ///< how many there were when it was set up
  };
  /// What a loop carried when it was last lowered, and the same for the loops in it, in the order they are met.
  struct LoopMemo {
    std::optional<Join> join;
    std::map<std::tuple<const Expr*, const Expr*, int>, std::unique_ptr<LoopMemo>> inner;
    std::map<std::pair<const Expr*, const Expr*>, int> visits;
  };

  RValue evaluate_call(const Expr& expr, int frame, Use use);
  RValue evaluate_with_recovery(const Expr& expr, int frame, Use use);
  /// Refuses a function for its size, which also ends error recovery.
  [[noreturn]] void give_up(const std::string& reason);
  RValue call_closure(const Closure& closure, std::vector<Actual> actuals, Use use,
                      std::shared_ptr<const Dispatch> dispatch = {});
  Binding bind(const Actual& actual, bool may_be_forced_later);

  RValue call_builtin(const BuiltinFunction& function, std::vector<Actual> actuals, int frame, Use use);
  /// Evaluates the arguments that decide which method is called.
  void force_choosers(const BuiltinFunction& function, std::vector<Actual>& actuals);
  RValue find_method(const std::string& name, int frame, Handle home = nullptr);

  RValue call_definition(const std::string& name, std::vector<Actual> actuals, int frame, Use use);

  RValue read(const std::string& name, int frame, bool only_functions);
  RValue force_promise(const std::string& name, int frame, const Binding& binding);
  RValue read_outside(const std::string& name, int frame, bool only_functions);
  RValue read_global(const std::string& name, Handle environment, bool only_functions);

  ir::Node& start(ir::Kind kind, Values operands = {});
  RValue run_body(const Expr& body, int frame, Use use);
  /// Fills a new block of `target`'s node from the present state; reaching its end is a `jump` to the target.
  void follow(Target& target, ir::Block& block, ir::Kind jump, const Path& path);
  RValue join(Target& target, const State& before);
  void run_cleanup(std::size_t position);
  /// Gives an action that drops the jumps made since, for code that is thrown away.
  std::function<void()> checkpoint();

  /// Notes which alternatives of unions are impossible where the condition has this value.
  void narrow(Value condition, bool holds);
  /// The only alternative that is left of a union, and any other value as it is.
  RValue narrowed(RValue value) const;

  Context& cx_;
  Effort& effort_;
  State state_;
  Conditions conditions_{*this};
  HostEvaluation host_evaluation_{*this};
  Subroutines subroutines_{*this};
  Recursions recursions_{*this};

  std::deque<Target> targets_;
  std::vector<Cleanup> cleanups_;
  std::unordered_set<const ir::Node*> own_nodes_;
  LoopMemo* loop_memo_ = nullptr;
  std::map<std::tuple<Handle, std::string, bool>, RValue> globals_;
  std::map<std::tuple<Handle, Handle, std::string>, RValue> methods_;
  std::map<std::string, Expr> symbols_;
  std::map<std::pair<const Expr*, bool>, std::set<std::string>> assigned_names_;
  std::vector<std::pair<int, std::string>> outer_assignments_;
  int next_frame_ = kTopFrame + 1;
  int calling_frame_ = kTopFrame;  ///< whose code is being evaluated
  int depth_ = 0;
  Recovery* recovery_ = nullptr;
};

}  // namespace clstats::rlang
