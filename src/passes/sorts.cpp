#include "passes/sorts.hpp"

#include <algorithm>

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
    bind(node.results, builder().run(node.routine, operands));
  }

 private:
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
