#include "passes/products.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/stages.hpp"

namespace clstats::ir {
namespace {

/// With fewer rows or columns, the cells can all be summed in a few passes, in registers.
constexpr std::int64_t kMinTiledSide = 13;
/// A CPU's tiles are smaller, and its vector code would gather the factors of a product too large to write out.
constexpr std::int64_t kMinTiledSideOnCpu = 8;

/// A product with few cells and long sums, as X'X is, has too few tiles to share out. Its sums are cut into slabs.
constexpr std::int64_t kSlabDepth = 512;
constexpr std::int32_t kMaxSlabCells = 1 << 20;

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

Function tile_products(const Function& function, Evaluator& sizes, bool is_for_cpu) {
  const auto is_large = [&](const Node& node) {
    if (node.kind != Kind::Product) return false;
    const auto side = [&](std::size_t k) { return sizes.bound(node.operands[k]).value_or(kIntMax); };
    const bool has_many_cells = side(2) * side(4) > (kMinTiledSide - 1) * (kMinTiledSide - 1);
    return std::min({side(2), side(3), side(4)}) >= (is_for_cpu && has_many_cells ? kMinTiledSideOnCpu : kMinTiledSide);
  };
  if (!has_node(function, is_large)) return function;
  return replace_nodes(function, is_large, [&](Rewriter& r, const Node& product) {
    Builder& b = r.builder();
    const Values x = r.copies_of(product.operands);
    const auto side = [&](std::size_t k) { return sizes.bound(product.operands[k]).value_or(kMinTiledSide); };
    Value cells = b.max(b.mul(x[2], x[4]), b.integer(0));
    const auto wanted = static_cast<std::int32_t>(std::min(side(3) / kSlabDepth, kMaxSlabCells / (side(2) * side(4))));
    Value slabs = wanted < 2 ? b.integer(1)
                             : b.max(b.min(b.apply(Op::Quotient, {b.integer(kMaxSlabCells), cells}), b.integer(wanted)),
                                     b.integer(1));
    Value parts = b.run(Routine::Multiply, {b.mul(cells, slabs), x[0], x[1], x[2], x[3], x[4], slabs})[0];
    if (wanted < 2) return Values{parts};
    return Values{b.generate(cells, [&](Value i) {
      return b.reduce(slabs, b.monoid(Op::Add, b.real(0)),
                      [&](Value slab) { return Values{b.read(parts, b.add(i, b.mul(slab, cells)))}; })[0];
    })};
  });
}

Function expand_products(const Function& function, const Chooser& chosen) {
  const auto is_product = [](const Node& node) { return node.kind == Kind::Product; };
  return has_node(function, is_product) ? Expander(function, chosen).run() : function;
}

}  // namespace clstats::ir
