// A union is *split* where it is used: the code that uses it is lowered once for each alternative. A branch *narrows*
// it: `if (is.null(fit)) return(NA)` leaves only the fit, since the condition folds to true under the other tag.
#include <algorithm>
#include <bit>

#include "rlang/builtins.hpp"

namespace clstats::rlang {
namespace {

/// How far back from a condition its tags are looked for.
constexpr int kMaxFoldDepth = 24;

/// Folds a condition, supposing that a tag has some value.
class Supposition {
 public:
  Supposition(Value tag, std::int32_t value) : known_{{tag, ir::Literal::of(value)}} {}

  std::optional<ir::Literal> fold(Value value, int depth = 0) {
    if (const ir::Literal* literal = ir::constant_of(value)) return *literal;
    if (const auto found = known_.find(value); found != known_.end()) return found->second;
    if (value->node == nullptr || depth == kMaxFoldDepth) return std::nullopt;
    const ir::Node& node = *value->node;
    if (node.kind == ir::Kind::Apply) return known_[value] = fold_op(node, depth + 1);
    return known_[value] =
               node.kind == ir::Kind::If || node.kind == ir::Kind::Scope ? fold_exits(value, depth + 1) : std::nullopt;
  }

 private:
  std::optional<ir::Literal> fold_op(const ir::Node& node, int depth) {
    std::vector<ir::Literal> operands;
    for (Value operand : node.operands) {
      const auto literal = fold(operand, depth);
      if (!literal) continue;
      if (node.op == Op::Select && operand == node.operands[0])
        return fold(node.operands[literal->bits != 0 ? 1 : 2], depth);
      if ((node.op == Op::And || node.op == Op::Or) && *literal == ir::Literal::of(node.op == Op::Or)) return literal;
      operands.push_back(*literal);
    }
    return operands.size() == node.operands.size() ? std::optional(ir::fold(node.op, operands)) : std::nullopt;
  }

  bool may_run(const ir::Node& exit, int depth) {
    for (const ir::Block* block = exit.parent; block != exit.target->parent; block = block->parent) {
      const auto condition = block->owner->kind == ir::Kind::If ? fold(block->owner->operands[0], depth) : std::nullopt;
      if (condition && (condition->bits != 0) != (block == block->owner->blocks[0])) return false;
    }
    return true;
  }

  std::optional<ir::Literal> fold_exits(Value value, int depth) {
    std::optional<ir::Literal> common;
    for (const ir::Node* exit : ir::jumps_to(*value->node)) {
      if (!may_run(*exit, depth)) continue;
      const auto passed = fold(exit->operands[value->index], depth);
      if (!passed || (common && common != passed)) return std::nullopt;
      common = passed;
    }
    return common;
  }

  std::map<Value, std::optional<ir::Literal>> known_;
};

void find_tags(const Context& cx, Value value, int depth, std::set<Value>& seen, Values& tags) {
  if (depth == kMaxFoldDepth || ir::is_static(value) || !seen.insert(value).second) return;
  if (cx.tags.contains(value)) return tags.push_back(value);
  const ir::Node* node = value->node;
  if (node == nullptr || (node->kind != ir::Kind::Apply && node->kind != ir::Kind::If)) return;
  for (Value operand : node->operands) find_tags(cx, operand, depth + 1, seen, tags);
  for (const ir::Node* exit : ir::jumps_to(*node)) find_tags(cx, exit->operands[value->index], depth + 1, seen, tags);
}

std::vector<std::size_t> possible_alternatives(const State& state, const Union& choice) {
  const auto excluded = state.excluded.find(choice.tag);
  std::vector<std::size_t> possible;
  for (std::size_t k = 0; k < choice.alternatives.size(); ++k) {
    if (excluded == state.excluded.end() || (excluded->second >> k & 1) == 0) possible.push_back(k);
  }
  return possible;
}

}  // namespace

void Interpreter::narrow(Value condition, bool holds) {
  if (cx_.tags.empty()) return;
  std::set<Value> seen;
  Values tags;
  find_tags(cx_, condition, 0, seen, tags);
  for (Value tag : tags) {
    for (std::int32_t k = 0; k <= std::min<std::int64_t>(tag->range.high, 63); ++k) {
      if (Supposition(tag, k).fold(condition) == ir::Literal::of(!holds)) state_.excluded[tag] |= std::uint64_t{1} << k;
    }
    if (state_.excluded.contains(tag) && std::countr_one(state_.excluded.at(tag)) > tag->range.high) throw Diverged{};
  }
}

RValue Interpreter::narrowed(RValue value) const {
  const auto* choice = std::get_if<Union>(&value);
  const auto possible = choice != nullptr ? possible_alternatives(state_, *choice) : std::vector<std::size_t>{};
  return possible.size() == 1 ? choice->alternatives[possible[0]] : value;
}

/// An alternative that cannot be compiled here may never come here, so it is refused only if it does.
RValue Interpreter::split(const RValue& value, const std::function<RValue(const RValue&)>& next) {
  const auto* choice = std::get_if<Union>(&value);
  if (choice == nullptr) return next(value);
  const auto possible = possible_alternatives(state_, *choice);
  const auto key_for = [&](std::size_t k, const char* claim) {
    return cx_.speculation(describe(choice->alternatives[k]) + std::to_string(k) + claim);
  };
  const bool all_refused =
      std::ranges::all_of(possible, [&](std::size_t k) { return cx_.is_demanded(key_for(k, " is refused")); });
  const auto use = [&](std::size_t k) {
    const auto attempt = [&] { return next(choice->alternatives[k]); };
    const Speculation is_absent = key_for(k, " does not come here");
    if (all_refused || cx_.is_demanded(is_absent)) return attempt();
    if (auto result = unless_refused(key_for(k, " is refused"), attempt)) return *result;
    cx_.guard_speculation(cx_.boolean(false), is_absent);
    throw Diverged{};
  };
  const std::function<RValue(std::size_t)> from = [&](std::size_t k) {
    if (k == possible.size()) throw Diverged{};
    if (k + 1 == possible.size()) return use(possible[k]);
    return branch(
        cx_.eq(choice->tag, static_cast<std::int32_t>(possible[k])), [&] { return use(possible[k]); },
        [&] { return from(k + 1); });
  };
  return from(0);
}

}  // namespace clstats::rlang
