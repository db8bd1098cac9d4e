// Random draws. Each call takes the next number of its element's stream, and each value its position in the result.
#include "rlang/builtins.hpp"

namespace clstats::rlang {
namespace {

Values at_position(Values stream, Value position) {
  stream.push_back(position);
  return stream;
}

/// `n` draws from a library generator, with recycled parameters.
RValue lower_draw(Call& call, ir::CallStyle style) {
  Context& cx = call.cx;
  const Vector n = call.numbers(".n");
  cx.require(cx.invert(is_null(cx, n)), "invalid arguments");
  if (!cx.speculate(cx.eq(n.length, 1), "one count") && may_hold(cx.eq(n.length, 1)) && !ir::is_uniform(n.length)) {
    cx.refuse("the number of draws is sometimes a count and sometimes a vector; use length()");
  }
  Value count = cx.holds(cx.ne(n.length, 1)) ? n.length : call.count(".n", "invalid arguments");

  std::vector<Vector> parameters;
  for (const Actual& actual : call.dots()) {
    const Vector& x = parameters.emplace_back(call.as_numbers(actual.value));
    if (!cx.speculate(cx.either(cx.ne(x.length, 0), cx.eq(count, 0)), "has parameters"))
      cx.refuse("a parameter of the distribution is empty");
  }
  const Recycled operands(cx, parameters, count);
  const Values stream = call.interpreter.next_draw(call.text(".name"));
  return make_vector(cx, Mode::Double, count, [&](Value i) {
    Values arguments = at_position(stream, i);
    for (Value x : operands.items(i)) arguments.push_back(to_real(cx, x));
    Value draw = cx.call(call.text(".name"), ir::Scalar::Double, arguments, style);
    cx.warn_if(is_missing(cx, draw), "NAs produced");
    return draw;
  });
}

RValue lower_sample(Call& call) {
  Context& cx = call.cx;
  Value population = call.count("n", "invalid first argument");
  Value size = call.count("size", "invalid 'size' argument");
  cx.require(cx.either(cx.ne(population, 0), cx.eq(size, 0)), "invalid first argument");
  const Values stream = call.interpreter.next_draw("sample");
  if (call.name == ".sample_with_replacement" || size == cx.integer(1)) {
    return make_vector(cx, Mode::Integer, size, [&](Value i) {
      Value bits = cx.call("draw_bits", ir::Scalar::Long, at_position(stream, i), ir::CallStyle::PairedGenerator);
      return cx.add(cx.apply(Op::ScaleBits, {bits, population}), 1);
    });
  }
  cx.require(cx.le(size, population), "cannot take a sample larger than the population when 'replace = FALSE'");
  // Comparing a few draws with each other is cheaper than laying out a large population.
  Value is_sparse =
      cx.both(cx.lt(cx.mul(to_real(cx, size), to_real(cx, size)), cx.mul(cx.real(4), to_real(cx, population))),
              cx.lt(size, cx.apply(Op::Quotient, {population, cx.integer(2)})));
  Values operands{cx.select(is_sparse, size, population), population, size};
  operands.insert(operands.end(), stream.begin(), stream.end());
  Value indices = cx.run(ir::Routine::Shuffle, operands)[0];
  return make_vector(cx, Mode::Integer, size, [&](Value i) { return cx.add(cx.read(indices, i), 1); });
}

/// The draws that follow depend on the seed alone, as in R.
RValue lower_set_seed(Call& call) {
  Context& cx = call.cx;
  const std::string invalid = "supplied seed is not a valid integer";
  if (call.vector("seed").storage == Mode::Null) cx.refuse("set.seed(NULL) takes a seed from the clock; leave it out");
  const Vector given = call.numbers("seed");
  cx.require(cx.ne(given.length, 0), invalid);
  Value seed = to_integer(cx, item(cx, given, cx.integer(0)));
  cx.require(cx.invert(is_missing(cx, seed)), invalid);
  State& state = call.interpreter.state();
  state.element = cx.integer(0);
  state.draws = cx.zero({ir::Scalar::Long});
  state.stream =
      cx.call("draw_fork", ir::Scalar::Long, {cx.apply(Op::ToLong, {seed}), state.element, state.draws, state.element});
  return null(cx);
}

}  // namespace

Builtins random_builtins() {
  return {
      {".draw", Formals{".name", ".n", "..."}, [](Call& call) { return lower_draw(call, ir::CallStyle::Generator); }},
      {".draw_paired", Formals{".name", ".n", "..."},
       [](Call& call) { return lower_draw(call, ir::CallStyle::PairedGenerator); }},
      {"set.seed", Formals{"seed", "kind", "normal.kind", "sample.kind"}, lower_set_seed},
      {".sample_with_replacement", Formals{"n", "size"}, lower_sample},
      {".sample_without_replacement", Formals{"n", "size"}, lower_sample},
  };
}

}  // namespace clstats::rlang
