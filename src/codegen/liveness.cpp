#include "codegen/liveness.hpp"

namespace clstats::ir {
namespace {

void add_arrays(LiveArrays::Set& set, const Values& values) {
  for (Value value : values) {
    if (value->type.array) set.insert(value);
  }
}

}  // namespace

LiveArrays::Set LiveArrays::analyse(const Block& block) {
  const Node* destination = is_jump(block.terminator().kind) ? block.terminator().target : block.owner;
  Set live = destination != nullptr ? across(*destination) : Set{};
  for (std::size_t k = block.nodes.size(); k-- > 0;) {
    const Node& node = *block.nodes[k];
    for (Value result : node.results) live.erase(result);
    if (is_loop(node.kind)) {
      for (const Node* inner : node.body().nodes) {
        Values outer = free_values(*inner);
        std::erase_if(outer, [&](Value value) { return is_inside(value->block, node); });
        add_arrays(live, outer);
      }
    }
    across_[&node] = live;
    for (const Block* inner : node.blocks) live.merge(analyse(*inner));
    // A later iteration may still leave for an outer target, so what that needs must survive this one.
    if (is_sequential_loop(node.kind) && live != across_[&node]) {
      across_[&node] = live;
      analyse(node.body());
    }
    add_arrays(live, node.operands);
    before_[&node] = live;
  }
  for (Value parameter : block.parameters) live.erase(parameter);
  return live;
}

}  // namespace clstats::ir
