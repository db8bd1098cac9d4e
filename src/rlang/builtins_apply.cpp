// sapply() and its kin inside the function. Turns that are independent become a parallel loop; those that change
// outside variables, or give more than one value, run in order.
#include <algorithm>

#include "rlang/builtins.hpp"

namespace clstats::rlang {
namespace {

class Turns {
 public:
  Turns(Call& call, Value count, std::function<RValue(Value)> body)
      : call_(call), cx_(call.cx), interpreter_(call.interpreter), count_(count), body_(std::move(body)) {}

  /// The turns' results end to end: a vector if each is one value, and otherwise the columns of a matrix.
  Vector run() {
    const State before = interpreter_.state();
    const auto after = interpreter_.rehearse(count_, body_);
    if (!after) {
      interpreter_.loop(count_, -1, [&](Value i) { body_(i); });
      return wrap(cx_, Mode::Logical, cx_.integer(0), cx_.pack(ir::Scalar::Int, {}));
    }
    const Vector first = call_.as_vector(after->value);
    const bool independent = std::ranges::all_of(
        before.frames, [&](const auto& frame) { return after->frames.at(frame.first) == frame.second; });
    if (independent && first.is_scalar() && cx_.sees(first.mode))
      return named(in_parallel(first, after->draws != before.draws), first);
    return named(in_order(first), first);
  }

 private:
  Vector in_parallel(const Vector& first, bool draws) {
    const Values stream = draws ? interpreter_.next_draw() : Values{};
    const State outer = interpreter_.state();
    Vector result = make_vector(cx_, first.storage, count_, [&](Value i) {
      if (draws) {
        interpreter_.state().stream = cx_.call("draw_fork", ir::Scalar::Long, {stream[0], stream[1], stream[2], i});
        interpreter_.state().draws = cx_.zero({ir::Scalar::Long});
      }
      // An unrolled turn knows its index, and may come out narrower than the rehearsal, or certain to fail.
      Value value = cx_.zero({scalar_of(first.storage)});
      try {
        value = widen(cx_, item(cx_, call_.as_vector(body_(i)), cx_.integer(0)), first.storage);
      } catch (const Diverged&) {
        value = cx_.zero(value->type);
      }
      interpreter_.state() = outer;
      return value;
    });
    result.mode = first.mode;
    return result;
  }

  Vector in_order(const Vector& first) {
    const std::string kResults = "<results>";
    Value width = cx_.sees(first.length) ? first.length : cx_.integer(1);
    Value zero = cx_.zero({scalar_of(first.storage)});
    Vector results = make_vector(cx_, first.storage, multiply_lengths(cx_, width, count_), [&](Value) { return zero; });
    results.mode = cx_.sees(first.mode) ? first.mode : mode_value(cx_, Mode::Logical);
    interpreter_.assign(kResults, results, call_.frame);
    const auto so_far = [&] { return std::get<Vector>(interpreter_.find_variable(kResults, call_.frame)); };

    bool ragged = false;
    interpreter_.loop(count_, -1, [&](Value i) {
      const Vector value = call_.as_vector(body_(i));
      ragged = !cx_.expect(cx_.eq(value.length, width), "results of one length");
      Vector all = widen(cx_, so_far(), common_storage(cx_, so_far().storage, value.storage));
      all.mode = cx_.max(all.mode, value.mode);
      const auto store = [&](Value k, const Values& array) {
        return Values{
            cx_.update(array[0], cx_.add(k, cx_.mul(i, width)), widen(cx_, item(cx_, value, k), all.storage))};
      };
      const Values array{as_array(cx_, all)};
      all.data = wrap(cx_, all.storage, all.length,
                      (value.is_scalar() ? store(cx_.integer(0), array) : cx_.loop(width, array, store))[0])
                     .data;
      interpreter_.assign(kResults, all, call_.frame);
      has_names_ |= may_hold(value.names.present);
    });
    if (ragged || !cx_.expect(cx_.ne(width, 0), "results not empty")) {
      cx_.refuse(
          "inside the function, the results of an apply must be single values, or all have a length known beforehand");
    }
    results = so_far();
    interpreter_.unset(kResults, call_.frame);
    if (width == cx_.integer(1)) return results;
    results = with_dimensions(cx_, results, width, count_);
    if (!cx_.expect(cx_.ne(width, 1), "several values")) results.is_matrix = cx_.ne(width, 1);
    return results;
  }

