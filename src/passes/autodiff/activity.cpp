#include "passes/autodiff/activity.hpp"

#include <algorithm>
#include <map>

#include "passes/autodiff/derivatives.hpp"

namespace clstats::ir {
namespace {

/// The ways in which a change in one real value can reach another.
class Influences {
 public:
  explicit Influences(const Function& function) : forward(function.value_count()), backward(function.value_count()) {
    walk(function, [&](const Node& node) { add(node); });
  }

  std::vector<Values> forward, backward;

 private:
  void add(Value from, Value to) {
    if (from->type.scalar != Scalar::Double || to->type.scalar != Scalar::Double) return;
    forward[from->id].push_back(to);
    backward[to->id].push_back(from);
  }

  void add_each(std::span<const Value> from, std::span<const Value> to) {
    for (std::size_t k = 0; k < to.size(); ++k) add(from[k], to[k]);
  }

  void add_combination(const Node& node, std::span<const Value> identity, std::span<const Value> items) {
    const Block& combiner = node.combiner();
    add_each(identity, node.results);
    add_each(items, node.results);
    add_each(combiner.terminator().operands, node.results);
    add_each(node.results, std::span(combiner.parameters).first(node.results.size()));
    add_each(node.results, std::span(combiner.parameters).last(node.results.size()));
  }

  void add(const Node& node) {
    const std::span x(node.operands);
    switch (node.kind) {
      case Kind::Apply:
      case Kind::Call:
        for (std::size_t k = 0; k < x.size(); ++k) {
          if (varies_with(node, k)) add(x[k], node.result());
        }
        return;
      case Kind::Generate: return add_each(node.body().terminator().operands, node.results);
      case Kind::Reduce: return add_combination(node, x.subspan(1), node.body().terminator().operands);
      case Kind::Scan: return add_combination(node, x, x.last(node.results.size()));
      case Kind::For:
      case Kind::While:
        add_each(node.initial(), node.results);
        add_each(node.results, node.carried());
        return add_each(node.carried(), node.results);
      case Kind::Exit:
      case Kind::Continue: return add_each(x, node.target->results);
      default:
        for (Value operand : x) {
          for (Value result : node.results) add(operand, result);
        }
    }
  }
};

std::vector<bool> reachable(Value start, const std::vector<Values>& edges) {
  std::vector<bool> reached(edges.size());
  for (Values pending{start}; !pending.empty();) {
    Value value = pending.back();
    pending.pop_back();
    if (reached[value->id]) continue;
    reached[value->id] = true;
    pending.insert(pending.end(), edges[value->id].begin(), edges[value->id].end());
  }
  return reached;
}

/// Writes `sign * value` as a sum of whole multiples of values that are neither sums nor differences.
void expand_sum(Value value, int sign, std::map<Value, int>& multiples) {
  const bool adds = defined_by(value, Op::Add) != nullptr;
  if (adds || defined_by(value, Op::Sub) != nullptr) {
    expand_sum(value->node->operands[0], sign, multiples);
    expand_sum(value->node->operands[1], adds ? sign : -sign, multiples);
  } else if ((multiples[value] += sign) == 0) {
    multiples.erase(value);
  }
}

}  // namespace

Activity::Activity(const Function& function, Value x, Value y) {
  const Influences influences(function);
  varied_ = reachable(x, influences.forward);
  useful_ = reachable(y, influences.backward);
}

bool Activity::has(const Node& node) const {
  return std::ranges::any_of(node.results, [&](Value result) { return has(result); });
}

Total kind_of_total(Value total) {
  const Node& reduce = *total->node;
  const Block& combiner = reduce.combiner();
  const Values sides{combiner.parameters[total->index], combiner.parameters[reduce.results.size() + total->index]};
  Value combined = combiner.terminator().operands[total->index];
  if (constant_of(reduce.operands[1 + total->index]) == nullptr) return Total::Other;
  if (defined_by(combined, Op::Min) != nullptr && combined->node->operands == sides) return Total::Least;
  if (defined_by(combined, Op::Max) != nullptr && combined->node->operands == sides) return Total::Greatest;
  // What a compensated sum recovers from rounding cancels here, as it would in exact arithmetic.
  std::map<Value, int> multiples;
  expand_sum(combined, 1, multiples);
  return multiples == std::map<Value, int>{{sides[0], 1}, {sides[1], 1}} ? Total::Sum : Total::Other;
}

}  // namespace clstats::ir
