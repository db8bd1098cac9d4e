#include "ir/ir.hpp"

#include <algorithm>

namespace clstats::ir {

std::span<const Value> Node::initial() const { return std::span(operands).subspan(kind == Kind::While ? 0 : 1); }

std::span<const Value> Node::carried() const {
  return std::span(body().parameters).subspan(kind == Kind::While ? 0 : 1);
}

const Node* defined_by(Value value, Kind kind) {
  return value->node != nullptr && value->node->kind == kind ? value->node : nullptr;
}

const Node* defined_by(Value value, Op op) {
  const Node* node = defined_by(value, Kind::Apply);
  return node != nullptr && node->op == op ? node : nullptr;
}

const Literal* constant_of(Value value) {
  const Node* node = defined_by(value, Kind::Constant);
  return node != nullptr ? &node->literal : nullptr;
}

bool is_constant(Value value, double number) {
  return constant_of(value) != nullptr && *constant_of(value) == Literal::of(number);
}

bool is_uniform(Value value) { return is_static(value) && !value->type.array; }

bool is_inside(const Block* block, const Node& node) {
  while (block != nullptr && block->owner != &node) block = block->parent;
  return block != nullptr;
}

bool is_visible(Value value, const Block* block, std::size_t position) {
  for (; block != value->block; block = block->parent) {
    if (block == nullptr) return false;
    position = block->owner != nullptr ? block->owner->position : Node::kUnplaced;
  }
  return value->node == nullptr || value->node->position < position;
}

bool is_ordered(const Node& loop) {
  return std::ranges::any_of(loop.body().nodes, [](const Node* node) { return node->kind == Kind::Scan; });
}

Effects own_effects(const Node& node) {
  if (node.kind == Kind::Invoke) return node.target->summary;
  return {node.kind == Kind::Raise, is_check(node.kind) || node.kind == Kind::While || node.kind == Kind::Log,
          node.kind == Kind::Warn, node.kind == Kind::While};
}

Effects effects_of(const Node& node) {
  Effects effects = own_effects(node);
  if (node.is_optional) return effects;
  for (const Block* block : node.blocks) {
    for (const Node* inner : block->nodes) effects |= effects_of(*inner);
  }
  if (node.kind == Kind::Try) effects.raises = false;
  if (node.collects_warnings) effects.warns = false;
  return effects;
}

const Node* subroutine_of(const Node& node) {
  const Node* owner = node.parent->owner;
  while (owner != nullptr && owner->kind != Kind::Subroutine) owner = owner->parent->owner;
  return owner;
}

void walk(const Node& node, const Visitor& visit) {
  visit(node);
  for (const Block* block : node.blocks) walk(*block, visit);
}

void walk(const Block& block, const Visitor& visit) {
  for (const Node* node : block.nodes) walk(*node, visit);
}

void walk(const Function& function, const Visitor& visit) {
  walk(function.preamble(), visit);
  walk(function.body(), visit);
}

bool has_node(const Function& function, const Chooser& matches) {
  const auto holds_one = [&](const Node* node) { return contains(*node, matches); };
  return std::ranges::any_of(function.preamble().nodes, holds_one) ||
         std::ranges::any_of(function.body().nodes, holds_one);
}

bool contains(const Node& node, const Chooser& matches) {
  return matches(node) || std::ranges::any_of(node.blocks, [&](const Block* block) {
           return std::ranges::any_of(block->nodes, [&](const Node* inner) { return contains(*inner, matches); });
         });
}

bool jumps_out(const Node& node) {
  return contains(node,
                  [&](const Node& inner) { return is_jump(inner.kind) && is_inside(node.parent, *inner.target); });
}

bool is_counted_loop(const Node& node) {
  if (node.kind != Kind::For) return false;
  const Node& end = node.body().terminator();
  return end.kind == Kind::Continue && end.target == &node && jumps_to(node).size() == 1 && !jumps_out(node);
}

std::vector<const Node*> loops_between(const Node& node, const Block* block) {
  std::vector<const Node*> loops;
  for (const Block* inner = node.parent; inner != block && inner->owner != nullptr; inner = inner->parent) {
    if (is_loop(inner->owner->kind)) loops.push_back(inner->owner);
  }
  return loops;
}

bool overwrites_arrays(const Node& node) {
  return node.kind == Kind::Update || node.kind == Kind::Scatter ||
         (is_sequential_loop(node.kind) && std::ranges::any_of(node.results, [](Value x) { return x->type.array; }));
}

int count_uses(const Function& function, Value value) {
  int uses = 0;
  walk(function, [&](const Node& node) { uses += static_cast<int>(std::ranges::count(node.operands, value)); });
  return uses;
}

Values free_values(const Node& node) {
  Values values;
  walk(node, [&](const Node& inner) {
    std::ranges::copy_if(inner.operands, std::back_inserter(values),
                         [&](Value operand) { return !is_inside(operand->block, node); });
  });
  return values;
}

std::vector<const Node*> jumps_to(const Node& node) {
  std::vector<const Node*> jumps;
  std::ranges::copy_if(node.sources, std::back_inserter(jumps), [&](const Node* source) {
    while (source != nullptr && source != &node && source->position != Node::kUnplaced) source = source->parent->owner;
    return source == nullptr || source == &node;
  });
  return jumps;
}

Types types_of(std::span<const Value> values) {
  Types types;
  types.reserve(values.size());
  for (Value value : values) types.push_back(value->type);
  return types;
}

}  // namespace clstats::ir
