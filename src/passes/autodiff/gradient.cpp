// The region is lifted out as a function of its own, whose arguments are the values that it takes from outside. That
// function is simplified, reversed, and copied back in the region's place.
#include "passes/autodiff/gradient.hpp"

#include <algorithm>

#include "passes/autodiff/activity.hpp"
#include "passes/autodiff/reverse.hpp"
#include "passes/dead_code.hpp"
#include "passes/fuse.hpp"
#include "passes/products.hpp"
#include "passes/structure.hpp"

namespace clstats::ir {
namespace {

constexpr int kSlotOfX = 0;

class Lifter : public Rewriter {
 public:
  Lifter(const Function& source, Value x) : Rewriter(source), arguments{x} {}

  Function lift(const Node& region, Value length) {
    bind(region.carried()[0], builder().input(kSlotOfX, Scalar::Double, import(length)));
    for (const Node* node : region.body().nodes) {
      for (Value x : free_values(*node)) {
        if (!is_inside(x->block, region)) import(x);
      }
    }
    // The last result keeps the input there, whether or not anything else does.
    Values results = inline_block(region.body(), copies_of(region.carried()));
    results.push_back(copy_of(region.carried()[0]));
    return finish(results);
  }

  /// What each slot stands for.
  Values arguments;

 private:
  /// Whatever the builder could see through is copied, and the rest become arguments.
  Value import(Value value) {
    if (copy_of(value) != nullptr) return copy_of(value);
    const Node* node = value->node;
    if (node != nullptr && (node->kind == Kind::Constant || node->kind == Kind::Pack ||
                            (node->kind == Kind::Apply && is_uniform(value)))) {
      for (Value operand : node->operands) import(operand);
      copy(*node);
    } else if (value->type.array) {
      Value length = value->length != nullptr ? import(value->length) : add_parameter(value, {Scalar::Int}, {.low = 0});
      bind(value, builder().input(add_argument(value), value->type.scalar, length));
    } else {
      bind(value, add_parameter(value, value->type, {value->range.low, value->range.high}));
    }
    return copy_of(value);
  }

  Value add_parameter(Value value, Type type, const Range& range) {
    return builder().parameter(add_argument(value), type.scalar, range);
  }

  int add_argument(Value value) {
    arguments.push_back(value);
    return static_cast<int>(arguments.size()) - 1;
  }
};

/// A parameter whose argument is an array stands for its length.
class Inliner : public Rewriter {
 public:
  Inliner(const Function& function, Builder& builder, const Values& arguments)
      : Rewriter(function, builder), arguments_(arguments) {}

  void visit(const Node& node) override {
    if (node.kind != Kind::Parameter && node.kind != Kind::Input) return copy(node);
    Value argument = arguments_[node.number];
    bind(node.result(), argument->type == node.result()->type ? argument : builder().length(argument));
  }

 private:
  const Values& arguments_;
};

bool is_small(Value extent) {
  return constant_of(extent) != nullptr && constant_of(extent)->bits <= kSmallInnerDimension;
}

/// Fusing first lets one loop on the way back serve a whole chain of operations.
Function simplify_for_reversal(const Function& function) {
  const Function pruned = eliminate_dead_code(function);
  const Activity activity(pruned, input_of(pruned, kSlotOfX), pruned.results()[0]);
  const Function expanded = expand_products(pruned, [&](const Node& product) {
    const Values& x = product.operands;
    const bool has_one_column = constant_of(x[4]) != nullptr && constant_of(x[4])->bits == 1;
    return is_small(x[3]) && ((is_small(x[2]) && is_small(x[4])) || (has_one_column && !activity.has(x[0])));
  });
  // In a sequential loop a slice must stay an array, or the tape would have to hold all of the one it is cut from.
  const auto is_outside_loops = [](const Node& generate) {
    const Block* block = generate.parent;
    while (block->owner != nullptr && !is_sequential_loop(block->owner->kind)) block = block->parent;
    return block->owner == nullptr;
  };
  // Two reads of an array may turn out to be one, once their loops are fused.
  return fuse(fuse(expanded, is_outside_loops), is_outside_loops);
}

/// Running totals and products are differentiated as the loops that they are.
Function nest_for_reversal(const Function& function) {
  const Activity activity(function, input_of(function, kSlotOfX), function.results()[0]);
  return nest_control(function, [&](const Node& loop) {
    const auto is_unusual = [&](Value total) { return activity.has(total) && kind_of_total(total) == Total::Other; };
    return (activity.has(loop) && is_ordered(loop)) ||
           (loop.kind == Kind::Reduce && std::ranges::any_of(loop.results, is_unusual));
  });
}

}  // namespace

Values with_gradient(Builder& builder, Value x, Value length, const Alarms& alarms,
                     const std::function<Values(Value)>& f) {
  // As a loop's carried value, the argument is opaque: nothing that depends on it is folded or moved out.
  Node& region = builder.start(Kind::While, {x});
  {
    const Builder::Inside inside(builder, builder.add_block(region));
    builder.jump(Kind::Yield, nullptr, f(region.carried()[0]));
  }
  Lifter lifter(builder.function(), x);
  const Function reversed =
      reverse(nest_for_reversal(simplify_for_reversal(lifter.lift(region, length))), kSlotOfX, alarms);

  Inliner inliner(reversed, builder, lifter.arguments);
  inliner.visit_until(reversed.preamble(), nullptr);
  inliner.visit_until(reversed.body(), &reversed.body().terminator());
  Values results = inliner.copies_of(reversed.results());
  results.erase(results.end() - 2);
  return results;
}

}  // namespace clstats::ir
