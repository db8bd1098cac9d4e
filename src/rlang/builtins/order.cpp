// Finding, sorting and selecting.
#include "rlang/builtins.hpp"
#include "rlang/deferred_strings.hpp"

namespace clstats::rlang {
namespace {

Value keys_of(Context& cx, const Vector& x) { return as_array(cx, widen(cx, x, Mode::Double)); }

RValue lower_which(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.numbers("x");
  cx.require(cx.eq(x.mode, mode_value(cx, Mode::Logical)), "argument to 'which' is not logical");
  const auto found =
      indices_where(cx, x.length, [&](Value i) { return cx.lt(cx.integer(0), to_logical(cx, item(cx, x, i))); });
  Vector result =
      make_vector(cx, Mode::Integer, found.second, [&](Value i) { return cx.add(cx.read(found.first, i), 1); });
  result.names = make_labels(cx, x.names.present, found.second,
                             [&](Value i) { return label_at(cx, x.names, cx.read(found.first, i)); });
  return result;
}

Builtin which_extreme(const std::string& name, bool least) {
  return {name, Formals{"x"}, [=](Call& call) {
            Context& cx = call.cx;
            const Vector x = call.numbers("x");
            Value none = cx.integer(ir::kIntMax);
            Value infinity = cx.real(std::numeric_limits<double>::infinity());
            const ir::Monoid first_least{{infinity, none}, [&](const Values& a, const Values& b) {
                                           Value wins = cx.either(cx.lt(b[0], a[0]),
                                                                  cx.both(cx.eq(b[0], a[0]), cx.lt(b[1], a[1])));
                                           return Values{cx.select(wins, b[0], a[0]), cx.select(wins, b[1], a[1])};
                                         }};
            Value position = cx.reduce(x.length, first_least, [&](Value i) {
              Value key = to_real(cx, item(cx, x, i));
              Value missing = is_missing(cx, key);
              return Values{cx.select(missing, infinity, least ? key : cx.apply(Op::Neg, {key})),
                            cx.select(missing, none, i)};
            })[1];
            Value found = cx.ne(position, none);
            Value length = cx.speculate(found, "not empty") ? cx.integer(1) : from_condition(cx, found);
            Vector result = make_vector(cx, Mode::Integer, length, [&](Value) { return cx.add(position, 1); });
            result.names =
                make_labels(cx, x.names.present, length, [&](Value) { return label_at(cx, x.names, position); });
            return result;
          }};
}

RValue lower_order(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.numbers("x");
  Value indices = cx.run(ir::Routine::Order, {x.length, keys_of(cx, x), x.length})[0];
  return make_vector(cx, Mode::Integer, x.length, [&](Value i) { return cx.add(cx.read(indices, i), 1); });
}

RValue lower_ranked(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.numbers("x");
  const Values pair =
      cx.run(ir::Routine::Select, {x.length, keys_of(cx, x), cx.add(call.count("rank", "invalid rank"), -1)});
  Vector result = wrap(cx, Mode::Double, cx.integer(2), cx.pack(ir::Scalar::Double, pair));
  if (x.storage != Mode::Double) result = map(cx, result, x.storage, [&](Value v) { return to_integer(cx, v); });
  result.mode = x.mode;
  return result;
}

RValue lower_count_below(Call& call) {
  Context& cx = call.cx;
  const Vector sorted = call.numbers("sorted");
  const Vector x = call.numbers("x");
  Value or_equal = call.flag("or_equal", false);
  // Bisection takes as many iterations as the length has bits.
  Value iterations =
      cx.apply(Op::ToInt, {cx.add(cx.apply(Op::Log2, {cx.add(to_real(cx, sorted.length), cx.real(0.5))}), cx.real(1))});
  Value keys = keys_of(cx, sorted);
  return make_vector(cx, Mode::Integer, x.length, [&](Value i) {
    Value wanted = to_real(cx, item(cx, x, i));
    // The length that is left does not depend on the keys, so a step waits only for one read and one comparison.
    const Values found = cx.loop(iterations, {cx.integer(0), sorted.length}, [&](Value, const Values& range) {
      Value half = cx.apply(Op::Quotient, {range[1], cx.integer(2)});
      Value key = cx.read(keys, cx.add(range[0], half));
      Value is_below = cx.select(or_equal, cx.le(key, wanted), cx.lt(key, wanted));
      return Values{cx.select(is_below, cx.add(range[0], cx.sub(range[1], half)), range[0]), half};
    });
    return cx.min(cx.max(found[0], cx.integer(0)), sorted.length);
  });
}

}  // namespace

Builtins order_builtins() {
  return {
      {".which", Formals{"x"}, lower_which},
      which_extreme("which.min", true),
      which_extreme("which.max", false),
      // Ascending and stable, with NA last.
      {".order", Formals{"x"}, lower_order},
      // The values of this rank and the next, in a vector with no NA.
      {".ranked", Formals{"x", "rank"}, lower_ranked},
      // For each of x, how many of `sorted` are less, or also equal. Any NA in `sorted` must come last.
      {".count_below", Formals{"sorted", "x", "or_equal"}, lower_count_below},
      // Doubles that are equal where the items are. Those of strings are in no useful order.
      {".as_keys", Formals{"x"},
       [](Call& call) {
         const Vector x = call.vector("x");
         return map(call.cx, x, Mode::Double, [&](Value v) {
           if (x.storage == Mode::Character) require_spelled(call.cx, v);
           return to_real(call.cx, v);
         });
       }},
  };
}

}  // namespace clstats::rlang
