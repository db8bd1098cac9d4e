// Where paths meet. A Join finds what the states of all its paths have in common; each IR value in which they differ
// is a *hole*, which the paths pass as the operands of their jumps.
#pragma once

#include "rlang/context.hpp"
#include "rlang/state.hpp"

namespace clstats::rlang {

class Join {
 public:
  /// Made, and given its paths, at the place where they meet. Only the frames of `before` last beyond it.
  Join(Context& cx, const State& before);

  /// Whether that changed anything.
  bool add(const State& path);
  /// This path's values for the block_arguments, converted in the current block.
  Values operands(const State& path) const;
  /// The state with these values in the block_arguments.
  State fill(std::span<const Value> values) const;

 private:
  void merge(Value& common, Value value);
  void merge(Vector& common, const Vector& value);
  /// Whether they have the same fields.
  bool merge(List& common, const List& list);
  void merge(RValue& common, const RValue& value);
  void merge(Frame& common, const Frame& frame);
  /// What a value has in common with itself: all but what is out of sight.
  RValue adopt(RValue value) const;
  void collect(const RValue& common, const RValue& value, Values& operands) const;

  Context& cx_;
  State common_;
  bool is_empty_ = true;
  bool changed_ = false;
};

}  // namespace clstats::rlang
