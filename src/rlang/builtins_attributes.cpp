// Types, lengths, dimensions and names.
#include <algorithm>

#include "rlang/builtins.hpp"

namespace clstats::rlang {
namespace {

/// `make()` where the condition holds, and NULL otherwise.
RValue or_null(Call& call, Value condition, const Interpreter::Path& make) {
  return call.interpreter.branch(condition, make, [&] { return null(call.cx); });
}

RValue lower_length(Call& call) {
  const auto* list = std::get_if<List>(&call.value("x"));
  return scalar(
      call.cx, Mode::Integer,
      list != nullptr ? call.cx.integer(static_cast<std::int32_t>(list->fields.size())) : call.vector("x").length);
}

RValue lower_dim(Call& call) {
  Context& cx = call.cx;
  const auto pair = [&](Value nrow, Value ncol) {
    return wrap(cx, Mode::Integer, cx.integer(2), cx.pack(ir::Scalar::Int, {nrow, ncol}));
  };
  if (const auto* list = std::get_if<List>(&call.value("x"))) {
    if (!list->is_data_frame) return null(cx);
    const auto column =
        std::ranges::find_if(list->fields, [](const RValue& x) { return std::holds_alternative<Vector>(x); });
    if (column == list->fields.end()) cx.refuse("the data frame has no column of plain numbers or strings");
    const auto& x = std::get<Vector>(*column);
    return pair(cx.select(x.is_matrix, x.nrow, x.length), cx.integer(static_cast<std::int32_t>(list->fields.size())));
  }
  const Vector x = call.vector("x");
  return or_null(call, x.is_matrix, [&] { return pair(x.nrow, x.ncol); });
}

RValue lower_set_dim(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.vector("x");
  const Vector dim = call.numbers("value");
  if (dim.storage == Mode::Null) return without_attributes(cx, x);
  if (!cx.expect(cx.eq(dim.length, 2), "two dimensions")) cx.refuse("only arrays of two dimensions are supported");
  Values extents;
  for (const int k : {0, 1}) {
    Value extent = to_integer(cx, item(cx, dim, cx.integer(k)));
    cx.require(cx.le(cx.integer(0), extent), "the dims contain missing or negative values");
    extents.push_back(cx.max(extent, cx.integer(0)));
  }
  Value size = multiply_lengths(cx, extents[0], extents[1]);
  cx.require(cx.eq(size, x.length), dimensions_mismatch(cx, size, x.length));
  return with_dimensions(cx, x, extents[0], extents[1]);
}

struct Extent {
  Labels Vector::*labels;
  Value Vector::*length;
};
constexpr Extent kItems{&Vector::names, &Vector::length};
constexpr Extent kRows{&Vector::rownames, &Vector::nrow};
constexpr Extent kColumns{&Vector::colnames, &Vector::ncol};

Builtin label_getter(const std::string& name, Extent extent) {
  return {name, Formals{"x"}, [=](Call& call) {
            const Vector x = call.vector("x");
            const Labels& labels = x.*extent.labels;
            return or_null(call, labels.present,
                           [&] { return wrap(call.cx, Mode::Character, x.*extent.length, labels.ids); });
          }};
}

Builtin label_setter(const std::string& name, Extent extent) {
  return {name, Formals{"x", "value"}, [=](Call& call) {
            Context& cx = call.cx;
            Vector x = call.vector("x");
            const Vector names = call.vector("value");
            if (names.storage != Mode::Null && names.storage != Mode::Character) cx.refuse("names must be strings");
            Value present = cx.ne(names.mode, mode_value(cx, Mode::Null));
            Value length = x.*extent.length;
            if (extent.labels == kItems.labels) {
              cx.require(cx.le(names.length, length), "'names' attribute must be the same length as the vector");
            } else {
              present = cx.both(present, cx.ne(names.length, 0));
              cx.require(cx.either(cx.invert(present), cx.eq(names.length, length)),
                         "length of 'dimnames' not equal to array extent");
            }
            x.*extent.labels = make_labels(cx, present, length, [&](Value i) {
              return cx.branch(
                  cx.lt(i, names.length), [&] { return Values{item(cx, names, i)}; },
                  [&] { return Values{na_of(cx, Mode::Character)}; })[0];
            });
            return x;
          }};
}

Builtin mode_test(const std::string& name, Mode low, Mode high) {
  return {name, Formals{"x"}, [=](Call& call) {
            Context& cx = call.cx;
            const RValue& value = call.value("x");
            if (is_function(value) || std::holds_alternative<List>(value)) return logical_scalar(cx, cx.boolean(false));
            Value mode = call.vector("x").mode;
            return logical_scalar(cx, cx.both(cx.le(mode_value(cx, low), mode), cx.le(mode, mode_value(cx, high))));
          }};
}

Builtin coercion(const std::string& name, Mode mode, Value (*convert)(Context&, Value)) {
  return {name, Formals{"x"}, [=](Call& call) {
            Context& cx = call.cx;
            Vector x = without_attributes(cx, call.numbers("x"));
            if (x.storage != mode) return map(cx, x, mode, [&](Value v) { return convert(cx, v); });
            x.mode = mode_value(cx, mode);
            return x;
          }};
}

Value to_integer_or_warn(Context& cx, Value x) {
  Value result = to_integer(cx, x);
  cx.warn_if(cx.both(is_missing(cx, result), cx.invert(is_missing(cx, x))),
             "NAs introduced by coercion to integer range");
  return result;
}

RValue lower_is_matrix(Call& call) {
  const bool is_vector = !is_function(call.value("x")) && !std::holds_alternative<List>(call.value("x"));
  return logical_scalar(call.cx, is_vector ? call.vector("x").is_matrix : call.cx.boolean(false));
}

}  // namespace

Builtins attribute_builtins() {
  return {
      {"length", Formals{"x"}, lower_length},
      {"dim", Formals{"x"}, lower_dim},
      {"dim<-", Formals{"x", "value"}, lower_set_dim},
      label_getter("names", kItems),
      label_getter("rownames", kRows),
      label_getter("colnames", kColumns),
      label_setter("names<-", kItems),
      label_setter("rownames<-", kRows),
      label_setter("colnames<-", kColumns),
      {"as.vector", Formals{"x"}, [](Call& call) { return without_attributes(call.cx, call.vector("x")); }},
      coercion("as.double", Mode::Double, to_real),
      coercion("as.numeric", Mode::Double, to_real),
      coercion("as.integer", Mode::Integer, to_integer_or_warn),
      coercion("as.logical", Mode::Logical, to_logical),
      mode_test("is.null", Mode::Null, Mode::Null),
      mode_test("is.logical", Mode::Logical, Mode::Logical),
      mode_test("is.integer", Mode::Integer, Mode::Integer),
      mode_test("is.double", Mode::Double, Mode::Double),
      mode_test("is.numeric", Mode::Integer, Mode::Double),
      mode_test("is.character", Mode::Character, Mode::Character),
      {"is.matrix", Formals{"x"}, lower_is_matrix},
  };
}

}  // namespace clstats::rlang
