#include "codegen/divergence.hpp"

#include <algorithm>

namespace clstats::ir {

Divergence::Divergence(const Node& loop) : counter_(loop.body().parameters[0]), varying_{counter_} {
  solve(loop.body());
  if (loop.kind == Kind::Reduce) vary_totals(loop);
}

Divergence::Divergence(const Function& function) : is_of_tasks_(true), counter_(function.task()), varying_{counter_} {
  solve(function.body());
}

void Divergence::solve(const Block& block) {
  for (std::size_t known = 0; known != varying_.size() + masked_.size();) {
    known = varying_.size() + masked_.size();
    visit(block);
  }
}

void Divergence::visit(const Block& block) {
  for (const Node* node : block.nodes) visit(*node);
}

void Divergence::visit_within(const std::vector<Join>& joins, const Block& block) {
  joins_.insert(joins_.end(), joins.begin(), joins.end());
  visit(block);
  joins_.resize(joins_.size() - joins.size());
}

void Divergence::flow(std::span<const Value> from, std::span<const Value> to, bool is_masked) {
  for (std::size_t k = 0; k < to.size(); ++k) {
    if (is_masked || varies(scalar_part(from[k]))) varying_.insert(to[k]);
  }
}

void Divergence::vary_totals(const Node& node) {
  varying_.insert(node.results.begin(), node.results.end());
  varying_.insert(node.combiner().parameters.begin(), node.combiner().parameters.end());
  visit(node.combiner());
}

void Divergence::visit_jump(const Node& jump) {
  const Join goal = Join::of(jump);
  for (auto join = joins_.rbegin(); *join != goal; ++join) {
    if (!is_masked(*join)) continue;
    masked_.insert(goal);
    passed_.insert(*join);
  }
  flow(jump.operands, goal.place == Join::Place::Next ? goal.node->carried() : goal.node->results, is_masked(goal));
}

void Divergence::visit_sequential_loop(const Node& loop) {
  const Join exit{&loop, Join::Place::Exit};
  flow(loop.initial(), loop.carried(), false);
  visit_within({exit, {&loop, Join::Place::Next}}, loop.body());
  if (loop.kind != Kind::For) return;
  if (varies(loop.operands[0])) masked_.insert(exit);
  flow(loop.carried(), loop.results, is_masked(exit));
}

void Divergence::visit(const Node& node) {
  const auto any_varies = [&](const Values& values) {
    return std::ranges::any_of(values, [&](Value x) { return varies(scalar_part(x)); });
  };
  const Values& x = node.operands;
  const Join exit{&node, Join::Place::Exit};
  switch (node.kind) {
    case Kind::Apply:
    case Kind::Call:
    case Kind::Length:
      if (any_varies(x)) varying_.insert(node.result());
      return;
    case Kind::Read:
      if (varies(x[1]) || has_copies(x[0])) varying_.insert(node.result());
      return;
    case Kind::Update: return flow(x, node.results, false);
    case Kind::Scatter: flow(std::span(x).subspan(1), node.results, false); [[fallthrough]];
    case Kind::Generate: return visit(node.body());
    case Kind::Reduce:
      visit(node.body());
      if (any_varies(x) || any_varies(node.body().terminator().operands)) vary_totals(node);
      return;
    case Kind::Scan: return vary_totals(node);
    case Kind::Scope: return visit_within({exit}, node.body());
    case Kind::If:
      if (varies(x[0])) masked_.insert({exit, {&node, Join::Place::Else}});
      visit_within({exit, {&node, Join::Place::Else}}, *node.blocks[0]);
      return visit_within({exit}, *node.blocks[1]);
    case Kind::For:
    case Kind::While: return visit_sequential_loop(node);
    case Kind::Exit:
    case Kind::Continue: return visit_jump(node);
    default: return;
  }
}

}  // namespace clstats::ir
