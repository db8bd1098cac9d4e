#include "codegen/reach.hpp"

#include <algorithm>
#include <cmath>

namespace clstats::ir {
namespace {

/// Truth values count as 0 and 1. What may be NaN or infinite is unbounded.
struct Interval {
  double low = -INFINITY, high = INFINITY;

  bool is_bounded() const { return std::isfinite(low) && std::isfinite(high); }
  Interval hull(const Interval& other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
};

constexpr Interval kEmpty{INFINITY, -INFINITY};

Interval truth(bool is_certain, bool is_possible) { return {is_certain ? 1.0 : 0, is_possible ? 1.0 : 0}; }

Interval of_op(Op op, const Interval& a, const Interval& b) {
  if (!a.is_bounded() || !b.is_bounded()) return {};
  const bool is_one_number = a.low == b.high && a.high == b.low;
  const bool overlap = a.low <= b.high && b.low <= a.high;
  switch (op) {
    case Op::Add: return {a.low + b.low, a.high + b.high};
    case Op::Sub: return {a.low - b.high, a.high - b.low};
    case Op::Mul: {
      const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
      return {low, high};
    }
    case Op::And:
    case Op::Min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::Or:
    case Op::Max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::Not: return {1 - a.high, 1 - a.low};
    case Op::ToLong:
    case Op::ToDouble: return a;
    case Op::ToInt: return {std::trunc(a.low), std::trunc(a.high)};
    case Op::Quotient:
      return a.low >= 0 && b.low >= 1 ? Interval{std::floor(a.low / b.high), std::floor(a.high / b.low)} : Interval{};
    case Op::Remainder: return a.low < 0 ? Interval{} : a.high < b.low ? a : Interval{0, std::max(b.high - 1, 0.0)};
    case Op::Lt: return truth(a.high < b.low, a.low < b.high);
    case Op::Le: return truth(a.high <= b.low, a.low <= b.high);
    case Op::Eq: return truth(is_one_number, overlap);
    case Op::Ne: return truth(!overlap, !is_one_number);
    case Op::IsFinite: return truth(true, true);
    case Op::IsNan: return truth(false, false);
    default: return {};
  }
}

template <class Number>
Interval extremes(std::span<const std::byte> bytes, const Interval& indices) {
  const std::span numbers(reinterpret_cast<const Number*>(bytes.data()), bytes.size() / sizeof(Number));
  if (indices.low < 0 || indices.high >= static_cast<double>(numbers.size())) return {};
  Interval found = kEmpty;
  for (auto k = static_cast<std::size_t>(indices.low); k <= static_cast<std::size_t>(indices.high); ++k) {
    const double number = numbers[k];
    if (!std::isfinite(number)) return {};
    found = found.hull({number, number});
  }
  return found;
}

class Intervals {
 public:
  Intervals(const Function& function, Evaluator& uniform, const Launch& launch) : uniform_(uniform), launch_(launch) {
    known_[function.task()] = {0, static_cast<double>(launch.tasks - 1)};
    known_[function.first_element()] = {1.0 * launch.first_element, 1.0 * launch.first_element};
  }

  Interval operator()(Value x) {
    if (const auto found = known_.find(x); found != known_.end()) return found->second;
    Interval interval = find(x);
    if (x->type.scalar == Scalar::Bool && !interval.is_bounded()) interval = {0, 1};
    // An Int that may have wrapped is known only by its range, and a Long may have lost digits here.
    if (x->type.scalar == Scalar::Int && !(interval.low >= kIntMin && interval.high <= kIntMax))
      interval = {static_cast<double>(x->range.low), static_cast<double>(x->range.high)};
    if (x->type.scalar == Scalar::Long && std::max(-interval.low, interval.high) > 0x1p53) interval = {};
    return known_[x] = interval;
  }

  bool may_run(const Node& node) {
    for (const Block* block = node.parent; block->owner != nullptr; block = block->parent) {
      const Node& owner = *block->owner;
      if (owner.kind != Kind::If) continue;
      const Interval condition = (*this)(owner.operands[0]);
      if (block == owner.blocks[0] ? condition.high == 0 : condition.low == 1) return false;
    }
    return true;
  }

 private:
  Interval find(Value x) {
    if (is_uniform(x)) {
      const Literal literal = uniform_(x);
      const double number = literal.type == Scalar::Double ? literal.real() : static_cast<double>(literal.bits);
      return std::isfinite(number) ? Interval{number, number} : Interval{};
    }
    if (x->node == nullptr) {
      const Node& loop = *x->block->owner;
      const bool is_index = is_loop(loop.kind) && loop.kind != Kind::While && x == loop.body().parameters[0];
      return is_index ? Interval{0, std::max((*this)(loop.operands[0]).high - 1, 0.0)} : Interval{};
    }
    const Node& node = *x->node;
    const Values& operands = node.operands;
    if (node.kind == Kind::Apply && node.op == Op::Select) {
      const Interval condition = (*this)(operands[0]);
      return (condition.high == 0 ? kEmpty : (*this)(operands[1]))
          .hull(condition.low == 1 ? kEmpty : (*this)(operands[2]));
    }
    if (node.kind == Kind::Apply) return of_op(node.op, (*this)(operands.front()), (*this)(operands.back()));
    if (node.kind == Kind::Read && defined_by(operands[0], Kind::Input) != nullptr) {
      const auto bytes = launch_.contents(operands[0]->node->number);
      const Interval indices = (*this)(operands[1]);
      return x->type.scalar == Scalar::Double ? extremes<double>(bytes, indices)
                                              : extremes<std::int32_t>(bytes, indices);
    }
    if (node.kind != Kind::If && node.kind != Kind::Scope) return {};
    Interval interval = kEmpty;
    for (const Node* exit : jumps_to(node)) {
      if (may_run(*exit)) interval = interval.hull((*this)(exit->operands[x->index]));
    }
    return interval.is_bounded() ? interval : Interval{};
  }

  Evaluator& uniform_;
  const Launch& launch_;
  std::unordered_map<Value, Interval> known_;
};

}  // namespace

Window reach(const Function& function, Value input, std::int64_t length, Evaluator& uniform, const Launch& launch) {
  Intervals intervals(function, uniform, launch);
  Interval indices = kEmpty;
  walk(function, [&](const Node& use) {
    if (std::ranges::count(use.operands, input) == 0 || !intervals.may_run(use)) return;
    indices = indices.hull(use.kind == Kind::Read ? intervals(use.operands[1]) : Interval{});
  });
  const auto clamp = [&](double index) {
    return static_cast<std::int64_t>(std::clamp(index, 0.0, static_cast<double>(length)));
  };
  return indices.low > indices.high ? Window{} : Window{clamp(indices.low), clamp(indices.high + 1)};
}

}  // namespace clstats::ir
