// Where paths meet. A Join finds the least type that holds the states of all its paths. Each leaf in which they differ
// is null there, and becomes a *block argument*, which the paths pass as an operand of their jumps.
//
// Vectors join as a vector, unless one holds strings and the other numbers. Lists and instances with the same names
// join field by field. Lists that keep changing in a loop become a dynamic list. Anything else makes a union.
#pragma once

#include <utility>

#include "rlang/context.hpp"
#include "rlang/state.hpp"

namespace clstats::rlang {

class Join {
 public:
  /// Made, and given its paths, at the place where they meet. Only the frames of `before` last beyond it.
  Join(Context& cx, const State& before, bool is_loop = false);

  /// Whether that changed anything.
  bool add(const State& path);
  /// Whether a list has become dynamic since this was last asked. All paths must then be added again.
  bool needs_paths_again() { return std::exchange(needs_paths_again_, false); }
  /// Widens as far as the same loop had to when it was last lowered, which saves finding that out again.
  void anticipate(const Join& earlier);

  /// This path's values for the block arguments, converted in the current block.
  Values operands(const State& path) const;
  /// The state with these values as its block arguments.
  State fill(std::span<const Value> values) const;

 private:
  /// Whether they join without a union.
  bool are_alike(const RValue& common, const RValue& value) const;
  void merge(Value& common, Value value);
  void merge(Vector& common, const Vector& value);
  void merge_lists(RValue& common, const RValue& value);
  void merge_alike(RValue& common, const RValue& value);
  void merge(RValue& common, const RValue& value);
  void merge(Frame& common, const Frame& frame);
  void make_dynamic(RValue& common);
  void widen_like(RValue& common, const RValue& earlier) const;
  /// What a value has in common with itself: all but what is out of sight.
  RValue adopt(RValue value) const;
  void forget_lost_frames(RValue& value) const;
  void collect(const RValue& common, const RValue& value, Values& operands) const;
  void collect(const Vector& common, const RValue& value, Values& operands) const;
  void collect_alternatives(const RValue& common, const Union& value, Values& operands) const;

  Context& cx_;
  State common_;
  bool is_loop_;
  bool is_empty_ = true;
  bool changed_ = false;
  bool needs_paths_again_ = false;
  std::set<int> changed_frames_;
};

}  // namespace clstats::rlang
