// The routines under inst/prelude/linear_algebra.R, which checks their arguments. They take matrices of doubles.
#include <cmath>

#include "rlang/builtins.hpp"

namespace clstats::rlang {
namespace {

using ir::Routine;

Vector like(Context& cx, const Vector& matrix, Value cells) {
  return with_dimensions(cx, wrap(cx, Mode::Double, matrix.length, cells), matrix.nrow, matrix.ncol);
}

Vector from_one(Context& cx, Value indices) {
  return make_vector(cx, Mode::Integer, cx.length(indices), [&](Value i) { return cx.add(cx.read(indices, i), 1); });
}

RValue lower_cholesky(Call& call) {
  const Vector a = call.numbers("a");
  return like(call.cx, a, call.cx.run(Routine::Cholesky, {a.length, as_array(call.cx, a), a.nrow})[0]);
}

RValue lower_lu(Call& call) {
  Context& cx = call.cx;
  const Vector a = call.numbers("a");
  const Values parts = cx.run(Routine::Lu, {a.length, as_array(cx, a), a.nrow});
  return List{{"lu", "rows", "swaps"}, {like(cx, a, parts[0]), from_one(cx, parts[1]), from_one(cx, parts[2])}};
}

RValue lower_substitute(Call& call) {
  Context& cx = call.cx;
  const Vector b = call.numbers("b");
  Values operands{b.length, as_array(cx, b), as_array(cx, call.numbers("triangle")), b.nrow, b.ncol};
  for (const char* flag : {"transposed", "upper", "unit"})
    operands.push_back(from_condition(cx, call.flag(flag, false)));
  return like(cx, b, cx.run(Routine::Solve, operands)[0]);
}

/// The first place on the diagonal that is zero, or with `or_missing` is that; or 0.
RValue lower_first_zero_pivot(Call& call) {
  Context& cx = call.cx;
  const Vector a = call.numbers("a");
  Value none = cx.integer(ir::kIntMax);
  Value first = cx.reduce(a.nrow, cx.monoid(Op::Min, none), [&](Value k) {
    Value pivot = item(cx, a, cx.add(k, cx.mul(k, a.nrow)));
    Value fails = cx.either(cx.eq(pivot, cx.real(0)), cx.both(call.flag("or_missing", false), is_missing(cx, pivot)));
    return Values{cx.select(fails, cx.add(k, 1), none)};
  })[0];
  return scalar(cx, Mode::Integer, cx.select(cx.eq(first, none), cx.integer(0), cx.max(first, cx.integer(1))));
}

/// The greatest sum of sizes in a column, or NaN if any is.
RValue lower_one_norm(Call& call) {
  Context& cx = call.cx;
  const Vector a = call.numbers("a");
  const ir::Monoid greatest{{cx.real(0)}, [&](const Values& x, const Values& y) {
                              return Values{cx.select(is_missing(cx, y[0]), y[0], cx.max(x[0], y[0]))};
                            }};
  return scalar(cx, Mode::Double, cx.reduce(a.ncol, greatest, [&](Value j) {
    return cx.reduce(a.nrow, cx.monoid(Op::Add, cx.real(0)),
                     [&](Value i) { return Values{cx.apply(Op::Abs, {item(cx, a, cx.add(i, cx.mul(j, a.nrow)))})}; });
  })[0]);
}

/// For each column, a power of two that brings its length to at most 1; or NaN, if it is not all finite.
RValue lower_column_scales(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.numbers("x");
  const ir::Monoid largest_and_sum{{cx.real(0), cx.real(0)}, [&](const Values& a, const Values& b) {
                                     return Values{cx.max(a[0], b[0]), cx.add(a[1], b[1])};
                                   }};
  return make_vector(cx, Mode::Double, x.ncol, [&](Value j) {
    const Values sizes = cx.reduce(x.nrow, largest_and_sum, [&](Value i) {
      return Values(2, cx.apply(Op::Abs, {item(cx, x, cx.add(i, cx.mul(j, x.nrow)))}));
    });
    const auto root = [&](Value square) { return cx.apply(Op::Sqrt, {square}); };
    Value bound = cx.min(cx.mul(root(sizes[0]), root(sizes[1])), cx.mul(sizes[0], root(to_real(cx, x.nrow))));
    Value scale = cx.apply(Op::Unscaler, {cx.min(cx.max(cx.add(bound, bound), cx.real(0x1p-1021)), cx.real(0x1p1022))});
    return cx.select(cx.both(cx.apply(Op::IsFinite, {sizes[0]}), cx.invert(is_missing(cx, sizes[1]))), scale,
                     cx.real(NAN));
  });
}

RValue lower_gram_factor(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.numbers("x");
  const Vector scales = call.numbers("scales");
  Value p = call.count("p", "invalid number of columns");
  Value cells = multiply_lengths(cx, multiply_lengths(cx, x.ncol, x.ncol), cx.integer(2));
  Value gram = cx.run(Routine::Gram, {cells, as_array(cx, x), as_array(cx, scales), x.nrow, x.ncol})[0];
  Value tolerance = to_real(cx, call.single(call.numbers("tol"), "invalid 'tol'"));
  const Values parts = cx.run(Routine::Triangle, {cells, gram, x.ncol, p, x.nrow, tolerance});
  const Vector r = make_vector(cx, Mode::Double, multiply_lengths(cx, p, x.ncol), [&](Value k) {
    Value j = cx.apply(Op::Quotient, {k, p});
    Value cell = cx.add(cx.apply(Op::Remainder, {k, p}), cx.mul(j, x.ncol));
    return cx.div(cx.read(parts[0], cx.add(cell, cell)), item(cx, scales, j));
  });
  const Vector is_aliased =
      make_vector(cx, Mode::Logical, p, [&](Value j) { return from_condition(cx, cx.ne(cx.read(parts[1], j), 0)); });
  return List{{"r", "is_aliased"}, {with_dimensions(cx, r, p, x.ncol), is_aliased}};
}

RValue lower_rotate(Call& call) {
  Context& cx = call.cx;
  const Vector w = call.numbers("w");
  if (cx.is_differentiating) cx.refuse("a gradient cannot pass through eigen() or svd()");
  const Values parts =
      cx.run(Routine::Rotate, {w.length, as_array(cx, w), w.nrow, call.count("inner", "invalid length"), w.ncol});
  return List{{"w", "moved"}, {like(cx, w, parts[0]), logical_scalar(cx, cx.ne(parts[1], 0))}};
}

}  // namespace

Builtins factorization_builtins() {
  return {
      {".cholesky", Formals{"a"}, lower_cholesky},
      {".lu", Formals{"a"}, lower_lu},
      // `upper` is said of the triangle after any transposition.
      {".substitute", Formals{"triangle", "b", "transposed", "upper", "unit"}, lower_substitute},
      {".first_zero_pivot", Formals{"a", "or_missing"}, lower_first_zero_pivot},
      {".one_norm", Formals{"a"}, lower_one_norm},
      {".column_scales", Formals{"x"}, lower_column_scales},
      // The first p rows of the R of x's QR decomposition.
      {".gram_factor", Formals{"x", "scales", "p", "tol"}, lower_gram_factor},
      {".rotate", Formals{"w", "inner"}, lower_rotate},
  };
}

}  // namespace clstats::rlang
