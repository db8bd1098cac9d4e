#include "passes/sorts.hpp"

#include <algorithm>
#include <cmath>

#include "ir/rewriter.hpp"

namespace clstats::ir {
namespace {

bool is_sort(const Node& node) { return node.kind == Kind::Run && node.routine == Routine::Order; }

class Shortener : public Rewriter {
 public:
  using Rewriter::Rewriter;

  void visit(const Node& node) override {
    if (!is_sort(node)) return copy(node);
    Values operands = copies_of(node.operands);
    Value needed = builder().integer(0);
    walk(source(), [&](const Node& use) {
      if (std::ranges::count(use.operands, node.result()) == 0) return;
      Value places = use.kind == Kind::Read ? places_reached(use.operands[1], node) : builder().integer(kIntMax);
      needed = builder().max(needed, places);
    });
    operands[2] = builder().min(operands[2], needed);
    bind(node.results, operands[2] == builder().integer(1) ? Values{first_of_order(operands[0], operands[1])}
                                                           : builder().run(node.routine, operands));
  }

 private:
  /// An order that has only its first index. NaN comes last, and ties go to the earlier.
  Value first_of_order(Value count, Value keys) {
    Builder& b = builder();
    const Monoid earliest{{b.real(NAN), b.integer(kIntMax)}, [&](const Values& x, const Values& y) {
                            Value x_is_nan = b.apply(Op::IsNan, {x[0]});
                            Value y_is_nan = b.apply(Op::IsNan, {y[0]});
                            Value tie = b.either(b.eq(x[0], y[0]), b.both(x_is_nan, y_is_nan));
                            Value wins = b.select(tie, b.lt(y[1], x[1]), b.either(x_is_nan, b.lt(y[0], x[0])));
                            return Values{b.select(wins, y[0], x[0]), b.select(wins, y[1], x[1])};
                          }};
    Value first = b.reduce(count, earliest, [&](Value i) { return Values{b.read(keys, i), i}; })[1];
    return b.pack(Scalar::Int, {b.min(b.max(first, b.integer(0)), b.add(count, -1))});
  }

  /// A count that exceeds `index`, and is known before `sort` runs.
  Value places_reached(Value index, const Node& sort) {
    const Range& range = index->range;
    if (range.limit != nullptr && range.slack < 0 && is_visible(range.limit, sort.parent, sort.position)) {
      return copy_of(range.limit);
    }
    return builder().integer(static_cast<std::int32_t>(std::min<std::int64_t>(range.high + 1, kIntMax)));
  }
};

}  // namespace

Function shorten_sorts(const Function& function) {
  return has_node(function, is_sort) ? Shortener(function).run() : function;
}

}  // namespace clstats::ir
