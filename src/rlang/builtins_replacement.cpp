// `[<-`, `[[<-` and `$<-`.
#include <algorithm>

#include "rlang/subscript.hpp"

namespace clstats::rlang {
namespace {

const char* const kUneven = "number of items to replace is not a multiple of replacement length";

/// Lengthens `x` with NAs to reach every selected position.
Vector grow(Context& cx, const Vector& x, const Selection& selection) {
  Value last = cx.reduce(selection.count, cx.monoid(Op::Max, cx.integer(-1)),
                         [&](Value i) { return Values{selection.at(i)}; })[0];
  if (cx.expect(cx.lt(last, x.length), "does not grow")) return x;
  if (!cx.expect(cx.lt(last, cx.integer(ir::kIntMax)), "known names"))
    cx.refuse("assigning to a name that the vector lacks is not supported");
  Value length = cx.max(x.length, cx.add(last, 1));
  const Selection old_items{length, [](Value i) { return i; }};
  Vector grown = make_vector(cx, x.storage, length, [&](Value i) {
    return read_selected(
        cx, old_items, i, x.length, [&](Value k) { return item(cx, x, k); }, na_of(cx, x.storage));
  });
  grown.mode = x.mode;
  grown.names = make_labels(cx, x.names.present, length, [&](Value i) {
    return read_selected(
        cx, old_items, i, x.length, [&](Value k) { return label_at(cx, x.names, k); }, cx.string(""));
  });
  grown.is_matrix = cx.both(x.is_matrix, cx.eq(length, x.length));
  grown.nrow = x.nrow;
  grown.ncol = x.ncol;
  grown.rownames = only_if(cx, grown.is_matrix, x.rownames);
  grown.colnames = only_if(cx, grown.is_matrix, x.colnames);
  return grown;
}

/// `x` in the type that can also hold `value`.
Vector promote(Context& cx, const Vector& x, const Vector& value) {
  Vector result = widen(cx, x, common_storage(cx, x.storage, value.storage));
  result.mode = cx.max(x.mode, value.mode);
  return result;
}

/// Positions must not be past the end. Those that are NA are skipped.
Vector scatter(Context& cx, Vector x, const Selection& selection, const Vector& value) {
  cx.require(cx.either(cx.eq(selection.count, 0), cx.ne(value.length, 0)), "replacement has length zero");
  const Recycled values(cx, {value}, selection.count);
  const auto store = [&](Value i, const Values& array) {
    Value position = selection.at(i);
    Value is_given = selection.in_range ? cx.boolean(true) : cx.le(cx.integer(0), position);
    cx.require(cx.either(is_given, cx.eq(value.length, 1)), "NAs are not allowed in subscripted assignments");
    return cx.branch(
        is_given, [&] { return Values{cx.update(array[0], position, widen(cx, values.items(i)[0], x.storage))}; },
        [&] { return array; });
  };
  const Values before{as_array(cx, x)};
  const Values after =
      selection.count == cx.integer(1) ? store(cx.integer(0), before) : cx.loop(selection.count, before, store);
  x.data = wrap(cx, x.storage, x.length, after[0]).data;
  return x;
}

Value is_uneven(Context& cx, Value count, const Vector& value) {
  return cx.ne(cx.apply(Op::Remainder, {count, value.length}), 0);
}

Vector replace_block(Call& call, const Vector& x, const Vector& value) {
  Context& cx = call.cx;
  cx.require(x.is_matrix, "incorrect number of subscripts on matrix");
  const Selection rows = select_in_matrix(call, call.dots()[0], x.nrow, x.rownames);
  const Selection columns = select_in_matrix(call, call.dots()[1], x.ncol, x.colnames);
  Selection cells{multiply_lengths(cx, rows.count, columns.count), {}, rows.in_range && columns.in_range};
  cells.at = [&](Value i) {
    Value row = rows.at(cx.apply(Op::Remainder, {i, rows.count}));
    Value column = columns.at(cx.apply(Op::Quotient, {i, rows.count}));
    Value cell = cx.add(row, cx.mul(column, x.nrow));
    return cells.in_range ? cell : cx.select(cx.lt(cx.min(row, column), cx.integer(0)), cx.integer(-1), cell);
  };
  cx.require(cx.invert(is_uneven(cx, cells.count, value)), kUneven);
  return scatter(cx, x, cells, value);
}

/// `x[flags] <- value` with one value needs no positions, and so fuses like arithmetic.
std::optional<Vector> replace_flagged(Context& cx, Vector x, const Actual& subscript, const Vector& value) {
  const auto* flags = std::get_if<Vector>(&subscript.value);
  if (flags == nullptr || flags->storage != Mode::Logical || !value.is_scalar() ||
      cx.expect_equal(x.length, flags->length, "a flag for each item") == nullptr) {
    return std::nullopt;
  }
  x.data =
      make_vector(cx, x.storage, x.length, [&](Value i) {
        return cx.select(cx.lt(cx.integer(0), item(cx, *flags, i)), widen(cx, value.data, x.storage), item(cx, x, i));
      }).data;
  return x;
}

RValue lower_replace(Call& call) {
  Context& cx = call.cx;
  const Vector value = call.vector("value");
  const Vector x = promote(cx, call.vector("x"), value);
  if (call.dots().size() > 2) cx.fail({{"incorrect number of subscripts"}, {}});
  if (call.dots().size() == 2) return replace_block(call, x, value);
  const Actual subscript = call.dots().empty() ? Actual{} : call.dots()[0];
  if (const auto replaced = replace_flagged(cx, x, subscript, value)) return *replaced;
  const Selection selection = select_items(call, x, subscript);
  cx.warn_if(is_uneven(cx, selection.count, value), kUneven);
  return scatter(cx, selection.in_range ? x : grow(cx, x, selection), selection, value);
}

List replace_field(Call& call, List list, const RValue& subscript, const RValue& value) {
  const auto* vector = std::get_if<Vector>(&value);
  if (list.is_data_frame) call.cx.refuse("a data frame cannot be changed on the device");
  if (vector != nullptr && !call.cx.expect(call.cx.ne(vector->mode, mode_value(call.cx, Mode::Null)), "not NULL")) {
    call.cx.refuse("removing a field from a list is not supported");
  }
  if (const auto field = select_field(call, list, subscript)) {
    list.fields[*field] = value;
  } else {
    list.names.push_back(call.as_text(subscript));
    list.fields.push_back(value);
  }
  return list;
}

RValue lower_replace_element(Call& call) {
  Context& cx = call.cx;
  const auto& subscripts = call.dots();
  if (const auto* list = std::get_if<List>(&call.value("x")); list != nullptr && subscripts.size() == 1) {
    return replace_field(call, *list, subscripts[0].value, call.value("value"));
  }
  const Vector value = call.vector("value");
  if (!cx.expect(cx.ne(call.vector("x").mode, mode_value(cx, Mode::Null)), "not NULL"))
    cx.refuse("`[[<-` on NULL makes a list; use `[<-`");
  const Vector x = promote(cx, call.vector("x"), value);
  cx.require(cx.le(value.length, cx.integer(1)), "more elements supplied than there are to replace");
  if (subscripts.empty() || subscripts.size() > 2) cx.fail({{"[[ ]] improper number of subscripts"}, {}});
  if (subscripts.size() == 2) {
    select_one(call, subscripts[0], x.nrow, x.rownames);
    select_one(call, subscripts[1], x.ncol, x.colnames);
    return replace_block(call, x, value);
  }
  Value position = select_one(call, subscripts[0], x.length, x.names);
  const Selection selection{cx.integer(1), [&](Value) { return position; }, true};
  return scatter(cx, grow(cx, x, selection), selection, value);
}

RValue lower_replace_dollar(Call& call) {
  const RValue name = call.code(1).kind == Expr::Kind::Symbol
                          ? scalar(call.cx, Mode::Character, call.cx.string(call.code(1).name))
                          : call.interpreter.force(call.dots()[1]);
  const RValue object = call.interpreter.force(call.dots()[0]);
  if (!std::holds_alternative<List>(object)) call.cx.refuse("`$<-` needs a list, but this is " + describe(object));
  return replace_field(call, std::get<List>(object), name, call.interpreter.force(call.dots().back()));
}

}  // namespace

Builtins replacement_builtins() {
  return {
      {"[<-", Formals{"x", "...", "value"}, lower_replace},
      {"[[<-", Formals{"x", "...", "value"}, lower_replace_element},
      {"$<-", kSpecialForm, lower_replace_dollar},
  };
}

}  // namespace clstats::rlang
