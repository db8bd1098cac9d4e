// `[`, `[[` and `$`.

#include "rlang/builtins/subscript.hpp"

namespace clstats::rlang {
namespace {

Vector take(Context& cx, const Vector& x, const Selection& selection) {
  Vector result = make_vector(cx, x.storage, selection.count, [&](Value i) {
    return read_selected(
        cx, selection, i, x.length, [&](Value position) { return item(cx, x, position); }, na_of(cx, x.storage));
  });
  result.mode = x.mode;
  result.names = take_labels(cx, {x.length, x.names}, selection);
  return result;
}

/// A dimension of extent one goes. A single cell keeps a name only if there is just one to keep.
Vector drop_dimensions(Context& cx, const Vector& x, Value wanted) {
  Value one_row = cx.eq(x.nrow, 1);
  Value one_column = cx.eq(x.ncol, 1);
  Value drops = cx.both(cx.both(wanted, x.is_matrix), cx.either(one_row, one_column));
  if (cx.speculate(cx.invert(drops), "stays a matrix")) return x;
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

/// The same for a 3-d array, from axis `k` on.
RValue drop_axes(Call& call, const Vector& x, Value wanted, const Axes& kept = {}, std::size_t k = 0) {
  Context& cx = call.cx;
  const Axes axes = axes_of(x, kMaxDimensions);
  if (k == axes.size()) {
    if (!kept.empty()) return with_axes(cx, x, kept);
    Labels name = cx.no_labels();
    Value named = cx.integer(0);
    for (const Axis& axis : axes) {
      name = choose(cx, axis.labels.present, axis.labels, name);
      named = cx.add(named, from_condition(cx, axis.labels.present));
    }
    return with_axes(cx, x, {{x.length, only_if(cx, cx.eq(named, 1), name)}});
  }
  Value stays = cx.invert(cx.both(wanted, cx.eq(axes[k].extent, 1)));
  Axes longer = kept;
  longer.push_back(axes[k]);
  return call.interpreter.branch(
      cx.speculate(stays, "keeps axis " + std::to_string(k)) ? cx.boolean(true) : stays,
      [&] { return drop_axes(call, x, wanted, longer, k + 1); },
      [&] { return drop_axes(call, x, wanted, kept, k + 1); });
}

RValue drop(Call& call, const Vector& x, Value wanted) {
  return call.interpreter.branch(
      has_rank(call.cx, x, 3), [&] { return drop_axes(call, x, wanted); },
      [&] { return drop_dimensions(call.cx, x, wanted); });
}

RValue take_block(Call& call, const Vector& x) {
  Context& cx = call.cx;
  const Block block = select_block(call, x, "incorrect number of dimensions");
  Vector result = make_vector(cx, x.storage, block.cells.count, [&](Value i) {
    return read_selected(
        cx, block.cells, i, x.length, [&](Value cell) { return item(cx, x, cell); }, na_of(cx, x.storage));
  });
  result.mode = x.mode;
  result = with_axes(cx, result, block.axes);
  Value wanted = call.flag("drop", true);
  return block.axes.size() == 2 ? drop_dimensions(cx, result, wanted) : drop_axes(call, result, wanted);
}

/// Any part of NULL is NULL, whatever the subscripts.
RValue part_of(Call& call, const Vector& x, const Interpreter::Path& part) {
  Context& cx = call.cx;
  if (x.storage == Mode::Null) return x;
  if (cx.speculate(cx.invert(is_null(cx, x)), "not NULL")) return part();
  return call.interpreter.branch(
      is_null(cx, x), [&] { return null(cx); }, part);
}

RValue lower_subset(Call& call) {
  const Vector x = call.vector("x");
  const auto& subscripts = call.dots();
  if (subscripts.size() > 1) return part_of(call, x, [&] { return take_block(call, x); });
  if (subscripts.empty() || subscripts[0].is_empty()) return x;
  return part_of(call, x, [&] { return take(call.cx, x, select_items(call, x, subscripts[0])); });
}

RValue lower_element(Call& call) {
  const Vector x = call.vector("x");
  return part_of(call, x, [&] { return element(call.cx, x, select_cell(call, x, "incorrect number of subscripts")); });
}

RValue dollar_default(Call& call, const RValue& object) {
  Context& cx = call.cx;
  if (list_in(without_class(object)) != nullptr && representation_of(object) != "factor" &&
      representation_of(object) != "text") {
    const Actual partial{.name = "exact", .value = logical_scalar(cx, cx.boolean(false))};
    return call.interpreter.call_default("[[", {{.value = object}, {.value = field_name(call)}, partial}, call.frame,
                                         Use::Result);
  }
  cx.require(list_in(without_class(object)) != nullptr ? cx.boolean(false)
                                                       : is_null(cx, call.as_vector(without_class(object))),
             "$ operator is invalid for atomic vectors");
  if (std::holds_alternative<Vector>(object) && may_hold(is_null(cx, call.as_vector(object)))) return null(cx);
  throw Diverged{};
}

RValue lower_dollar(Call& call) { return dispatch_dollar(call, dollar_default); }

RValue lower_slot(Call& call) {
  if (call.dots().size() != 2) call.cx.refuse("`@` lacks an argument");
  return call.interpreter.apply(".slot", {call.interpreter.force(call.dots()[0]), field_name(call)}, call.frame);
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
      {"@", kSpecialForm, lower_slot},
      {"drop", Formals{"x"}, [](Call& call) { return drop(call, call.vector("x"), call.cx.boolean(true)); }},
      {".take", Formals{"x", "at"}, lower_take},
  };
}

}  // namespace clstats::rlang
