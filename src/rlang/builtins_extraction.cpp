// `[`, `[[` and `$`.
#include <algorithm>

#include "rlang/subscript.hpp"

namespace clstats::rlang {
namespace {

Labels take_labels(Context& cx, const Labels& labels, const Selection& selection, Value extent, Value unknown) {
  return make_labels(cx, labels.present, selection.count, [&](Value i) {
    return read_selected(
        cx, selection, i, extent, [&](Value position) { return label_at(cx, labels, position); }, unknown);
  });
}

Vector take(Context& cx, const Vector& x, const Selection& selection) {
  // Any part of NULL is NULL.
  const bool never_null = cx.expect(cx.ne(x.mode, mode_value(cx, Mode::Null)), "not NULL");
  Value count = never_null ? selection.count
                           : cx.select(cx.eq(x.mode, mode_value(cx, Mode::Null)), cx.integer(0), selection.count);
  Vector result = make_vector(cx, x.storage, count, [&](Value i) {
    return read_selected(
        cx, selection, i, x.length, [&](Value position) { return item(cx, x, position); }, na_of(cx, x.storage));
  });
  result.mode = x.mode;
  result.names = take_labels(cx, x.names, selection, x.length, na_of(cx, Mode::Character));
  return result;
}

/// A dimension of extent one goes. A single cell keeps a name only if there is just one to keep.
Vector drop_dimensions(Context& cx, const Vector& x, Value wanted) {
  Value one_row = cx.eq(x.nrow, 1);
  Value one_column = cx.eq(x.ncol, 1);
  Value drops = cx.both(cx.both(wanted, x.is_matrix), cx.either(one_row, one_column));
  if (cx.expect(cx.invert(drops), "stays a matrix")) return x;
  if (cx.holds(drops)) drops = cx.boolean(true);
  Value takes_columns = cx.both(one_row, cx.either(cx.invert(one_column), cx.invert(x.rownames.present)));
  Value ambiguous = cx.both(cx.both(one_row, one_column), cx.both(x.rownames.present, x.colnames.present));
  Vector result = x;
  result.names =
      choose(cx, drops, only_if(cx, cx.invert(ambiguous), choose(cx, takes_columns, x.colnames, x.rownames)), x.names);
  result.is_matrix = cx.both(x.is_matrix, cx.invert(drops));
  result.nrow = cx.select(drops, cx.integer(0), x.nrow);
  result.ncol = cx.select(drops, cx.integer(0), x.ncol);
  result.rownames = only_if(cx, result.is_matrix, x.rownames);
  result.colnames = only_if(cx, result.is_matrix, x.colnames);
  return result;
}

Vector take_block(Call& call, const Vector& x) {
  Context& cx = call.cx;
  cx.require(x.is_matrix, "incorrect number of dimensions");
  const Selection rows = select_in_matrix(call, call.dots()[0], x.nrow, x.rownames);
  const Selection columns = select_in_matrix(call, call.dots()[1], x.ncol, x.colnames);
  Value na = na_of(cx, x.storage);
  Vector result = make_vector(cx, x.storage, multiply_lengths(cx, rows.count, columns.count), [&](Value i) {
    const auto in_row = [&](Value row) {
      return read_selected(
          cx, columns, cx.apply(Op::Quotient, {i, rows.count}), x.ncol,
          [&](Value column) { return item(cx, x, cx.add(row, cx.mul(column, x.nrow))); }, na);
    };
    return read_selected(cx, rows, cx.apply(Op::Remainder, {i, rows.count}), x.nrow, in_row, na);
  });
  result.mode = x.mode;
  result = with_dimensions(cx, result, rows.count, columns.count);
  result.rownames = take_labels(cx, x.rownames, rows, x.nrow, na_of(cx, Mode::Character));
  result.colnames = take_labels(cx, x.colnames, columns, x.ncol, na_of(cx, Mode::Character));
  return drop_dimensions(cx, result, call.flag("drop", true));
}

RValue lower_subset(Call& call) {
  const Vector x = call.vector("x");
  const auto& subscripts = call.dots();
  if (subscripts.size() > 2) call.cx.fail({{"incorrect number of dimensions"}, {}});
  if (subscripts.size() == 2) return take_block(call, x);
  return subscripts.empty() || subscripts[0].is_empty() ? x : take(call.cx, x, select_items(call, x, subscripts[0]));
}

RValue lower_element(Call& call) {
  Context& cx = call.cx;
  const auto& subscripts = call.dots();
  if (const auto* list = std::get_if<List>(&call.value("x")); list != nullptr && subscripts.size() == 1) {
    const auto field = select_field(call, *list, subscripts[0].value);
    return field ? list->fields[*field] : null(cx);
  }
  const Vector x = call.vector("x");
  if (subscripts.empty() || subscripts.size() > 2) cx.fail({{"incorrect number of subscripts"}, {}});
  const auto position_along = [&](std::size_t k, Value extent, const Labels& labels) {
    Value position = select_one(call, subscripts[k], extent, labels);
    cx.require(cx.below(position, extent), "subscript out of bounds");
    return position;
  };
  Value position = nullptr;
  if (subscripts.size() == 1) {
    position = position_along(0, x.length, x.names);
  } else {
    cx.require(x.is_matrix, "incorrect number of subscripts");
    position = position_along(0, x.nrow, x.rownames);
    position = cx.add(position, cx.mul(position_along(1, x.ncol, x.colnames), x.nrow));
  }
  Vector result = scalar(cx, x.storage, item(cx, x, position));
  result.mode = x.mode;
  return result;
}

RValue lower_dollar(Call& call) {
  const std::string name = call.code(1).kind == Expr::Kind::Symbol
                               ? call.code(1).name
                               : call.as_text(call.interpreter.force(call.dots()[1]));
  const RValue object = call.interpreter.force(call.dots()[0]);
  const auto* list = std::get_if<List>(&object);
  if (list == nullptr) {
    call.cx.require(call.cx.eq(call.as_vector(object).mode, mode_value(call.cx, Mode::Null)),
                    "$ operator is invalid for atomic vectors");
    return null(call.cx);
  }
  const auto is_prefixed = [&](const std::string& field) { return field.starts_with(name); };
  auto found = std::ranges::find(list->names, name);
  if (found == list->names.end() && std::ranges::count_if(list->names, is_prefixed) == 1) {
    found = std::ranges::find_if(list->names, is_prefixed);
  }
  return found != list->names.end() ? list->fields[found - list->names.begin()] : null(call.cx);
}

/// `x[at]`, for integers that are known to be in range.
RValue lower_take(Call& call) {
  Context& cx = call.cx;
  const Vector at = call.numbers("at");
  return take(cx, call.vector("x"),
              {at.length, [&](Value i) { return cx.add(to_integer(cx, item(cx, at, i)), -1); }, true});
}

}  // namespace

Builtins extraction_builtins() {
  return {
      {"[", Formals{"x", "...", "drop"}, lower_subset},
      {"[[", Formals{"x", "..."}, lower_element},
      {"$", kSpecialForm, lower_dollar},
      {"drop", Formals{"x"},
       [](Call& call) { return drop_dimensions(call.cx, call.vector("x"), call.cx.boolean(true)); }},
      {".take", Formals{"x", "at"}, lower_take},
  };
}

}  // namespace clstats::rlang
