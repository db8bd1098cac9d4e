// What stages need to pass arrays whose lengths are up to the data: each is stored with room for the longest it can be.
#pragma once

#include "passes/stages.hpp"

namespace clstats::ir {

/// Whether `count` never exceeds some uniform value.
bool has_uniform_bound(Value count);
/// That value, in the function being built.
Value uniform_bound(Rewriter& r, Value count);
/// True of a scalar too.
bool has_bounded_size(Value x);
/// The length of the array, or of the longest that it can be.
Value room_for(Rewriter& r, Value array);
/// What `body` gives if `index` is below `count`, and otherwise zeros. It is known to be below a uniform count.
Values within(Builder& b, Value index, Value count, const Types& types, const std::function<Values()>& body);

/// A value that one stage leaves for later ones, with a task for each element.
class Spill {
 public:
  /// `x` is in the source, and has a bounded size.
  Spill(Plan& plan, Value x);

  /// One, or for an array whose length varies, that length's and then its own.
  const std::vector<int>& slots() const { return slots_; }
  /// What goes in each of those.
  Values store(Rewriter& r, Value value) const;
  Value load(Rewriter& r) const;

 private:
  Value x_;
  std::vector<int> slots_;
};

/// The statements before `statement` that give it values, or whose checks make it safe.
std::vector<const Node*> statements_for(const Node& statement);
/// A stage's function with `tasks` for each element. `body` gets a task's number among those, after `statements_for`.
Function tasks_for(const Function& source, const Node& statement, const std::function<Value(Rewriter&)>& tasks,
                   const std::function<Values(Rewriter&, Value)>& body);

}  // namespace clstats::ir
