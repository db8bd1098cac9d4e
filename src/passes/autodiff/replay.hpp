// The forward half of reverse mode: it puts the values of the source within reach of the code that runs backwards.
//
// Outside sequential loops, a block is simply run again. Inside them, each block that runs pushes a *record* on a tape,
// and the way back pops it and recomputes the rest. A record holds only what cannot be recomputed and turns out to be
// used. In particular it holds the values that were read from an array that changes, and not the array.
#pragma once

#include <map>
#include <set>

#include "ir/rewriter.hpp"
#include "passes/autodiff/activity.hpp"
#include "passes/autodiff/gradient.hpp"

namespace clstats::ir {

/// A stack of doubles and one of Longs, where they are needed. They are shared by an outermost sequential loop and all
/// the blocks in it.
struct Tape {
  const Node* loop = nullptr;
  std::vector<Scalar> types{};
  Values stacks{}, tops{};
  bool may_grow = false;
};

class Replayer : public Rewriter {
 public:
  /// `function` is in nested form. Frames hold the `saved` values; any other that they should becomes a Poison.
  Replayer(const Function& function, const Activity& activity, const std::set<Value>& saved, const Alarms& alarms);

  enum class Pass : std::uint8_t { First, Again };
  /// Runs the block up to `end`. Only the first pass keeps checks and warnings.
  void advance(const Block& block, const Node& end, Pass pass);
  /// Of an active loop that `advance` has run.
  const Tape& tape_of(const Node& loop) const { return tapes_.at(&loop); }
  /// Pops the block's record, and binds all its values but a loop's index.
  void restore(const Block& block, Tape& tape);

  Value length_of(Value array) const { return copy_of(source_length(array)); }
  /// The value that should have been saved, if `node` stands in for one.
  static std::optional<int> missed_by(const Node& node);

  void visit(const Node& node) override;

 private:
  void watch_for_steps(const Node& node, std::size_t k);
  Value source_length(Value array) const;
  /// The block's values that `restore` cannot recompute, in program order.
  Values record_of(const Block& block, const Node& loop) const;
  Tape blank_tape(const Node& loop);
  /// The greatest or least that a count can be in `loop`, as a double. Null unless loops' indices alone change it.
  Value extreme_of(Value count, const Node& loop, bool greatest);
  /// How many values of `type` one run of the node pushes, as a double: a bound, or else an estimate.
  Value room_for(const Node& node, Scalar type, Tape& tape);

  void record(const Node& node, Tape& tape);
  /// Gives the operands of the block's terminator, and then the tape's new state.
  Values record(const Block& block, Tape tape);
  void push_frame(const Block& block, Tape& tape);
  void reserve(Tape& tape, std::size_t stack, Value count);

  const Activity& activity_;
  const std::set<Value>& saved_;
  Alarms alarms_;
  Pass pass_ = Pass::First;
  std::map<Value, Value> lengths_;
  std::map<const Node*, Tape> tapes_;
};

}  // namespace clstats::ir
