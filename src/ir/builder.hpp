// The only way to make IR. As it goes, the builder folds constants, proves what ranges allow, shares repeated
// computations, lifts invariant ones out of loops and unrolls short loops. Passes rebuild through it, so whatever
// they uncover is simplified too.
#pragma once

#include <array>
#include <functional>
#include <unordered_map>

#include "ir/ir.hpp"

namespace clstats::ir {

/// An associative, commutative way to combine tuples of scalars.
struct Monoid {
  Values identity;
  std::function<Values(const Values&, const Values&)> combine;
};

class Builder {
 public:
  Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  virtual ~Builder() = default;

  /// Ends the body with these results. The builder is spent.
  Function finish(const Values& results);
  const Function& function() const { return function_; }
  /// The task's index within the whole job.
  Value element() { return add(function_.first_element(), function_.task()); }

  Value constant(Literal literal);
  Value boolean(bool value) { return constant(Literal::of(value)); }
  Value integer(std::int32_t value) { return constant(Literal::of(value)); }
  Value real(double value) { return constant(Literal::of(value)); }
  /// Zero, false or an empty array.
  Value zero(Type type);
  Values zeros(const Types& types);
  Value parameter(int slot, Scalar type, Range range = {});
  Value input(int slot, Scalar type, Value length);
  Value poison(int reason, Type type);

  Value apply(Op op, Values operands);
  Value add(Value a, Value b) { return apply(Op::Add, {a, b}); }
  Value add(Value a, std::int32_t b) { return add(a, integer(b)); }
  Value sub(Value a, Value b) { return apply(Op::Sub, {a, b}); }
  Value mul(Value a, Value b) { return apply(Op::Mul, {a, b}); }
  Value div(Value a, Value b) { return apply(Op::Div, {a, b}); }
  /// Of Ints, rounding up. It cannot overflow, but gives 1 or 0 for a dividend of 0.
  Value divide_up(Value a, Value b) { return add(apply(Op::Quotient, {add(a, -1), b}), 1); }
  Value min(Value a, Value b) { return apply(Op::Min, {a, b}); }
  Value max(Value a, Value b) { return apply(Op::Max, {a, b}); }
  Value eq(Value a, Value b) { return apply(Op::Eq, {a, b}); }
  Value eq(Value a, std::int32_t b) { return eq(a, integer(b)); }
  Value ne(Value a, Value b) { return apply(Op::Ne, {a, b}); }
  Value ne(Value a, std::int32_t b) { return ne(a, integer(b)); }
  Value lt(Value a, Value b) { return apply(Op::Lt, {a, b}); }
  Value le(Value a, Value b) { return apply(Op::Le, {a, b}); }
  Value below(Value a, Value b) { return apply(Op::Below, {a, b}); }
  Value both(Value a, Value b) { return apply(Op::And, {a, b}); }
  Value either(Value a, Value b) { return apply(Op::Or, {a, b}); }
  Value invert(Value a) { return apply(Op::Not, {a}); }
  Value select(Value condition, Value yes, Value no) { return apply(Op::Select, {condition, yes, no}); }
  Value call(const std::string& callee, Scalar type, Values operands, CallStyle style = CallStyle::Plain);

  void raise(Value ok, Value site, const Values& details = {}) { check(Kind::Raise, ok, site, details); }
  void guard(Value ok, int site, const Values& details = {}) { check(Kind::Guard, ok, integer(site), details); }
  void check(Kind kind, Value ok, Value site, const Values& details);
  void warn(Value condition, int warning);
  void log(Values words);

  Value pack(Scalar type, Values values);
  Value length(Value array);
  Value read(Value array, Value index);
  Value update(Value array, Value index, Value value);
  Value product(Value a, Value b, Value rows, Value inner, Value columns);
  Values run(Routine routine, Values operands, bool pauses = false);
  /// A body may be called several times, to measure it and to unroll it.
  Value generate(Value count, const std::function<Value(Value)>& body);
  Values reduce(Value count, const Monoid& monoid, const std::function<Values(Value)>& body);
  /// `body` gives an index and a value.
  Value scatter(Value count, Value array, const std::function<Values(Value)>& body);
  /// Only directly in the body of a generate or reduce.
  Values scan(const Monoid& monoid, const Values& values);
  /// `op` over single values.
  Monoid monoid(Op op, Value identity);
  /// Runs `body` for its effects.
  void for_each(Value count, const std::function<void(Value)>& body);

  Values branch(Value condition, const std::function<Values()>& yes, const std::function<Values()>& no,
                const Attributes& attributes = {});
  using LoopBody = std::function<Values(Value index, const Values& carried)>;
  Values loop(Value count, const Values& initial, const LoopBody& body, const Attributes& attributes = {});

  /// Gives the body's values, and then a `Caught`.
  Values try_region(bool collects_warnings, const std::function<Values()>& body);
  /// `body` adds the parameters that it wants. Of the code around it, it can use only what is in the preamble.
  const Node& subroutine(const std::function<Values()>& body);
  /// To the subroutine being built. An array's `length`, if given, is uniform or an earlier parameter.
  Value add_formal(Type type, const Range& range = {}, Value length = nullptr);
  Values invoke(const Node& subroutine, Values arguments);

  // Control flow piece by piece, for jumps whose values are settled late: start a node, add its blocks, fill them
  // under an `Inside`, end each with a jump, and place the node. A node that is never placed leaves only dead code.
  Node& start(Kind kind, Values operands = {});
  /// A loop's block gets its index and carried values as parameters.
  Block& add_block(Node& node);
  void jump(Kind kind, const Node* target, Values values = {});
  const Values& place(Node& node, const Types& results);
  Block& block() const { return *block_; }

  bool sees(Value value) const { return is_visible(value, block_); }

  class Inside {
   public:
    Inside(Builder& builder, Block& block) : builder_(builder), outer_(builder.block_) { builder.block_ = &block; }
    Inside(const Inside&) = delete;
    Inside& operator=(const Inside&) = delete;
    ~Inside() { builder_.block_ = outer_; }

   private:
    Builder& builder_;
    Block* outer_;
  };

 protected:
  /// Sees each loop, branch and call that was built in one piece, once it is placed, and gives its results.
  virtual Values conclude(Node& node) { return node.results; }
  /// Moves the node that was placed last into a new Try, and gives that one's results.
  Values enclose_in_try(Node& node, bool collects_warnings);

 private:
  Values close_try(Node& node, Values values);
  Definition& define(Type type, const Block& block);
  Definition& add_parameter(Block& block, Type type);
  Definition& add_result(Node& node, Type type);
  Definition& edit(Value value) { return function_.storage_->definitions[value->id]; }
  /// A pure node with one result: an equal one in sight, or a new one as far out as it may go.
  Value share(Kind kind, const Attributes& attributes, Values operands, Type type, const Range& range = {});
  Block& home_of(Kind kind, const Attributes& attributes, const Values& operands);
  void add_combiner(Node& node, const Monoid& monoid);
  Value inline_formula(const Block& body, Value index);

  Function function_;
  Block* block_;
  std::unordered_multimap<std::size_t, const Node*> shared_;
  /// A quicker way to the constants among those, by their type and bits.
  std::array<std::unordered_map<std::int64_t, Value>, 4> constants_;
};

}  // namespace clstats::ir
