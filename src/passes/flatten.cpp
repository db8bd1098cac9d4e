#include "passes/flatten.hpp"

#include <algorithm>

#include "passes/dead_code.hpp"
#include "passes/structure.hpp"

namespace clstats::ir {
namespace {

bool hides_chosen(const Node& node, const Chooser& chosen) {
  const auto has_chosen = [&](const Block* block) {
    return std::ranges::any_of(block->nodes,
                               [&](const Node* inner) { return chosen(*inner) || hides_chosen(*inner, chosen); });
  };
  return (node.kind == Kind::If || node.kind == Kind::Scope) && std::ranges::any_of(node.blocks, has_chosen);
}

/// Copies a block of a function in nested form, so that it has effect only if `guard` holds.
Values flatten(Rewriter& r, const Block& block, Value guard, const Chooser& chosen) {
  Builder& b = r.builder();
  for (const Node* node : std::span(block.nodes).first(block.terminator().position)) {
    if (hides_chosen(*node, chosen)) {
      Value condition = r.copy_of(node->operands[0]);
      const Values yes = flatten(r, *node->blocks[0], b.both(guard, condition), chosen);
      const Values no = flatten(r, *node->blocks[1], b.both(guard, b.invert(condition)), chosen);
      r.bind(node->results, b.branch(
                                condition, [&] { return Values(yes); }, [&] { return Values(no); }));
    } else if (guard == b.boolean(true) || node->kind == Kind::Apply || node->kind == Kind::Pack) {
      r.visit(*node);
    } else if (is_parallel_loop(node->kind) || node->accumulates) {
      r.copy_loop(*node, b.min(b.select(guard, b.integer(kIntMax), b.integer(0)), r.copy_of(node->operands[0])));
    } else if (node->kind == Kind::For && constant_of(node->operands[0]) == nullptr && chosen(*node)) {
      Value count = r.copy_of(node->operands[0]);
      r.bind(node->operands[0], b.min(b.select(guard, b.integer(kIntMax), b.integer(0)), count));
      r.visit(*node);
      r.bind(node->operands[0], count);
    } else if (node->kind == Kind::Run && chosen(*node)) {
      Values operands = r.copies_of(node->operands);
      for (Value& x : operands) {
        if (x->type == Type{Scalar::Int}) x = b.min(b.select(guard, b.integer(kIntMax), b.integer(0)), x);
      }
      r.bind(node->results, b.run(node->routine, operands));
    } else {
      const auto run = [&] {
        r.visit(*node);
        return r.copies_of(node->results);
      };
      r.bind(node->results, b.branch(guard, run, [&] { return b.zeros(types_of(node->results)); }));
    }
  }
  return r.copies_of(block.terminator().operands);
}

}  // namespace

Function flatten_branches(const Function& function, const Chooser& chosen) {
  if (std::ranges::none_of(function.body().nodes, [&](const Node* node) { return hides_chosen(*node, chosen); })) {
    return function;
  }
  const Function nested = nest_control(function);
  return derive(nested, [&](Rewriter& r) { return flatten(r, nested.body(), r.builder().boolean(true), chosen); });
}

}  // namespace clstats::ir
