// Blocks, assignment, branches and loops.
#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/import.hpp"

namespace clstats::rlang {
namespace {

/// Evaluates argument `k` for the value of the whole call.
RValue conclude(Call& call, std::size_t k) {
  RValue value = call.interpreter.evaluate(call.code(k), call.dots()[k].frame, call.use);
  return call.use == Use::Result ? value : RValue{};
}

RValue evaluate(Call& call, std::size_t k) { return call.interpreter.evaluate(call.code(k), call.dots()[k].frame); }

RValue lower_block(Call& call) {
  if (call.dots().empty()) return null(call.cx);
  for (std::size_t k = 0; k + 1 < call.dots().size(); ++k)
    call.interpreter.evaluate(call.code(k), call.frame, Use::Effect);
  return conclude(call, call.dots().size() - 1);
}

/// `f(x, ...) <- value` is `x <- "f<-"(x, ..., value = value)`, where x may itself be such a call.
void store(Call& call, const Expr& target, const RValue& value, bool outside) {
  Interpreter& interpreter = call.interpreter;
  const auto owner = [&](const Expr& symbol) {
    return outside ? interpreter.find_outer_frame(symbol.name, call.frame) : call.frame;
  };
  if (target.kind == Expr::Kind::Symbol) return interpreter.assign(target.name, value, owner(target));
  if (target.kind != Expr::Kind::Call || target.head->kind != Expr::Kind::Symbol || target.arguments.empty() ||
      target.arguments[0].value == nullptr) {
    call.cx.refuse("only a variable, or a part of one, can be assigned to");
  }
  const auto apply_to = [&](const Expr& part, const std::string& suffix, const RValue& object,
                            const RValue& replacement) {
    std::vector<Actual> actuals = interpreter.expand(part.arguments, call.frame);
    actuals[0].value = object;
    if (!suffix.empty()) actuals.push_back({.name = "value", .value = replacement});
    return interpreter.call(interpreter.find_function(part.head->name + suffix, call.frame), actuals, call.frame);
  };
  const std::function<RValue(const Expr&)> fetch = [&](const Expr& part) {
    if (part.kind == Expr::Kind::Symbol) return interpreter.find_variable(part.name, owner(part));
    if (part.kind != Expr::Kind::Call || part.arguments.empty() || part.arguments[0].value == nullptr) {
      call.cx.refuse("only a variable, or a part of one, can be assigned to");
    }
    return apply_to(part, "", fetch(*part.arguments[0].value), {});
  };
  const Expr& whole = *target.arguments[0].value;
  store(call, whole, apply_to(target, "<-", fetch(whole), value), outside);
}

RValue lower_assignment(Call& call) {
  RValue value = evaluate(call, 1);
  store(call, call.code(0), value, call.name == "<<-");
  return value;
}

Value evaluate_condition(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.as_numbers(evaluate(call, 0));
  cx.require(cx.le(x.length, cx.integer(1)), "the condition has length > 1");
  Value truth = call.single(x, "argument is of length zero");
  cx.require(cx.invert(is_missing(cx, truth)), x.storage == Mode::Logical ? "missing value where TRUE/FALSE needed"
                                                                          : "argument is not interpretable as logical");
  return cx.ne(truth, cx.zero(truth->type));
}

RValue lower_if(Call& call) {
  return call.interpreter.branch(
      evaluate_condition(call), [&] { return conclude(call, 1); },
      [&] { return call.dots().size() > 2    ? conclude(call, 2)
                   : call.use == Use::Result ? null(call.cx)
                                             : RValue{}; });
}

RValue lower_short_circuit(Call& call) {
  Context& cx = call.cx;
  const auto operand = [&](std::size_t k) {
    const std::string message =
        std::string("invalid '") + (k == 0 ? "x" : "y") + "' of length other than 1 in 'x " + call.name + " y'";
    return to_logical(cx, call.single(call.as_numbers(evaluate(call, k)), message));
  };
  Value decisive = cx.integer(call.name == "||" ? 1 : 0);
  Value left = operand(0);
  return call.interpreter.branch(
      cx.eq(left, decisive), [&] { return scalar(cx, Mode::Logical, decisive); },
      [&] {
        Value right = operand(1);
        return scalar(cx, Mode::Logical, cx.select(cx.both(is_missing(cx, left), cx.ne(right, decisive)), left, right));
      });
}

RValue lower_for(Call& call) {
  Context& cx = call.cx;
  Interpreter& interpreter = call.interpreter;
  const std::string& variable = call.code(0).name;
  RValue sequence = dereference(interpreter, evaluate(call, 1));
  if (class_of(sequence) == "factor") sequence = interpreter.apply("as.character", {sequence}, call.frame);
  const auto* items = std::get_if<Vector>(&sequence);
  Value count = call.as_vector(interpreter.apply("length", {sequence}, call.frame)).data;
  // After no iterations at all the variable is NULL. Saying so only when it can happen keeps it a scalar otherwise.
  items == nullptr || cx.holds(cx.lt(cx.integer(0), count)) ? interpreter.unset(variable, call.frame)
                                                            : interpreter.assign(variable, null(cx), call.frame);
  interpreter.loop(count, call.frame, [&](Value i) {
    const Vector position = scalar(cx, Mode::Integer, cx.add(i, 1));
    interpreter.assign(
        variable, items != nullptr ? element(cx, *items, i) : interpreter.apply("[[", {sequence, position}, call.frame),
        call.frame);
    interpreter.evaluate(call.code(2), call.frame, Use::Effect);
  });
  return null(cx);
}

RValue lower_while(Call& call) {
  Interpreter& interpreter = call.interpreter;
  interpreter.loop(nullptr, call.frame, [&](Value) {
    if (call.name == "while") {
      interpreter.branch(
          evaluate_condition(call), [] { return RValue{}; },
          [&]() -> RValue { interpreter.leave_loop(ir::Kind::Exit, call.frame); });
    }
    interpreter.evaluate(call.code(call.dots().size() - 1), call.frame, Use::Effect);
  });
  return null(call.cx);
}

/// The alternatives of switch() from `k` on.
RValue choose_alternative(Call& call, const Vector& selector, Value choice, std::size_t k) {
  Context& cx = call.cx;
  const auto& alternatives = call.dots();
  const bool by_name = selector.storage == Mode::Character;
  if (k == alternatives.size()) {
    const auto fallback =
        std::find_if(alternatives.begin() + 1, alternatives.end(), [](const Actual& x) { return x.name.empty(); });
    return by_name && fallback != alternatives.end() ? conclude(call, fallback - alternatives.begin()) : null(cx);
  }
  Value matches = !by_name                       ? cx.eq(to_integer(cx, choice), static_cast<std::int32_t>(k))
                  : alternatives[k].name.empty() ? cx.boolean(false)
                                                 : cx.eq(choice, cx.string(alternatives[k].name));
  std::size_t body = k;
  while (by_name && body + 1 < alternatives.size() && alternatives[body].is_empty()) ++body;
  return call.interpreter.branch(
      matches, [&] { return conclude(call, body); }, [&] { return choose_alternative(call, selector, choice, k + 1); });
}

RValue lower_switch(Call& call) {
  const Vector selector = call.as_vector(evaluate(call, 0));
  return choose_alternative(call, selector, call.single(selector, "EXPR must be a length 1 vector"), 1);
}

RValue lower_return(Call& call) {
  if (call.dots().size() > 1) call.cx.fail({{"multi-argument returns are not permitted"}, {}});
  // Functions are searched for early returns by this name.
  if (call.cx.where.expr == nullptr || !is_return(*call.cx.where.expr))
    call.cx.refuse("return() must be called by its own name");
  return call.interpreter.leave_function(call.dots().empty() ? null(call.cx) : call.dots()[0].value, call.frame);
}

RValue lower_exported(Call& call) {
  Handle object = call.cx.host().find_exported(call.code(0).name, call.code(1).name);
  if (object == nullptr) call.cx.refuse("there is no such exported object");
  return import_object(call.cx, object);
}

RValue lower_dots_length(Call& call) {
  const Expr dots{.kind = Expr::Kind::Symbol, .name = "..."};
  const auto count = call.interpreter.expand(std::array{Argument{"", &dots}}, call.frame).size();
  return scalar(call.cx, Mode::Integer, call.cx.integer(static_cast<std::int32_t>(count)));
}

RValue lower_known(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.vector("x");
  if (const auto items = cx.specialize_items(x)) {
    Values constants;
    for (const ir::Literal& each : *items) constants.push_back(cx.constant(each));
    return wrap(cx, x.storage, cx.integer(static_cast<std::int32_t>(constants.size())),
                cx.pack(scalar_of(x.storage), constants));
  }
  for (const std::int32_t truth : {1, 0}) {
    if (x.storage == Mode::Logical && x.is_scalar() && cx.speculate(cx.eq(x.data, truth), std::to_string(truth)))
      return logical_scalar(cx, cx.boolean(truth != 0));
  }
  cx.refuse((call.has("what") ? call.text("what") : "the form of these arguments") +
            " must be the same for every element");
}

RValue lower_likely(Call& call) {
  Value condition = call.flag("condition", false);
  return logical_scalar(call.cx, call.cx.speculate(condition, "likely") ? call.cx.boolean(true) : condition);
}

RValue lower_assumed(Call& call) {
  return logical_scalar(call.cx, call.cx.boolean(call.cx.speculate(call.flag("condition", false), "assumed")));
}

}  // namespace

Builtins language_builtins() {
  return {
      {"{", kSpecialForm, lower_block},
      {"(", Formals{"x"}, [](Call& call) { return call.value("x"); }},
      {"<-", kSpecialForm, lower_assignment},
      {"=", kSpecialForm, lower_assignment},
      {"<<-", kSpecialForm, lower_assignment},
      {"if", kSpecialForm, lower_if},
      {"&&", kSpecialForm, lower_short_circuit},
      {"||", kSpecialForm, lower_short_circuit},
      {"switch", kSpecialForm, lower_switch},
      {"for", kSpecialForm, lower_for},
      {"while", kSpecialForm, lower_while},
      {"repeat", kSpecialForm, lower_while},
      {"break", Formals{}, [](Call& call) -> RValue { call.interpreter.leave_loop(ir::Kind::Exit, call.frame); }},
      {"next", Formals{}, [](Call& call) -> RValue { call.interpreter.leave_loop(ir::Kind::Continue, call.frame); }},
      {"return", Formals{"..."}, lower_return},
      {"return_nocpy", Formals{"..."}, lower_return},
      {"...length", Formals{}, lower_dots_length},
      {"missing", kSpecialForm,
       [](Call& call) {
         return logical_scalar(call.cx,
                               call.cx.boolean(call.interpreter.is_missing_argument(call.code(0).name, call.frame)));
       }},
      {"::", kSpecialForm, lower_exported},
      // TRUE if the condition may be taken for granted, and otherwise the condition itself.
      {".likely", Formals{"condition"}, lower_likely},
      // The same, but otherwise FALSE, so that only one branch is compiled.
      {".assumed", Formals{"condition"}, lower_assumed},
      // The value as a constant, to which the code is specialised.
      {".known", Formals{"x", "what"}, lower_known},
      {".refuse", Formals{"reason"}, [](Call& call) -> RValue { call.cx.refuse(call.text("reason")); }},
  };
}

}  // namespace clstats::rlang
