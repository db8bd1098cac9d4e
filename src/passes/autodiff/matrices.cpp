// Derivatives of factorisations, in terms of products and triangular solves. See Giles, 2008, "An extended collection
// of matrix derivative results", and Murray, 2016, "Differentiation of the Cholesky decomposition".
#include "passes/autodiff/matrices.hpp"

#include <clstats/error.hpp>

namespace clstats::ir {
namespace {

/// Matrices with n rows.
class Algebra {
 public:
  Algebra(Builder& b, Value n) : b_(b), n_(n), cells_(b.max(b.mul(n, n), b.integer(0))) {}

  Value at(Value matrix, Value i, Value j) const { return b_.read(matrix, b_.add(i, b_.mul(j, n_))); }

  Value square(const std::function<Value(Value, Value)>& cell) const {
    return b_.generate(cells_, [&](Value k) {
      return cell(b_.apply(Op::Remainder, {k, n_}), b_.apply(Op::Quotient, {k, n_}));
    });
  }

  Value transposed(Value a) const {
    return square([&](Value i, Value j) { return at(a, j, i); });
  }
  Value times(Value a, Value b) const { return b_.product(a, b, n_, n_, n_); }
  Value if_so(Value condition, Value x) const { return b_.select(condition, x, b_.real(0)); }

  Value upper(Value a, double diagonal_share) const {
    return square([&](Value i, Value j) {
      return if_so(b_.le(i, j), b_.mul(at(a, i, j), b_.select(b_.eq(i, j), b_.real(diagonal_share), b_.real(1))));
    });
  }

  Value solve_upper(Value u, Value x) const { return solve(u, x, 0, 0); }
  Value solve_transposed_unit_lower(Value l, Value x) const { return solve(l, x, 1, 1); }

 private:
  Value solve(Value t, Value x, int is_transposed, int is_unit) const {
    return b_.run(Routine::Solve,
                  {cells_, x, t, n_, n_, b_.integer(is_transposed), b_.integer(1), b_.integer(is_unit)})[0];
  }

  Builder& b_;
  Value n_, cells_;
};

Value pull_back_cholesky(Builder& b, Value n, Value u, Value adjoint) {
  const Algebra m(b, n);
  Value inner = m.upper(m.times(m.upper(adjoint, 1), m.transposed(u)), 0.5);
  Value s = m.solve_upper(u, m.transposed(m.solve_upper(u, inner)));
  return m.upper(m.square([&](Value i, Value j) { return b.add(m.at(s, i, j), m.at(s, j, i)); }), 0.5);
}

Value pull_back_lu(Builder& b, Value n, Value lu, Value rows, Value adjoint) {
  const Algebra m(b, n);
  Value l_transposed =
      m.square([&](Value i, Value j) { return b.select(b.eq(i, j), b.real(1), m.if_so(b.lt(i, j), m.at(lu, j, i))); });
  Value from_l =
      m.times(l_transposed, m.square([&](Value i, Value j) { return m.if_so(b.lt(j, i), m.at(adjoint, i, j)); }));
  Value from_u = m.times(m.upper(adjoint, 1), m.transposed(m.upper(lu, 1)));
  Value inner =
      m.square([&](Value i, Value j) { return b.select(b.lt(j, i), m.at(from_l, i, j), m.at(from_u, i, j)); });
  Value pivoted = m.solve_transposed_unit_lower(lu, m.transposed(m.solve_upper(lu, m.transposed(inner))));
  Value places = b.loop(
      n, {rows}, [&](Value i, const Values& so_far) { return Values{b.update(so_far[0], b.read(rows, i), i)}; })[0];
  return m.square([&](Value i, Value j) { return m.at(pivoted, b.read(places, i), j); });
}

Value pull_back_solve(Builder& b, const Values& x, Value solution, std::size_t k, Value adjoint) {
  const auto flipped = [&](Value flag) { return b.sub(b.integer(1), flag); };
  Value of_right_side = b.run(Routine::Solve, {x[0], adjoint, x[2], x[3], x[4], flipped(x[5]), flipped(x[6]), x[7]})[0];
  if (k == 1) return of_right_side;
  const Algebra m(b, x[3]);
  return m.square([&](Value row, Value column) {
    Value i = b.select(b.ne(x[5], 0), column, row);
    Value j = b.select(b.ne(x[5], 0), row, column);
    Value is_used = b.select(b.eq(i, j), b.eq(x[7], 0), b.select(b.ne(x[6], 0), b.lt(i, j), b.lt(j, i)));
    Value sum = b.reduce(x[4], b.monoid(Op::Add, b.real(0)),
                         [&](Value c) { return Values{b.mul(m.at(of_right_side, i, c), m.at(solution, j, c))}; })[0];
    return m.if_so(is_used, b.apply(Op::Neg, {sum}));
  });
}

}  // namespace

Value pull_back_routine(Builder& builder, Routine routine, const Values& operands, const Values& results, std::size_t k,
                        Value adjoint) {
  switch (routine) {
    case Routine::Cholesky: return pull_back_cholesky(builder, operands[2], results[0], adjoint);
    case Routine::Lu: return pull_back_lu(builder, operands[2], results[0], results[1], adjoint);
    case Routine::Solve: return pull_back_solve(builder, operands, results[0], k, adjoint);
    default: throw InternalError("a routine has no rule for reverse mode");
  }
}

}  // namespace clstats::ir
