#include "passes/products.hpp"

#include "ir/rewriter.hpp"

namespace clstats::ir {
namespace {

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

Function expand_products(const Function& function, const Chooser& chosen) {
  const auto is_product = [](const Node& node) { return node.kind == Kind::Product; };
  return has_node(function, is_product) ? Expander(function, chosen).run() : function;
}

}  // namespace clstats::ir
