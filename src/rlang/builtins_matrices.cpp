#include "rlang/builtins.hpp"

namespace clstats::rlang {
namespace {

const char* const kNonConformable = "non-conformable arguments";

/// A vector becomes a row or a column, whichever makes the product conform; `usual` is tried first.
Vector orient(Context& cx, const Vector& x, Value usual, bool usual_is_row) {
  Value one = cx.integer(1);
  Value is_usual =
      cx.expect(cx.either(x.is_matrix, usual), usual_is_row ? "a row" : "a column") ? cx.boolean(true) : usual;
  Value is_row = usual_is_row ? is_usual : cx.invert(is_usual);
  Vector matrix = x;
  matrix.nrow = cx.select(x.is_matrix, x.nrow, cx.select(is_row, one, x.length));
  matrix.ncol = cx.select(x.is_matrix, x.ncol, cx.select(is_row, x.length, one));
  return matrix;
}

RValue lower_product(Call& call) {
  Context& cx = call.cx;
  const Vector x = widen(cx, call.numbers("x"), Mode::Double);
  const Vector y = widen(cx, call.numbers("y"), Mode::Double);
  Value row_conforms =
      cx.select(y.is_matrix, cx.eq(x.length, y.nrow), cx.either(cx.eq(x.length, y.length), cx.ne(y.length, 1)));
  const Vector a = orient(cx, x, row_conforms, true);
  const Vector b = orient(cx, y, cx.eq(y.length, a.ncol), false);
  Value conforms = cx.eq(a.ncol, b.nrow);
  Value inner = cx.holds(conforms) ? cx.expect_equal(a.ncol, b.nrow, kNonConformable) : a.ncol;
  cx.require(conforms, kNonConformable);

  Value length = multiply_lengths(cx, a.nrow, b.ncol);
  Value product = cx.product(as_array(cx, a), as_array(cx, b), a.nrow, inner, b.ncol);
  Vector result = with_dimensions(cx, wrap(cx, Mode::Double, length, product), a.nrow, b.ncol);
  result.rownames = x.rownames;
  result.colnames = y.colnames;
  return result;
}

RValue lower_transpose(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.vector("x");
  Value nrow = cx.select(x.is_matrix, x.ncol, cx.integer(1));
  Value ncol = cx.select(x.is_matrix, x.nrow, x.length);
  Vector result = make_vector(cx, x.storage, x.length, [&](Value i) {
    return item(cx, x, cx.add(cx.apply(Op::Quotient, {i, nrow}), cx.mul(cx.apply(Op::Remainder, {i, nrow}), ncol)));
  });
  result.mode = x.mode;
  result = with_dimensions(cx, result, nrow, ncol);
  result.rownames = x.colnames;
  result.colnames = choose(cx, x.is_matrix, x.rownames, x.names);
  return result;
}

/// `n` names that may be passed around, but make the program refused if its result needs them.
Vector unknown_names(Context& cx, Value n, const std::string& reason) {
  return make_vector(cx, Mode::Character, n, [&](Value) { return cx.refuse_if_used(reason, {ir::Scalar::Int}); });
}

/// The names x1, x2 and so on, as lm.fit() gives them to columns that have none.
RValue lower_numbered(Call& call) {
  constexpr std::int32_t kMostNames = 128;
  Context& cx = call.cx;
  Value n = call.count("n", "invalid number of names");
  if (!cx.expect(cx.le(n, cx.integer(kMostNames)), "few names")) {
    return unknown_names(cx, n, "names are made up for at most 128 columns; name the columns, or use unname()");
  }
  const auto known = cx.peek(n);
  Values ids(known ? known->bits : kMostNames);
  for (std::size_t k = 0; k < ids.size(); ++k) ids[k] = cx.string(call.text("prefix") + std::to_string(k + 1));
  return make_vector(cx, Mode::Character, n, [&](Value i) { return cx.read(cx.pack(ir::Scalar::Int, ids), i); });
}

}  // namespace

Builtins matrix_builtins() {
  return {
      {"%*%", Formals{"x", "y"}, lower_product},
      {"t", Formals{"x"}, lower_transpose},
      {".numbered", Formals{"prefix", "n"}, lower_numbered},
      {".unknown_names", Formals{"n", "reason"},
       [](Call& call) {
         return unknown_names(call.cx, call.count("n", "invalid number of names"), call.text("reason"));
       }},
  };
}

}  // namespace clstats::rlang
