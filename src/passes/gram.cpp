// X'X to about twice the precision of a double, so that its Cholesky factor is as good as the R of a QR decomposition.
//
// The columns have lengths of at most 1, so no product and no partial sum exceeds 1. Each product is split into a
// multiple of 2^-51 and a rest. The multiples add up exactly, in any order, and the rests are so small that their
// rounding does not matter (Rump, Ogita and Oishi, 2008, "Accurate floating-point summation", the extraction step).
#include "passes/gram.hpp"

#include <algorithm>
#include <utility>

#include "ir/rewriter.hpp"

namespace clstats::ir {
namespace {

/// Written out, a loop makes up to this many cells: a triangle of 7 columns.
constexpr int kMaxSide = 7;
constexpr int kMaxCells = 28;

bool is_gram(const Node& node) { return node.kind == Kind::Run && node.routine == Routine::Gram; }

class GramExpander : public Rewriter {
 public:
  GramExpander(const Function& function, GramShape shape)
      : Rewriter(function), b_(builder()), most_written_out_(shape.most_written_out), block_(shape.block) {}

  void visit(const Node& node) override {
    if (!is_gram(node)) return copy(node);
    x_ = copies_of(node.operands);
    const Literal* order = constant_of(x_[4]);
    bind(node.result(), order != nullptr && order->bits <= most_written_out_
                            ? written_out(static_cast<int>(order->bits))
                            : in_a_loop());
  }

 private:
  using Cells = std::vector<std::pair<Value, Value>>;

  /// Two totals for each cell.
  Values sum(const Cells& cells) {
    const auto add = [&](Values left, const Values& right) {
      for (std::size_t k = 0; k < left.size(); ++k) left[k] = b_.add(left[k], right[k]);
      return left;
    };
    for (const auto& [i, j] : cells) {  // outside the loop, which then finds them
      b_.read(x_[2], i);
      b_.read(x_[2], j);
    }
    return b_.reduce(x_[3], {Values(2 * cells.size(), b_.real(0)), add}, [&](Value row) {
      const auto scaled = [&](Value column) {
        return b_.mul(b_.read(x_[1], b_.add(row, b_.mul(column, x_[3]))), b_.read(x_[2], column));
      };
      Values parts;
      for (const auto& [i, j] : cells) {
        Value leading = b_.sub(b_.apply(Op::Fma, {scaled(i), scaled(j), b_.real(3)}), b_.real(3));
        parts.insert(parts.end(), {leading, b_.apply(Op::Fma, {scaled(i), scaled(j), b_.apply(Op::Neg, {leading})})});
      }
      return parts;
    });
  }

  Value written_out(int order) {
    Values result(static_cast<std::size_t>(2 * order * order), b_.real(0));
    const int bands = (order + kMaxSide - 1) / kMaxSide;
    const auto edge = [&](int band) { return order * band / bands; };
    Cells cells;
    std::vector<int> places;
    const auto make_cells = [&] {
      const Values totals = sum(std::exchange(cells, {}));
      for (std::size_t k = 0; k < totals.size(); ++k) result[places[k]] = totals[k];
      places.clear();
    };
    for (int across = 0; across < bands; ++across) {
      for (int down = 0; down <= across; ++down) {
        for (int j = edge(across); j < edge(across + 1); ++j) {
          const int end = std::min(edge(down + 1), j + 1);
          if (std::ssize(cells) + end - edge(down) > kMaxCells) make_cells();
          for (int i = edge(down); i < end; ++i) {
            cells.emplace_back(b_.integer(i), b_.integer(j));
            places.insert(places.end(), {2 * (i + j * order), 2 * (i + j * order) + 1});
          }
        }
        make_cells();
      }
    }
    return b_.pack(Scalar::Double, result);
  }

  /// Blocks at the edge repeat the last column.
  Value in_a_loop() {
    Value order = x_[4];
    const auto column = [&](Value block, int k) {
      return b_.min(b_.add(b_.mul(block, b_.integer(block_)), k), b_.add(order, -1));
    };
    Value blocks = b_.apply(Op::Quotient, {b_.add(order, block_ - 1), b_.integer(block_)});
    return b_.loop(
        blocks, {b_.generate(x_[0], [&](Value) { return b_.real(0); })}, [&](Value across, const Values& outer) {
          return b_.loop(b_.add(across, 1), outer, [&](Value down, const Values& inner) {
            Cells cells;
            for (int k = 0; k < block_ * block_; ++k)
              cells.emplace_back(column(down, k % block_), column(across, k / block_));
            Value totals = b_.pack(Scalar::Double, sum(cells));
            return b_.loop(b_.length(totals), inner, [&](Value k, const Values& result) {
              const auto digit = [&](int unit, int base) {
                return b_.apply(Op::Remainder, {b_.apply(Op::Quotient, {k, b_.integer(unit)}), b_.integer(base)});
              };
              const auto line = [&](Value block, int unit) {
                return b_.min(b_.add(column(block, 0), digit(unit, block_)), b_.add(order, -1));
              };
              Value cell = b_.add(line(down, 2), b_.mul(line(across, 2 * block_), order));
              return Values{b_.update(result[0], b_.add(b_.add(cell, cell), digit(1, 2)), b_.read(totals, k))};
            });
          });
        })[0];
  }

  Builder& b_;
  int most_written_out_, block_;
  Values x_;  ///< the routine's operands
};

}  // namespace

Function expand_grams(const Function& function, GramShape shape) {
  return has_node(function, is_gram) ? GramExpander(function, shape).run() : function;
}

}  // namespace clstats::ir
