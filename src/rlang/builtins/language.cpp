// Blocks, assignment, branches and loops.
#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/deferred_strings.hpp"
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
void assign_to(Call& call, const Expr& target, const RValue& value, bool outside,
               const std::shared_ptr<const Origin>& origin) {
  Interpreter& interpreter = call.interpreter;
  const auto owner = [&](const Expr& symbol) {
    return outside ? interpreter.find_outer_frame(symbol.name, call.frame) : call.frame;
  };
  if (target.kind == Expr::Kind::Symbol) return interpreter.assign(target.name, value, owner(target), origin);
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
  assign_to(call, whole, apply_to(target, "<-", fetch(whole), value), outside, origin);
}

RValue lower_assignment(Call& call) {
  HostEvaluation& host = call.interpreter.host_evaluation();
  const Expr* whole = call.cx.where.expr;
  const Expr* variable =
      whole != nullptr && is_assignment(*whole) && call.name != "<<-" ? assigned_variable(*whole) : nullptr;
  std::shared_ptr<const Origin> origin;
  if (variable != nullptr)
    origin = variable == &call.code(0) ? host.origin_of(call.code(1), call.frame)
                                       : host.origin_of(*whole, call.frame, variable->name);
  RValue value = evaluate(call, 1);
  assign_to(call, call.code(0), value, call.name == "<<-", origin);
  return value;
}

Value evaluate_condition(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.as_numbers(without_class(evaluate(call, 0)));
  cx.require(cx.le(x.length, cx.integer(1)), "the condition has length > 1");
  Value truth = call.single(x, "argument is of length zero");
  cx.require(cx.invert(is_missing(cx, truth)), x.storage == Mode::Logical ? "missing value where TRUE/FALSE needed"
                                                                          : "argument is not interpretable as logical");
  return cx.ne(truth, cx.zero(truth->type));
}

bool only_refuses(const Expr& code) {
  return code.is_call_to(".refuse") ||
         (code.is_call_to("{") && code.arguments.size() == 1 && only_refuses(*code.arguments[0].value));
}

/// A branch of the prelude's that only refuses is speculated against.
RValue lower_if(Call& call) {
  Context& cx = call.cx;
  Value condition = evaluate_condition(call);
  for (std::size_t k = 1; k < call.dots().size(); ++k) {
    if (only_refuses(call.code(k)) && cx.speculate(k == 1 ? cx.invert(condition) : condition, "is supported"))
      condition = cx.boolean(k != 1);
  }
  const auto otherwise = [&] {
    return call.dots().size() > 2 ? conclude(call, 2) : call.use == Use::Result ? null(call.cx) : RValue{};
  };
  return call.interpreter.branch(
      condition, [&] { return conclude(call, 1); }, otherwise, call.code(0).is_call_to(".usually"));
}

