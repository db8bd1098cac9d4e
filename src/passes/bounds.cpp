#include "passes/bounds.hpp"

#include <algorithm>
#include <set>

#include "codegen/memory.hpp"
#include "passes/dead_code.hpp"

namespace clstats::ir {
namespace {

bool is_limited(Value count) {
  return count->range.limit != nullptr && count->range.slack <= 0 && has_uniform_bound(count->range.limit);
}

/// The cells of a matrix, some of whose rows or columns are picked.
const Node* as_area(Value count) {
  const Node* at_least_none = defined_by(count, Op::Max);
  if (at_least_none != nullptr && constant_of(at_least_none->operands[1]) != nullptr &&
      at_least_none->operands[1]->range.high == 0)
    count = at_least_none->operands[0];
  const Node* product = defined_by(count, Op::Mul);
  const auto is_side = [](Value x) { return x->range.low >= 0 && has_uniform_bound(x); };
  return product != nullptr && std::ranges::any_of(product->operands, is_uniform) &&
                 std::ranges::all_of(product->operands, is_side)
             ? product
             : nullptr;
}

}  // namespace

bool has_uniform_bound(Value count) { return is_uniform(count) || is_limited(count) || as_area(count) != nullptr; }

Value uniform_bound(Rewriter& r, Value count) {
  if (is_uniform(count)) return r.copy_of(count);
  if (is_limited(count)) return uniform_bound(r, count->range.limit);
  Builder& b = r.builder();
  const auto side = [&](std::size_t k) {
    return b.apply(Op::ToDouble, {uniform_bound(r, as_area(count)->operands[k])});
  };
  return b.apply(Op::ToInt, {b.mul(side(0), side(1))});  // which saturates
}

bool has_bounded_size(Value x) { return !x->type.array || std::ranges::all_of(lengths_of(x), has_uniform_bound); }

Value room_for(Rewriter& r, Value array) {
  Value room = r.builder().integer(0);
  for (Value length : lengths_of(array)) room = r.builder().max(room, uniform_bound(r, length));
  return room;
}

Values within(Builder& b, Value index, Value count, const Types& types, const std::function<Values()>& body) {
  return b.branch(is_uniform(count) ? b.boolean(true) : b.lt(index, count), body, [&] { return b.zeros(types); });
}

Spill::Spill(Plan& plan, Value x) : x_(x), slots_{plan.new_slot()} {
  const Values lengths = x->type.array ? lengths_of(x) : Values{};
  if (!std::ranges::all_of(lengths, [&](Value length) { return length == lengths[0] && is_uniform(length); }))
    slots_.push_back(plan.new_slot());
}

Values Spill::store(Rewriter& r, Value value) const {
  if (!x_->type.array) return {value};
  Builder& b = r.builder();
  Value length = slots_.size() == 1 ? room_for(r, x_) : b.length(value);
  Value padded = b.generate(room_for(r, x_), [&](Value i) {
    return b.branch(
        b.lt(i, length), [&] { return Values{b.read(value, i)}; }, [&] { return b.zeros({{value->type.scalar}}); })[0];
  });
  return slots_.size() == 1 ? Values{padded} : Values{length, padded};
}

Value Spill::load(Rewriter& r) const {
  Builder& b = r.builder();
  const auto scalar = [&](Scalar type) { return read_own(b, slots_[0], type, b.integer(1), b.integer(0)); };
  const auto count_up_to = [&](Value most) { return b.min(b.max(scalar(Scalar::Int), b.integer(0)), most); };
  if (!x_->type.array) {
    const bool is_count = x_->type.scalar == Scalar::Int && x_->range.low >= 0 && has_uniform_bound(x_);
    return is_count ? count_up_to(uniform_bound(r, x_)) : scalar(x_->type.scalar);
  }
  Value room = room_for(r, x_);
  return b.generate(slots_.size() == 1 ? room : count_up_to(room),
                    [&](Value i) { return read_own(b, slots_.back(), x_->type.scalar, room, i); });
}

std::vector<const Node*> statements_for(const Node& statement) {
  // The pieces of an accumulating loop start from zero.
  std::set<Value> wanted(statement.operands.begin(),
                         statement.accumulates ? statement.operands.begin() + 1 : statement.operands.end());
  const auto want_operands = [&](const Node& node) {
    std::ranges::copy(free_values(node), std::inserter(wanted, wanted.end()));
  };

  for (const Block* block : statement.blocks) {
    for (const Node* node : block->nodes) want_operands(*node);
  }
  std::vector<const Node*> statements;
  for (std::size_t position = statement.position; position-- > 0;) {
    const Node& node = *statement.parent->nodes[position];
    bool is_needed = std::ranges::any_of(node.results, [&](Value x) { return wanted.contains(x); });
    walk(node, [&](const Node& inner) { is_needed |= own_effects(inner).fails; });
    if (!is_needed) continue;
    statements.push_back(&node);
    want_operands(node);
  }
  std::ranges::reverse(statements);
  return statements;
}

Function tasks_for(const Function& source, const Node& statement, const std::function<Value(Rewriter&)>& tasks,
                   const std::function<Values(Rewriter&, Value)>& body) {
  return derive(source, [&](Rewriter& r) {
    Builder& b = r.builder();
    r.bind(source.task(), b.apply(Op::Quotient, {b.function().task(), tasks(r)}));
    for (const Node* node : statements_for(statement)) r.visit(*node);
    return body(r, b.apply(Op::Remainder, {b.function().task(), tasks(r)}));
  });
}

}  // namespace clstats::ir
