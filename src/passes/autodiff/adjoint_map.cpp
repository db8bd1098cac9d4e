#include "passes/autodiff/adjoint_map.hpp"

#include <algorithm>
#include <utility>

namespace clstats::ir {
namespace {

/// Where a value reaches both sides of a Select, its two terms join again. The adjoint then owes nothing to the
/// condition, and need not wait for it.
Value add_scalars(Builder& b, Value x, Value y) {
  const Node* first = defined_by(x, Op::Select);
  const Node* second = defined_by(y, Op::Select);
  if (first == nullptr || second == nullptr || first->operands[0] != second->operands[0]) return b.add(x, y);
  const auto side = [&](std::size_t k) {
    Value left = first->operands[k];
    Value right = second->operands[k];
    return left == b.real(0) ? right : right == b.real(0) ? left : b.add(left, right);
  };
  Value yes = side(1);
  return b.select(first->operands[0], yes, side(2));
}

}  // namespace

void AdjointMap::add(const AdjointKey& key, Value term) {
  if (term == nullptr) return;
  Builder& b = forward_->builder();
  Value& sum = sums_[key];
  if (sum == nullptr) {
    sum = term;
  } else if (key.is_whole_array()) {
    sum = b.generate(forward_->length_of(key.value), [&](Value i) { return b.add(b.read(sum, i), b.read(term, i)); });
  } else {
    sum = add_scalars(b, sum, term);
  }
}

Value AdjointMap::withdraw(const AdjointKey& key) {
  const auto entry = sums_.extract(key);
  return entry ? entry.mapped() : nullptr;
}

Value AdjointMap::or_zero(const AdjointKey& key, Value adjoint) const {
  if (adjoint != nullptr) return adjoint;
  Builder& b = forward_->builder();
  return key.is_whole_array() ? b.generate(forward_->length_of(key.value), [&](Value) { return b.real(0); })
                              : b.real(0);
}

/// Whether a run looks like part of an elementwise operation, and not like a short slice.
bool AdjointMap::is_dense(const Run& run) const {
  Builder& b = forward_->builder();
  return run.first == b.integer(0) && run.step == b.integer(1) && !run.descends &&
         constant_of(run.terms->length) == nullptr;
}

Value AdjointMap::term_at(const Run& run, Value index) const {
  Builder& b = forward_->builder();
  Value distance = run.descends ? b.sub(run.first, index) : b.sub(index, run.first);
  Value k = b.apply(Op::Quotient, {distance, run.step});
  Value is_hit = b.both(b.eq(b.apply(Op::Remainder, {distance, run.step}), 0), b.below(k, run.terms->length));
  return b.branch(
      is_hit, [&] { return Values{b.read(run.terms, k)}; }, [&] { return Values{b.real(0)}; })[0];
}

Value AdjointMap::add_in_place(Value array, Value length, const Item& item) const {
  Builder& b = forward_->builder();
  return b.branch(
      b.below(item.first, length),
      [&] { return Values{b.update(array, item.first, b.add(b.read(array, item.first), item.second))}; },
      [&] { return Values{array}; })[0];
}

Value AdjointMap::add_in_place(Value array, Value length, const Run& run) const {
  Builder& b = forward_->builder();
  return b.loop(run.terms->length, {array}, [&](Value k, const Values& carried) {
    Value index = b.apply(run.descends ? Op::Sub : Op::Add, {run.first, b.mul(k, run.step)});
    return Values{add_in_place(carried[0], length, Item{index, b.read(run.terms, k)})};
  })[0];
}

Value AdjointMap::materialize(Value value) {
  Value whole = withdraw({value});
  std::vector<Run> runs = std::exchange(runs_[value], {});
  std::vector<Item> items;
  for (auto entry = sums_.lower_bound({value}); entry != sums_.end() && entry->first.value == value;) {
    items.emplace_back(forward_->copy_of(entry->first.index), entry->second);
    entry = sums_.erase(entry);
  }
  if (runs.empty() && items.empty()) return whole;

  Builder& b = forward_->builder();
  Value length = forward_->length_of(value);
  const bool may_update = whole != nullptr && is_in_loop_;
  if (may_update && std::ranges::none_of(runs, [&](const Run& run) { return is_dense(run); })) {
    for (const Run& run : runs) whole = add_in_place(whole, length, run);
    for (const Item& item : items) whole = add_in_place(whole, length, item);
    return whole;
  }
  return b.generate(length, [&](Value i) {
    Value sum = whole != nullptr ? b.read(whole, i) : nullptr;
    const auto add_term = [&](Value term) { sum = sum != nullptr ? b.add(sum, term) : term; };
    for (const Run& run : runs) add_term(term_at(run, i));
    for (const Item& item : items) add_term(b.select(b.eq(i, item.first), item.second, b.real(0)));
    return sum;
  });
}

}  // namespace clstats::ir
