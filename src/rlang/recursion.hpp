// Recursion as a loop over an explicit stack.
//
// The stack holds each call's arguments, and the results of the calls that it has made so far. An iteration runs the
// body of the top call from its start. A recursive call whose result is on the stack reads it; one whose result is not
// pushes its arguments and ends the iteration. Code is pure and draws are counted, so the *replay* takes the same path
// as before, and no variable needs saving. The price is that a body with k calls runs k + 1 times.
#pragma once

#include "rlang/arguments.hpp"

namespace clstats::rlang {

class Interpreter;
struct Target;

class Recursions {
 public:
  /// As R's default for `options(expressions)`.
  static constexpr std::int32_t kMaxDepth = 5000;

  explicit Recursions(Interpreter& interpreter) : interpreter_(interpreter) {}

  /// Nothing if the call is to be inlined, as recursion is while it seems to end. `entries` calls of it are running.
  std::optional<RValue> call(const Closure& closure, const std::vector<Actual>& actuals, int entries);

 private:
  struct Running {
    Closure closure;
    int frame = 0;  ///< of the variables that hold the stack
    Target* loop = nullptr;
    std::size_t handlers = 0;
    std::vector<std::pair<int, std::string>> outer_variables;  ///< those that it assigns to
  };

  RValue run(const Closure& closure, std::vector<Actual> actuals);
  void step(const Running& running);
  RValue call_again(const Running& running, std::vector<Actual> actuals);
  void push_call(const Running& running, const std::vector<Actual>& actuals);
  /// A value together with what a replay must restore: the count of draws, and the outer variables.
  List with_state(const Running& running, RValue value);
  RValue restore_state(const Running& running, const RValue& saved);
  Instance heap(const Running& running, const std::string& name);
  Value count(const Running& running, const std::string& name);
  void set_count(const Running& running, const std::string& name, Value value);

  Interpreter& interpreter_;
  std::vector<const Running*> running_;
  std::map<const Expr*, int> reentries_;
};

}  // namespace clstats::rlang
