// Sequences and repeats.
#include <algorithm>

#include "rlang/builtins.hpp"

namespace clstats::rlang {
namespace {

Vector counting(Context& cx, Value length) {
  return make_vector(cx, Mode::Integer, length, [&](Value i) { return cx.add(i, 1); });
}

RValue lower_seq_along(Call& call) {
  return counting(call.cx,
                  call.as_vector(call.interpreter.apply("length", {call.value("along.with")}, call.frame)).data);
}

Value colon_operand(Call& call, const std::string& formal) {
  Context& cx = call.cx;
  const Vector x = call.numbers(formal);
  Value is_given = cx.lt(cx.integer(0), x.length);
  if (!may_hold(is_given)) cx.fail({{"argument of length 0"}, {}});
  cx.require(is_given, "argument of length 0");
  cx.warn_if(cx.lt(cx.integer(1), x.length), "numerical expression has more than one element: only the first used");
  Value first = item(cx, x, cx.integer(0));
  cx.require(cx.invert(is_missing(cx, first)), "NA/NaN argument");
  return first->type.scalar == ir::Scalar::Int ? cx.apply(Op::ToDouble, {first}) : first;
}

RValue lower_colon(Call& call) {
  Context& cx = call.cx;
  Value from = colon_operand(call, "from");
  Value to = colon_operand(call, "to");
  const bool looks_descending = ir::constant_of(to) != nullptr && ir::constant_of(from) == nullptr;
  Value ascends = cx.le(from, to);
  if (cx.speculate(looks_descending ? cx.le(to, from) : ascends, "direction")) ascends = cx.boolean(!looks_descending);

  Value span = cx.select(ascends, cx.sub(to, from), cx.sub(from, to));
  cx.limit(cx.lt(span, cx.real(ir::kIntMax)), "result would be too long a vector");
  const bool both_whole =
      std::ranges::all_of(std::array{from, to}, [&](Value x) { return cx.apply(Op::Floor, {x}) == x; });
  Value first = cx.apply(Op::ToInt, {from});
  Value last = cx.apply(Op::ToInt, {to});
  const auto fits = [&](Value x) { return cx.both(cx.le(cx.real(-ir::kIntMax), x), cx.le(x, cx.real(ir::kIntMax))); };
  Value is_integer = cx.both(cx.eq(cx.apply(Op::Floor, {from}), from), cx.both(fits(from), fits(to)));
  const bool integers = cx.speculate(is_integer, "integers");

  // R allows for an end point that rounding left just short.
  constexpr double kFuzz = 0x1p-23;
  Value steps = integers && both_whole ? cx.select(ascends, cx.sub(last, first), cx.sub(first, last))
                                       : cx.apply(Op::ToInt, {cx.add(span, cx.real(kFuzz))});
  Value length = cx.max(cx.add(steps, 1), cx.integer(0));
  if (integers) {
    return make_vector(cx, Mode::Integer, length,
                       [&](Value i) { return cx.select(ascends, cx.add(i, first), cx.sub(first, i)); });
  }
  Vector result = make_vector(cx, Mode::Double, length, [&](Value i) {
    return cx.select(ascends, cx.add(from, to_real(cx, i)), cx.sub(from, to_real(cx, i)));
  });
  result.mode = cx.select(is_integer, mode_value(cx, Mode::Integer), result.mode);
  return result;
}

/// Each item `each` times, over and over, up to `length`. An empty vector gives NAs.
RValue lower_recycle(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.vector("x");
  Value length = call.count("length", "invalid 'length' argument");
  Value each = call.has("each") ? call.count("each", "invalid 'each' argument") : cx.integer(1);
  const auto source = [&](Value i, const ItemAt& read, Value otherwise) {
    Value index = cx.apply(Op::Remainder, {cx.apply(Op::Quotient, {i, each}), x.length});
    return cx.branch(
        cx.ne(x.length, 0), [&] { return Values{read(index)}; }, [&] { return Values{otherwise}; })[0];
  };
  Vector result = make_vector(cx, x.storage, length, [&](Value i) {
    return source(
        i, [&](Value index) { return item(cx, x, index); }, na_of(cx, x.storage));
  });
  cx.require(cx.either(cx.invert(is_null(cx, x)), cx.eq(length, 0)), "attempt to replicate non-vector");
  result.mode = x.mode;
  result.names = make_labels(cx, x.names.present, length, [&](Value i) {
    return source(
        i, [&](Value index) { return label_at(cx, x.names, index); }, cx.string(""));
  });
  return result;
}

}  // namespace

Builtins construction_builtins() {
  return {
      {":", Formals{"from", "to"}, lower_colon},
      {"seq_len", Formals{"length.out"},
       [](Call& call) {
         return counting(call.cx, call.count("length.out", "argument must be coercible to non-negative integer"));
       }},
      {"seq_along", Formals{"along.with"}, lower_seq_along},

      {".recycle", Formals{"x", "length", "each"}, lower_recycle},
  };
}

}  // namespace clstats::rlang
