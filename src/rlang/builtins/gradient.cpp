// What the functions made by cl_gradient() do. The derivatives themselves are in ir/gradient.
#include <algorithm>
#include <cmath>

#include "passes/autodiff/derivatives.hpp"
#include "passes/autodiff/gradient.hpp"
#include "passes/products.hpp"
#include "rlang/builtins.hpp"
#include "rlang/join.hpp"
#include "rlang/scoped.hpp"

namespace clstats::rlang {
namespace {

const char* const kOnEquality =
    "the function found a value that depends on its first argument exactly equal to another. The gradient follows the "
    "path taken, and is wrong if that is a special case, as in `if (lambda == 0)`";

/// The arguments that the function running in the caller's frame was given, evaluated.
std::vector<Actual> given_arguments(Call& call) {
  static const Expr kDots{.kind = Expr::Kind::Symbol, .name = "..."};
  Interpreter& interpreter = call.interpreter;
  std::vector<Actual> actuals;
  for (const Argument& formal : interpreter.frame_of(call.frame).closure.function->arguments) {
    if (formal.name == "...") {
      for (const Actual& actual : interpreter.expand(std::array{Argument{"", &kDots}}, call.frame)) {
        actuals.push_back({.name = actual.name, .value = interpreter.force(actual)});
      }
    } else if (!interpreter.is_missing_argument(formal.name, call.frame)) {
      actuals.push_back({.name = formal.name, .value = interpreter.find_variable(formal.name, call.frame)});
    }
  }
  return actuals;
}

/// Which of the actuals is the function's first argument.
std::size_t position_of_first(Context& cx, const RValue& function, std::vector<Actual> actuals) {
  Formals formals;
  if (const auto* closure = std::get_if<Closure>(&function)) {
    for (const Argument& formal : closure->function->arguments) formals.push_back(formal.name);
  }
  if (actuals.empty()) cx.refuse("a gradient needs the function's first argument, which is missing");
  if (formals.empty() || formals[0] == "...") {
    const auto unnamed = std::ranges::find(actuals, "", &Actual::name);
    const bool takes_dots_first = !formals.empty() || actuals[0].name.empty();
    return takes_dots_first && unnamed != actuals.end() ? unnamed - actuals.begin() : 0;
  }
  for (std::size_t k = 0; k < actuals.size(); ++k) actuals[k].frame = static_cast<int>(k);
  const Matched matched = match_arguments(cx, formals, actuals);
  if (!matched.named.contains(formals[0]))
    cx.refuse("a gradient needs the argument `" + formals[0] + "`, which is missing");
  return matched.named.at(formals[0]).frame;
}

/// A few parameters are worth compiling in: their adjoints are then scalars, which one loop can sum together.
Vector as_parameters(Context& cx, Vector x) {
  x = widen(cx, x, Mode::Double);
  x.mode = mode_value(cx, Mode::Double);
  if (cx.holds(cx.le(x.length, cx.integer(ir::kSmallInnerDimension)))) {
    x.length = cx.speculate_equal(x.length, cx.constant(cx.specialize(x.length).value()), "few parameters");
    x.data = wrap(cx, Mode::Double, x.length, x.data).data;
  }
  return x;
}

/// Where the value is not finite there is no derivative, though NaN may have come by a path that the gradient does not
/// take.
Value meaningful(Context& cx, Value derivative, Value value) {
  Value is_spurious = cx.both(cx.apply(Op::IsFinite, {derivative}), cx.invert(cx.apply(Op::IsFinite, {value})));
  return cx.select(is_spurious, cx.select(is_missing(cx, value), value, cx.real(NAN)), derivative);
}

/// Gives the function's value and its gradient. Whatever else the call changes leaves the region as further results.
std::pair<Value, Value> differentiate(Call& call, const Vector& x, const std::function<RValue(Vector)>& function) {
  Context& cx = call.cx;
  State& state = call.interpreter.state();
  ir::Block& outside = cx.block();
  Join join(cx, state);
  bool always_fails = false;
  const auto region = [&](Value array) {
    try {
      Vector argument = x;
      argument.data = wrap(cx, Mode::Double, x.length, array).data;
      const Vector y = call.as_numbers(function(argument));
      Values results{to_real(cx, call.single(y, "a function must return one number to have a gradient"))};
      {
        const ir::Builder::Inside meeting(cx, outside);
        join.add(state);
      }
      std::ranges::copy(join.operands(state), std::back_inserter(results));
      return results;
    } catch (const Diverged& diverged) {
      if (diverged.jumped) cx.refuse("a function cannot be left by an outer `return`, `break` or `next` in a gradient");
      always_fails = true;
      return Values{cx.real(0)};
    }
  };
  const ir::Alarms alarms{cx.add_warning(kOnEquality),
                          cx.add_site({"a loop has more than 2^31 - 1 values to save for the gradient"})};
  const Values results = call.interpreter.conditions().contain(
      [&] { return ir::with_gradient(cx, as_array(cx, x), x.length, alarms, region); });
  if (always_fails) throw Diverged{};
  state = join.fill(std::span(results).subspan(1));
  return {results.front(), results.back()};
}

RValue lower_gradient(Call& call) {
  Context& cx = call.cx;
  // Outside the prelude this call is the body that cl_gradient() wrote, which would mean nothing in a message.
  Context::Place place = cx.where;
  if (place.user_call == place.expr) place.user_call = place.quoted = nullptr;
  const Scoped unquoted(cx.where, place);
  if (cx.is_differentiating) cx.refuse("a function that takes a gradient has no gradient of its own");
  const RValue& function = call.value("f");
  const auto gives_value = cx.specialize(call.flag("value", false));
  if (!gives_value) cx.refuse("`value` must be the same for every element");
  std::vector<Actual> actuals = given_arguments(call);
  RValue& first = actuals[position_of_first(cx, function, actuals)].value;
  Vector x = as_parameters(cx, call.as_numbers(first));

  std::pair<Value, Value> found;
  try {
    const Scoped differentiating(cx.is_differentiating, true);
    found = differentiate(call, x, [&](const Vector& argument) {
      first = argument;
      return call.interpreter.call(function, actuals, call.frame);
    });
  } catch (const ir::NoDerivative& missing) {
    cx.refuse(missing.what());
  }
  x.data = make_vector(cx, Mode::Double, x.length, [&](Value i) {
             return meaningful(cx, cx.read(found.second, i), found.first);
           }).data;
  if (gives_value->bits == 0) return x;
  return List{{"value", "gradient"}, {scalar(cx, Mode::Double, found.first), x}};
}

}  // namespace

Builtins gradient_builtins() {
  return {
      // The gradient of `f` at the arguments of the function that calls this.
      {".gradient", Formals{"f", "value"}, lower_gradient},
      // For code that takes a short cut, or a path, that derivatives cannot follow.
      {".differentiating", Formals{},
       [](Call& call) { return logical_scalar(call.cx, call.cx.boolean(call.cx.is_differentiating)); }},
  };
}

}  // namespace clstats::rlang