RValue lower_short_circuit(Call& call) {
  Context& cx = call.cx;
  const auto operand = [&](std::size_t k) {
    const std::string message =
        std::string("invalid '") + (k == 0 ? "x" : "y") + "' of length other than 1 in 'x " + call.name + " y'";
    return to_logical(cx, call.single(call.as_numbers(without_class(evaluate(call, k))), message));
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

RValue loop_over(Call& call, RValue sequence) {
  Context& cx = call.cx;
  Interpreter& interpreter = call.interpreter;
  const std::string& variable = call.code(0).name;

  if (representation_of(sequence) == "factor") sequence = interpreter.apply("as.character", {sequence}, call.frame);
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

RValue lower_for(Call& call) {
  return call.interpreter.split(evaluate(call, 1), [&](const RValue& sequence) {
    return loop_over(call, dereference(call.interpreter, without_class(sequence)));
  });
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

RValue lower_switch(Call& call) {
  Context& cx = call.cx;
  const Vector selector = call.as_vector(evaluate(call, 0));
  Value choice = call.single(selector, "EXPR must be a length 1 vector");
  const auto& arms = call.dots();
  const auto count = static_cast<std::int32_t>(arms.size());
  // Arm 0, which is the selector's place, stands for none.
  Value position = cx.integer(0);
  std::vector<std::int32_t> taken{0};
  if (selector.storage == Mode::Character) {
    const auto fallback =
        std::find_if(arms.begin() + 1, arms.end(), [](const Actual& arm) { return arm.name.empty(); });
    if (fallback != arms.end()) taken[0] = static_cast<std::int32_t>(fallback - arms.begin());
    for (std::int32_t k = count - 1, body = 0; k > 0; --k) {
      if (!arms[k].name.empty()) require_comparable(cx, choice, cx.string(arms[k].name));
      const bool falls_through = arms[k].is_empty() && k + 1 < count;
      body = falls_through ? body : k;
      if (!arms[k].name.empty() && (taken.size() == 1 || taken.back() != body)) taken.push_back(body);
      if (!arms[k].name.empty())
        position = cx.select(cx.eq(choice, cx.string(arms[k].name)),
                             cx.integer(static_cast<std::int32_t>(taken.size()) - 1), position);
    }
  } else {
    for (std::int32_t k = 1; k < count; ++k) taken.push_back(k);
    position = cx.select(cx.below(to_integer(cx, choice), cx.integer(count)), to_integer(cx, choice), position);
  }

  return call.interpreter.choose(position, taken.size(), [&](std::size_t k) {
    return taken[k] == 0 || arms[taken[k]].is_empty() ? null(cx) : conclude(call, taken[k]);
  });
}

RValue lower_return(Call& call) {
  if (call.dots().size() > 1) call.cx.fail({{"multi-argument returns are not permitted"}, {}});
  // Functions are searched for early returns by this name.
  if (call.cx.where.expr == nullptr || !is_return(*call.cx.where.expr))
    call.cx.refuse("return() must be called by its own name");
  return call.interpreter.leave_function(call.dots().empty() ? null(call.cx) : call.dots()[0].value, call.frame);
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
  constexpr std::size_t kMaxTried = 4;
  auto domain =
      x.is_scalar() ? cx.domain_of(x.data, x.storage).value_or(std::vector<ir::Literal>{}) : std::vector<ir::Literal>{};
  std::erase(domain, ir::Literal::of(ir::kIntMin));
  for (auto each = domain.rbegin(); each != domain.rend() && domain.size() <= kMaxTried; ++each) {
    if (cx.speculate(cx.eq(x.data, cx.constant(*each)), std::to_string(each->bits)))
      return scalar(cx, x.storage, cx.constant(*each));
  }
  cx.refuse((call.has("what") ? call.text("what") : "the form of these arguments") +
            " must be the same for every element");
}

RValue lower_likely(Call& call) {
  Value condition = call.flag("condition", false);
  return logical_scalar(call.cx, call.cx.speculate(condition, "likely") ? call.cx.boolean(true) : condition);
}

RValue lower_assumed(Call& call) {
  Context& cx = call.cx;
  Speculation speculation = cx.speculation("assumed");
  if (call.has("case"))
    std::get<2>(speculation) += std::to_string(cx.specialize(call.count("case", "invalid case")).value().bits);
  if (cx.holds(call.flag("everywhere", false))) std::get<1>(speculation) = nullptr;
  return logical_scalar(cx, cx.boolean(cx.speculate(call.flag("condition", false), speculation)));
}

}  // namespace

Builtins language_builtins() {
  return {
      {"{", kSpecialForm, lower_block},
      {"(", Formals{"x"}, [](Call& call) { return call.value("x"); }, kHolds},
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
      {"return", Formals{"..."}, lower_return, kHolds},
      {"return_nocpy", Formals{"..."}, lower_return},

      // TRUE if the condition may be taken for granted, and otherwise the condition itself.
      {".likely", Formals{"condition"}, lower_likely},
      // The same, but otherwise FALSE, so that only one branch is compiled. With `everywhere`, a failure counts for all
      // of the user's calls, which saves a build for each. A `case` number tells apart those of one expression.
      {".assumed", Formals{"condition", "everywhere", "case"}, lower_assumed},
      // As the condition of an `if`, it tells the cost model which branch counts.
      {".usually", Formals{"condition"}, [](Call& call) { return call.value("condition"); }},
      // The condition as a constant if the call's arguments settle it, and otherwise as it is.
      {".settled", Formals{"condition"},
       [](Call& call) {
         Value condition = call.flag("condition", false);
         const auto known = call.cx.specialize(condition);
         return logical_scalar(call.cx, known ? call.cx.constant(*known) : condition);
       }},
      // Whether they settle it, and it holds.
      {".certain", Formals{"condition"},
       [](Call& call) {
         return logical_scalar(call.cx, call.cx.boolean(call.cx.holds(call.flag("condition", false))));
       }},
      {".is_known", Formals{"x"},
       [](Call& call) {
         const auto* x = std::get_if<Vector>(&call.value("x"));
         return logical_scalar(call.cx, call.cx.boolean(x != nullptr && call.cx.specialize_items(*x).has_value()));
       }},
      // The value as a constant, to which the code is specialised.
      {".known", Formals{"x", "what"}, lower_known},
      // A value whose checks cannot fail in R, so that it costs nothing unless it is used.
      {".optional", kSpecialForm,
       [](Call& call) {
         return call.cx.is_differentiating ? evaluate(call, 0)
                                           : call.interpreter.optional_scope([&] { return evaluate(call, 0); });
       }},
      // For an alternative that the prelude has ruled out in a way that the compiler cannot follow.
      {".unreachable", Formals{},
       [](Call& call) -> RValue {
         call.cx.limit(call.cx.boolean(false),
                       "internal error in clstats: a value is not of the kind that it had before");
         throw Diverged{};
       }},
      // Whether a more general form may be tried. If that is refused, lowering starts over, and this is FALSE.
      {".may_generalize", Formals{},
       [](Call& call) {
         call.interpreter.effort().has_generalized = true;
         return logical_scalar(call.cx, call.cx.boolean(!call.interpreter.effort().is_conservative));
       }},
      {".refuse", Formals{"reason"}, [](Call& call) -> RValue { call.cx.refuse(call.text("reason")); }},
  };
}

}  // namespace clstats::rlang
