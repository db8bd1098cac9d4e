// The arithmetic is that of the routines for a lone lane, in inst/cl/kernel/factor.cl.
#include "passes/small_matrices.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"

namespace clstats::ir {
namespace {

bool fits_registers(const Node& node) {
  if (node.kind != Kind::Run) return false;
  const bool solves = node.routine == Routine::Solve;
  if (!solves && node.routine != Routine::Cholesky && node.routine != Routine::Lu) return false;
  const Literal* cells = constant_of(node.operands[0]);
  const auto sizes = std::span(node.operands).subspan(solves ? 3 : 2);
  return cells != nullptr && cells->bits <= kMaxSmallCells && std::ranges::all_of(sizes, constant_of) &&
         constant_of(sizes[0])->bits <= kMaxSmallOrder;
}

class SmallMatrices : public Rewriter {
 public:
  explicit SmallMatrices(const Function& function) : Rewriter(function), b_(builder()) {}

  void visit(const Node& node) override {
    if (!fits_registers(node)) return copy(node);
    x_ = copies_of(node.operands);
    n_ = size(node.routine == Routine::Solve ? 3 : 2);
    cells_.clear();
    for (int k = 0; k < size(0); ++k) cells_.push_back(b_.read(x_[1], b_.integer(k)));
    Values results;
    if (node.routine == Routine::Cholesky) cholesky();
    if (node.routine == Routine::Lu) results = lu();
    if (node.routine == Routine::Solve) solve();
    results.insert(results.begin(), b_.pack(Scalar::Double, cells_));
    bind(node.results, results);
  }

 private:
  int size(std::size_t operand) const { return static_cast<int>(constant_of(x_[operand])->bits); }
  Value& cell(int i, int j) { return cells_[i + j * n_]; }
  void subtract(Value& from, Value a, Value b) { from = b_.sub(from, b_.mul(a, b)); }

  void cholesky() {
    for (int j = 0; j < n_; ++j) {
      for (int i = 0; i <= j; ++i) {
        for (int k = 0; k < i; ++k) subtract(cell(i, j), cell(k, i), cell(k, j));
        cell(i, j) = i == j ? b_.apply(Op::Sqrt, {cell(i, j)}) : b_.div(cell(i, j), cell(i, i));
        if (i < j) cell(j, i) = b_.real(0);
      }
    }
  }

  Values lu() {
    Values rows;
    Values pivots;
    for (int i = 0; i < n_; ++i) rows.push_back(b_.integer(i));
    for (int k = 0; k < n_; ++k) {
      Value pivot = b_.integer(k);
      Value largest = b_.apply(Op::Abs, {cell(k, k)});
      for (int i = k + 1; i < n_; ++i) {
        Value magnitude = b_.apply(Op::Abs, {cell(i, k)});
        pivot = b_.select(b_.lt(largest, magnitude), b_.integer(i), pivot);
        largest = b_.max(largest, magnitude);
      }
      pivots.push_back(pivot);
      for (int i = k + 1; i < n_; ++i) {
        const auto swap = [&, is_pivot = b_.eq(pivot, i)](Value& a, Value& b) {
          std::tie(a, b) = std::pair(b_.select(is_pivot, b, a), b_.select(is_pivot, a, b));
        };
        swap(rows[k], rows[i]);
        for (int j = 0; j < n_; ++j) swap(cell(k, j), cell(i, j));
      }
      Value divisor = b_.select(b_.eq(cell(k, k), b_.real(0)), b_.real(1), cell(k, k));
      for (int i = k + 1; i < n_; ++i) {
        cell(i, k) = b_.div(cell(i, k), divisor);
        for (int j = k + 1; j < n_; ++j) subtract(cell(i, j), cell(i, k), cell(k, j));
      }
    }
    return {b_.pack(Scalar::Int, rows), b_.pack(Scalar::Int, pivots)};
  }

  void solve() {
    const auto triangle = [&](int i, int j) {
      return b_.read(x_[2], b_.integer(size(5) != 0 ? j + i * n_ : i + j * n_));
    };
    const auto row = [&](int step) { return size(6) != 0 ? n_ - 1 - step : step; };
    for (int j = 0; j < size(4); ++j) {
      for (int step = 0; step < n_; ++step) {
        Value& x = cell(row(step), j);
        for (int solved = 0; solved < step; ++solved)
          subtract(x, triangle(row(step), row(solved)), cell(row(solved), j));
        if (size(7) == 0) x = b_.div(x, triangle(row(step), row(step)));
      }
    }
  }

  Builder& b_;
  Values x_;  ///< the routine's operands
  int n_ = 0;
  Values cells_;
};

}  // namespace

Function expand_small_matrices(const Function& function) {
  return has_node(function, fits_registers) ? SmallMatrices(function).run() : function;
}

}  // namespace clstats::ir
