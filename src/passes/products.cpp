#include "passes/products.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/stages.hpp"

namespace clstats::ir {
namespace {


/// With fewer rows or columns, the cells can all be summed in a few passes, in registers.
constexpr std::int64_t kMinTiledSide = 13;

class Expander : public Rewriter {
 public:
  Expander(const Function& function, const Chooser& chosen) : Rewriter(function), chosen_(chosen) {}

  void visit(const Node& node) override {
    if (node.kind != Kind::Product || (chosen_ && !chosen_(node))) return copy(node);
    Builder& b = builder();
    const Values x = copies_of(node.operands);
    Value rows = x[2];
    Value inner = x[3];
    bind(node.result(), b.generate(b.max(b.mul(rows, x[4]), b.integer(0)), [&](Value i) {
      Value row = b.apply(Op::Remainder, {i, rows});
      Value column = b.apply(Op::Quotient, {i, rows});
      const auto factors = [&](Value k) {
        return Values{b.read(x[0], b.add(row, b.mul(k, rows))), b.read(x[1], b.add(k, b.mul(column, inner)))};
      };
      const Literal* terms = constant_of(inner);
      if (terms == nullptr || terms->bits > kSmallInnerDimension) {
        return b.reduce(inner, b.monoid(Op::Add, b.real(0)),
                        [&](Value k) { return Values{b.apply(Op::Mul, factors(k))}; })[0];
      }
      Value sum = b.real(0);
      for (int k = 0; k < terms->bits; ++k) {
        const Values pair = factors(b.integer(k));
        sum = b.apply(Op::Fma, {pair[0], pair[1], sum});
      }
      return sum;
    }));
  }

 private:
  const Chooser& chosen_;
};

}  // namespace

Function tile_products(const Function& function, Evaluator& sizes) {
  const auto is_large = [&](const Node& node) {
    return node.kind == Kind::Product && std::ranges::all_of(std::span(node.operands).subspan(2), [&](Value side) {
             return sizes.bound(side).value_or(kIntMax) >= kMinTiledSide;
           });
  };
  if (!has_node(function, is_large)) return function;
  return replace_nodes(function, is_large, [](Rewriter& r, const Node& product) {
    Values operands = r.copies_of(product.operands);
    operands.insert(operands.begin(), r.builder().max(r.builder().mul(operands[2], operands[4]), r.builder().integer(0)));
    return r.builder().run(Routine::Multiply, operands);
  });
}

Function expand_products(const Function& function, const Chooser& chosen) {
  const auto is_product = [](const Node& node) { return node.kind == Kind::Product; };
  return has_node(function, is_product) ? Expander(function, chosen).run() : function;
}

}  // namespace clstats::ir
