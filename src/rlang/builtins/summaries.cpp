// Sums, extremes and their running forms.
#include <algorithm>
#include <cmath>

#include "rlang/builtins.hpp"

namespace clstats::rlang {
namespace {

/// R adds in extended precision, so that its sums are nearly always the exact sum, rounded. We get the same by
/// carrying what each addition lost (Knuth's two-sum): a total is a leading part and a correction.
ir::Monoid exact_sum(Context& cx) {
  return {{cx.real(0), cx.real(0)}, [&cx](const Values& a, const Values& b) {
            Value sum = cx.add(a[0], b[0]);
            Value b_share = cx.sub(sum, a[0]);
            Value lost = cx.add(cx.sub(a[0], cx.sub(sum, b_share)), cx.sub(b[0], b_share));
            return Values{sum, cx.add(cx.add(a[1], b[1]), lost)};
          }};
}

/// Adding minus zero changes nothing, which compilers know.
Values as_total(Context& cx, Value x) { return {x, cx.real(-0.0)}; }

/// The correction is NaN once the sum is not finite.
Value correct(Context& cx, Value leading, Value correction) {
  return cx.select(is_missing(cx, correction), leading, cx.add(leading, correction));
}

struct Operands {
  std::vector<Vector> vectors;
  Mode storage = Mode::Integer;
  Value mode = nullptr;
  Value skip_missing = nullptr;
};

Operands operands_of(Call& call) {
  Operands operands{{}, Mode::Integer, mode_value(call.cx, Mode::Integer), call.flag("na.rm", false)};
  for (const Actual& actual : call.dots()) {
    const Vector& x = operands.vectors.emplace_back(call.as_numbers(actual.value));
    operands.storage = std::max(operands.storage, x.storage);
    operands.mode = call.cx.max(operands.mode, x.mode);
  }
  return operands;
}

/// Combines `contribution` of every item of every operand.
Values summarise(Context& cx, const Operands& operands, const ir::Monoid& monoid,
                 const std::function<Values(Value)>& contribution) {
  std::optional<Values> totals;
  for (const Vector& x : operands.vectors) {
    const Values part = cx.reduce(x.length, monoid, [&](Value i) {
      Value value = item(cx, x, i);
      Values values = contribution(value);
      Value skipped = cx.both(operands.skip_missing, is_missing(cx, value));
      for (std::size_t k = 0; k < values.size(); ++k) values[k] = cx.select(skipped, monoid.identity[k], values[k]);
      return values;
    });
    totals = totals ? monoid.combine(*totals, part) : part;
  }
  return totals.value_or(monoid.identity);
}

RValue lower_sum(Call& call) {
  Context& cx = call.cx;
  const Operands operands = operands_of(call);
  Value sum = nullptr;
  if (operands.storage == Mode::Double) {
    const Values total = summarise(cx, operands, exact_sum(cx), [&](Value x) { return as_total(cx, to_real(cx, x)); });
    sum = correct(cx, total[0], total[1]);
  } else {
    sum = summarise(cx, operands, cx.monoid(Op::Add, cx.real(0)), [&](Value x) { return Values{to_real(cx, x)}; })[0];
  }
  // A sum of integers becomes a double if it has to. One vector of logicals never does.
  const bool counts = operands.vectors.size() == 1 && operands.vectors[0].storage == Mode::Logical;
  Value too_large = counts ? cx.boolean(false) : cx.lt(cx.real(ir::kIntMax), cx.apply(Op::Abs, {sum}));
  if (operands.storage != Mode::Double && cx.speculate(cx.invert(too_large), "fits")) {
    return scalar(cx, Mode::Integer, to_integer(cx, sum));
  }
  Vector result = scalar(cx, Mode::Double, sum);
  result.mode = cx.select(too_large, result.mode, operands.mode);
  return result;
}

RValue lower_mean(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.numbers("x");
  const Operands operands{.vectors = {x}, .skip_missing = call.flag("na.rm", false)};
  const Values total = summarise(cx, operands, exact_sum(cx), [&](Value v) { return as_total(cx, to_real(cx, v)); });
  const auto counted = [&] {
    return summarise(cx, operands, cx.monoid(Op::Add, cx.integer(0)), [&](Value) { return Values{cx.integer(1)}; })[0];
  };
  Value n = to_real(cx, may_hold(operands.skip_missing) ? counted() : x.length);
  Value quotient = cx.div(total[0], n);
  Value remainder = cx.apply(Op::Fma, {cx.apply(Op::Neg, {quotient}), n, total[0]});
  return scalar(cx, Mode::Double, correct(cx, quotient, cx.div(cx.add(remainder, total[1]), n)));
}

RValue lower_prod(Call& call) {
  Context& cx = call.cx;
  return scalar(cx, Mode::Double, summarise(cx, operands_of(call), cx.monoid(Op::Mul, cx.real(1)), [&](Value x) {
                  return Values{to_real(cx, x)};
                })[0]);
}

Builtin extreme(const std::string& name, Op op) {
  return {
      name, Formals{"...", "na.rm"}, [=](Call& call) {
        // What the items were, with the greater overriding the lesser.
        enum Seen : std::int32_t { Nothing, Numbers, NotANumber, Missing };
        Context& cx = call.cx;
        const Operands operands = operands_of(call);
        const bool reals = operands.storage == Mode::Double;
        Value infinity = cx.real(op == Op::Min ? INFINITY : -INFINITY);
        Value identity = reals ? infinity : cx.integer(op == Op::Min ? ir::kIntMax : -ir::kIntMax);
        const ir::Monoid monoid{{identity, cx.integer(Nothing)}, [&](const Values& a, const Values& b) {
                                  return Values{cx.apply(op, {a[0], b[0]}), cx.max(a[1], b[1])};
                                }};
        const Values found = summarise(cx, operands, monoid, [&](Value x) {
          Value kind = cx.select(is_na(cx, x), cx.integer(Missing), cx.integer(NotANumber));
          return Values{widen(cx, x, operands.storage), cx.select(is_missing(cx, x), kind, cx.integer(Numbers))};
        });
        Value value = reals ? cx.select(cx.eq(found[1], NotANumber), cx.real(NAN), found[0]) : found[0];
        Vector result =
            scalar(cx, operands.storage, cx.select(cx.eq(found[1], Missing), na_of(cx, operands.storage), value));
        result.mode = operands.mode;

        Value empty = cx.eq(found[1], Nothing);
        if (!reals && cx.speculate(cx.invert(empty), "not empty")) return result;
        cx.warn_if(empty, "no non-missing arguments to " + name + "; returning " + (op == Op::Min ? "Inf" : "-Inf"));
        result = scalar(cx, Mode::Double, reals ? result.data : cx.select(empty, infinity, to_real(cx, result.data)));
        result.mode = cx.select(empty, result.mode, operands.mode);
        return result;
      }};
}

/// any() and all(): one `decisive` item settles the result, even beside an NA.
Builtin quantifier(const std::string& name, std::int32_t decisive) {
  return {name, Formals{"...", "na.rm"}, [=](Call& call) {
            enum Seen : std::int32_t { Neither, Missing, Decisive };
            Context& cx = call.cx;
            Value seen = summarise(cx, operands_of(call), cx.monoid(Op::Max, cx.integer(Neither)), [&](Value x) {
              return Values{
                  cx.select(is_missing(cx, x), cx.integer(Missing),
                            cx.select(cx.eq(to_logical(cx, x), decisive), cx.integer(Decisive), cx.integer(Neither)))};
            })[0];
            return scalar(cx, Mode::Logical,
                          cx.select(cx.eq(seen, Missing), na_of(cx, Mode::Logical),
                                    cx.select(cx.eq(seen, Decisive), cx.integer(decisive), cx.integer(1 - decisive))));
          }};
}

/// `step` gives the running result from an item as a double, in the body of an ordered loop.
Builtin cumulative(const std::string& name, bool keeps_integers, Value (*step)(Context&, Value, Value)) {
  return {name, Formals{"x"}, [=](Call& call) {
            Context& cx = call.cx;
            const Vector x = call.numbers("x");
            const bool may_be_integer = keeps_integers && x.storage != Mode::Null;
            const Mode storage = may_be_integer ? std::max(x.storage, Mode::Integer) : Mode::Double;
            Value mode = may_be_integer ? cx.max(x.mode, mode_value(cx, Mode::Integer)) : mode_value(cx, Mode::Double);
            Vector result = wrap(cx, storage, x.length, cx.generate(x.length, [&](Value i) {
              Value running = step(cx, to_real(cx, item(cx, x, i)), mode);
              return storage == Mode::Double ? running : to_integer(cx, running);
            }));
            result.mode = cx.select(is_null(cx, x), mode_value(cx, storage), mode);
            result.names = x.names;
            return result;
          }};
}

Value running_sum(Context& cx, Value x, Value mode) {
  const Values total = cx.scan(exact_sum(cx), as_total(cx, x));
  Value sum = correct(cx, total[0], total[1]);
  if (mode == mode_value(cx, Mode::Double)) return sum;
  Value checked =
      narrow_result(cx, sum, Mode::Double, mode, "integer overflow in 'cumsum'; use 'cumsum(as.numeric(.))'");
  Value overflows = cx.both(is_missing(cx, checked), cx.invert(is_missing(cx, sum)));
  return cx.select(cx.scan(cx.monoid(Op::Or, cx.boolean(false)), {overflows})[0], na_of(cx, Mode::Double), sum);
}

template <Op Extreme>
Value running_extreme(Context& cx, Value x, Value /*mode*/) {
  const ir::Monoid monoid{
      {cx.real(Extreme == Op::Min ? INFINITY : -INFINITY)}, [&](const Values& a, const Values& b) {
        Value missing = cx.either(is_missing(cx, a[0]), is_missing(cx, b[0]));
        return Values{cx.select(
            missing, cx.select(cx.either(is_na(cx, a[0]), is_na(cx, b[0])), na_of(cx, Mode::Double), cx.real(NAN)),
            cx.apply(Extreme, {a[0], b[0]}))};
      }};
  return cx.scan(monoid, {x})[0];
}

/// The one of the choices that `arg` is, or is short for.
RValue lower_choice(Call& call) {
  Context& cx = call.cx;
  const Vector given = call.vector("arg");
  if (given.storage != Mode::Character) cx.fail({{"'arg' must be NULL or a character vector"}, {}});
  Value id = call.single(given, "'arg' must be of length 1");
  std::vector<std::string> choices;
  for (const Actual& choice : call.dots()) choices.push_back(call.as_text(choice.value));
  const auto text = cx.text_of(id);
  Value chosen = na_of(cx, Mode::Character);
  std::string listed;
  for (const std::string& choice : choices) {
    listed += (listed.empty() ? "\"" : ", \"") + choice + '"';
    for (std::string start = choice; !start.empty(); start.pop_back()) {
      if (text && start != *text) continue;
      const auto sharing = std::ranges::count_if(choices, [&](auto& other) { return other.starts_with(start); });
      if (start == choice || sharing == 1) chosen = cx.select(cx.eq(id, cx.string(start)), cx.string(choice), chosen);
    }
  }
  if (chosen == na_of(cx, Mode::Character)) cx.fail({{"'arg' should be one of " + listed}, {}});
  cx.require(cx.invert(is_missing(cx, chosen)), "'arg' should be one of " + listed);
  return scalar(cx, Mode::Character, chosen);
}

}  // namespace

Builtins summary_builtins() {
  return {
      {"sum", Formals{"...", "na.rm"}, lower_sum},
      {"prod", Formals{"...", "na.rm"}, lower_prod},
      {".mean", Formals{"x", "na.rm"}, lower_mean},
      extreme("min", Op::Min),
      extreme("max", Op::Max),
      quantifier("any", 1),
      quantifier("all", 0),
      cumulative("cumsum", true, running_sum),
      cumulative("cumprod", false,
                 [](Context& cx, Value x, Value) { return cx.scan(cx.monoid(Op::Mul, cx.real(1)), {x})[0]; }),
      cumulative("cummin", true, running_extreme<Op::Min>),
      cumulative("cummax", true, running_extreme<Op::Max>),
      {".choice", Formals{"arg", "..."}, lower_choice},
  };
}

}  // namespace clstats::rlang
