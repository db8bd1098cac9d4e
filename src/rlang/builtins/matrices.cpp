#include "rlang/builtins.hpp"

namespace clstats::rlang {
namespace {

const char* const kNonConformable = "non-conformable arguments";

/// A vector becomes a row or a column, whichever makes the product conform; `usual` is tried first.
Vector orient(Context& cx, const Vector& x, Value usual, bool usual_is_row) {
  Value one = cx.integer(1);
  Value is_usual =
      cx.speculate(cx.either(x.is_matrix, usual), usual_is_row ? "a row" : "a column") ? cx.boolean(true) : usual;
  Value is_row = usual_is_row ? is_usual : cx.invert(is_usual);
  Vector matrix = x;
  matrix.nrow = cx.select(x.is_matrix, x.nrow, cx.select(is_row, one, x.length));
  matrix.ncol = cx.select(x.is_matrix, x.ncol, cx.select(is_row, x.length, one));
  return matrix;
}

RValue lower_product(Call& call) {
  Context& cx = call.cx;
  const std::string not_numbers = "requires numeric/complex matrix/vector arguments";
  const Vector x = widen(cx, unless_null(cx, call.numbers("x"), not_numbers), Mode::Double);
  const Vector y = widen(cx, unless_null(cx, call.numbers("y"), not_numbers), Mode::Double);
  Value row_conforms = cx.either(cx.invert(y.is_matrix), cx.eq(x.length, y.nrow));
  const Vector a = orient(cx, x, row_conforms, true);
  const Vector b = orient(cx, y, cx.eq(y.length, a.ncol), false);
  Value conforms = cx.eq(a.ncol, b.nrow);
  Value inner = cx.holds(conforms) ? cx.speculate_equal(a.ncol, b.nrow, kNonConformable) : a.ncol;
  cx.require(conforms, kNonConformable);

  Value length = multiply_lengths(cx, a.nrow, b.ncol);
  Value product = cx.product(as_array(cx, a), as_array(cx, b), a.nrow, inner, b.ncol);
  Vector result = with_dimensions(cx, wrap(cx, Mode::Double, length, product), a.nrow, b.ncol);
  result.rownames = only_if(cx, x.is_matrix, x.rownames);
  result.colnames = only_if(cx, y.is_matrix, y.colnames);
  return result;
}

RValue lower_transpose(Call& call) {
  Context& cx = call.cx;
  const Vector x = unless_null(cx, call.vector("x"), "argument is not a matrix");
  cx.require(cx.invert(has_rank(cx, x, 3)), "argument is not a matrix");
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
RValue lower_unknown_names(Call& call) {
  return make_vector(call.cx, Mode::Character, call.count("n", "invalid number of names"),
                     [&](Value) { return call.cx.refuse_if_used(call.text("reason"), {ir::Scalar::Int}); });
}

}  // namespace

Builtins matrix_builtins() {
  return {
      {"%*%", Formals{"x", "y"}, lower_product},
      {"t", Formals{"x"}, lower_transpose},
      {".unknown_number", Formals{"reason"},
       [](Call& call) {
         return scalar(call.cx, Mode::Double, call.cx.refuse_if_used(call.text("reason"), {ir::Scalar::Double}));
       }},
      {".unknown_names", Formals{"n", "reason"}, lower_unknown_names},
  };
}

}  // namespace clstats::rlang
