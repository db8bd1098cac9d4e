#include "codegen/liveness.hpp"

namespace clstats::ir {
namespace {

/// Inputs and constants have memory of their own.
bool is_stored(Value value) { return value->type.array && !is_static(value); }

void add_arrays(LiveArrays::Set& set, const Values& values) {
  for (Value value : values) {
    if (is_stored(value)) set.insert(value);
  }
}

}  // namespace

LiveArrays::LiveArrays(const Function& function) {
  for (const Node* node : function.preamble().nodes) {
    if (node->kind != Kind::Subroutine) continue;
    across_[node] = {};
    analyse(node->body());
  }
  analyse(function.body());
}

LiveArrays::Set LiveArrays::analyse(const Block& block) {
  const Node* destination = is_jump(block.terminator().kind) ? block.terminator().target : block.owner;
  Set live = destination != nullptr ? across(*destination) : Set{};
  for (std::size_t k = block.nodes.size(); k-- > 0;) {
    const Node& node = *block.nodes[k];
    for (Value result : node.results) live.erase(result);
    if (is_loop(node.kind)) {
      // A later iteration may read what is outside the loop, or leave for a target that needs more.
      walk(node.body(), [&](const Node& inner) {
        for (Value operand : inner.operands) {
          if (is_stored(operand) && !is_inside(operand->block, node)) live.insert(operand);
        }
        if (is_jump(inner.kind) && is_inside(node.parent, *inner.target))
          live.insert(across(*inner.target).begin(), across(*inner.target).end());
      });
    }
    across_[&node] = live;
    for (const Block* inner : node.blocks) live.merge(analyse(*inner));

    add_arrays(live, node.operands);
    before_[&node] = live;
  }
  for (Value parameter : block.parameters) live.erase(parameter);
  return live;
}

}  // namespace clstats::ir
