#include "ir/range.hpp"

#include <algorithm>

namespace clstats::ir {
namespace {

/// The range of the result in unbounded integers.
Range exact_range(Op op, Value left, Value right) {
  const Range& a = left->range;
  const Range& b = right->range;
  if (op == Op::Mul) {
    const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    return {low, high};
  }
  const Range term = op == Op::Add ? b : Range{-b.high, -b.low};
  const bool inherits = a.limit != nullptr;
  return {a.low + term.low, a.high + term.high, inherits ? a.limit : left, (inherits ? a.slack : 0) + term.high};
}

bool fits(const Range& range) { return range.low >= kIntMin && range.high <= kIntMax; }

}  // namespace

Range index_range(Value count) { return {0, std::max<std::int64_t>(count->range.high - 1, 0), count, -1}; }

Range common_range(const Values& values) {
  if (values.empty()) return {};
  Range range = values[0]->range;
  for (Value value : values) {
    range.low = std::min(range.low, value->range.low);
    range.high = std::max(range.high, value->range.high);
    range.slack = std::max(range.slack, value->range.slack);
    if (value->range.limit != range.limit) range.limit = nullptr;
  }
  return range;
}

Range range_of(Op op, const Values& operands) {
  const Range& a = operands.front()->range;
  const Range& b = operands.back()->range;
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul: {
      const Range range = exact_range(op, operands[0], operands[1]);
      return fits(range) ? range : Range{};
    }
    case Op::Min: return {std::min(a.low, b.low), std::min(a.high, b.high), operands[1]};
    case Op::Max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::Abs: return a.low == kIntMin ? Range{} : Range{0, std::max(-a.low, a.high)};
    case Op::Quotient: {
      const std::int64_t least = std::max<std::int64_t>(b.low, 1);
      return {a.low / (a.low < 0 ? least : std::max(b.high, least)), std::max<std::int64_t>(a.high, 0) / least};
    }
    case Op::Remainder: {
      const std::int64_t most = std::max<std::int64_t>(b.high - 1, 0);
      return {a.low >= 0 ? 0 : -most, most, b.low > 0 ? operands[1] : nullptr, -1};
    }
    case Op::ScaleBits: return index_range(operands[1]);
    case Op::Select: return common_range({operands[1], operands[2]});
    default: return {};
  }
}

bool may_wrap(Op op, Value a, Value b) { return !fits(exact_range(op, a, b)); }

bool is_always_in_range(Value array, Value index) {
  // An input of unknown length has the greatest.
  if (array->length == nullptr || array->length->range.low == kIntMax) return false;
  // The range of an index that was itself read holds only for the items that its array has filled.
  if (index->node != nullptr && constant_of(index) == nullptr) return false;
  if (index->node == nullptr && (index->block->owner == nullptr || !is_loop(index->block->owner->kind))) return false;
  const bool counts_items = index->range.limit == array->length && index->range.slack < 0;
  return counts_items || (index->range.low >= 0 && index->range.high < array->length->range.low);
}

bool proves_order(Value a, Value b, int gap) {
  if (a == b) return gap <= 0;
  return a->range.high + gap <= b->range.low || (a->range.limit == b && a->range.slack + gap <= 0);
}

}  // namespace clstats::ir