  /// The results' own names are kept where they are the same in every turn.
  Vector named(Vector results, const Vector& first) {
    if (!has_names_ && !may_hold(first.names.present)) return results;
    Labels labels = first.names;
    if (!cx_.sees(labels.present) || !cx_.sees(labels.ids) || !may_hold(labels.present)) {
      const std::string reason = "the names of an inner apply's results differ from turn to turn; use unname()";
      labels = {cx_.refuse_if_used(reason, {ir::Scalar::Bool}), cx_.refuse_if_used(reason, {ir::Scalar::Int, true})};
    }
    results.rownames = only_if(cx_, results.is_matrix, labels);
    results.names = make_labels(cx_, cx_.both(cx_.invert(results.is_matrix), labels.present), results.length,
                                [&](Value) { return label_at(cx_, labels, cx_.integer(0)); });
    return results;
  }

  Call& call_;
  Context& cx_;
  Interpreter& interpreter_;
  Value count_;
  std::function<RValue(Value)> body_;
  bool has_names_ = false;
};

/// A function's name is looked up where the user wrote the call, even if the prelude has passed it on.
RValue match_function(Call& call) {
  if (!std::holds_alternative<Vector>(call.value("FUN"))) return call.value("FUN");
  return call.interpreter.find_function(call.text("FUN"), call.cx.where.user_frame);
}

/// Arguments in `...` are evaluated once, before the first turn.
RValue lower_sapply(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.vector("X");
  const RValue function = match_function(call);
  if (!cx.holds(call.flag("simplify", true))) cx.refuse("inside the function, sapply() must simplify its results");

  Vector results = Turns(call, x.length, [&](Value i) {
                     Vector current = scalar(cx, x.storage, item(cx, x, i));
                     current.mode = x.mode;
                     std::vector<Actual> actuals = call.dots();
                     actuals.insert(actuals.begin(), {.value = current});
                     return call.interpreter.call(function, actuals, call.frame);
                   }).run();

  Labels labels = x.names;
  if (x.storage == Mode::Character)
    labels = choose(cx, labels.present, labels, {call.flag("USE.NAMES", true), as_array(cx, x)});
  if (may_hold(labels.present) && may_hold(results.names.present)) {
    results.names.ids = cx.refuse_if_used("names made from both X's and the results' are not supported; use unname()",
                                          {ir::Scalar::Int, true});
    results.names.present = cx.either(results.names.present, cx.both(labels.present, cx.invert(results.is_matrix)));
  } else if (may_hold(labels.present)) {
    results.names = only_if(cx, cx.invert(results.is_matrix), labels);
  }
  results.colnames = only_if(cx, results.is_matrix, labels);
  return results;
}

RValue lower_replicate(Call& call) {
  const Matched matched = match_arguments(call.cx, {"n", "expr"}, call.dots());
  if (matched.named.size() != 2 || matched.named.at("expr").expr == nullptr)
    call.cx.refuse("replicate() needs `n` and `expr`");
  const Actual& expr = matched.named.at("expr");
  const Vector turns = call.as_numbers(call.interpreter.call(
      BuiltinFunction{"seq_len"}, {{.value = call.interpreter.force(matched.named.at("n"))}}, call.frame));
  const Expr function{.kind = Expr::Kind::Function, .head = expr.expr};
  return Turns(call, turns.length,
               [&](Value) {
                 return call.interpreter.call(Closure{&function, expr.frame}, {}, call.frame);
               })
      .run();
}

}  // namespace

Builtins apply_builtins() {
  return {{"sapply", Formals{"X", "FUN", "...", "simplify", "USE.NAMES"}, lower_sapply},
          {"replicate", kSpecialForm, lower_replicate},
          {"match.fun", Formals{"FUN"}, match_function}};
}

}  // namespace clstats::rlang
