// sapply() and its kin inside the function. Iterations that are independent become a parallel loop; those that change
// outside variables, or give more than one value, run in order.
#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/import.hpp"
#include "rlang/leaves.hpp"

namespace clstats::rlang {
namespace {

const char* const kOwnNames = "a name from each iteration";
const char* const kOneLength = "results of one length";

class Iterations {
 public:
  Iterations(Call& call, Value count, std::function<RValue(Value)> body)
      : call_(call), cx_(call.cx), interpreter_(call.interpreter), count_(count), body_(std::move(body)) {}

  /// The iterations' results end to end: a vector if each is one value, and otherwise the columns of a matrix, or
  /// with `keeps_axes` the layers of an array. Nothing, if their lengths are not known beforehand.
  std::optional<Vector> run(bool keeps_axes) {
    const State before = interpreter_.state();
    const Conditions& conditions = interpreter_.conditions();
    const std::size_t signals = conditions.signal_count();
    const auto after = interpreter_.evaluate_on_trial(count_, body_);
    if (!after) {
      interpreter_.loop(count_, -1, [&](Value i) { body_(i); });
      return wrap(cx_, Mode::Logical, cx_.integer(0), cx_.pack(ir::Scalar::Int, {}));
    }
    if (std::holds_alternative<Union>(after->value) || representation_of(after->value) == "object") return std::nullopt;
    demand_strings(cx_, after->value);
    if (representation_of(after->value) == "text") return std::nullopt;
    if (list_in(without_class(after->value)) != nullptr)
      cx_.refuse("inside the function, an apply's results must be vectors, but they are each " +
                 describe(after->value));
    const Vector first = call_.as_vector(after->value);
    const bool independent = std::ranges::all_of(
        before.frames, [&](const auto& frame) { return after->frames.at(frame.first) == frame.second; });
    const bool signals_in_order = conditions.signal_count() > signals && conditions.needs_direct_signals();
    const bool is_parallel = independent && after->stream == before.stream && !signals_in_order && first.is_scalar() &&
                             cx_.sees(first.mode) && !cx_.is_demanded(kOwnNames);
    if (is_parallel) return in_parallel(first, after->draws != before.draws);
    Value width = cx_.sees(first.length) ? first.length : cx_.integer(1);
    if (cx_.is_demanded(kOneLength) || !cx_.speculate(cx_.ne(width, 0), "results not empty")) return std::nullopt;
    const Vector results = in_order(first, width);
    if (keeps_axes && representation_of(after->value) == "table") note_titles(cx_, results);
    if (!keeps_axes || !may_hold(has_dimensions(cx_, first))) return results;
    Axes axes = axes_of(first, 2);
    const auto is_fixed = [&](const Axis& axis) {
      return cx_.sees(axis.extent) && cx_.sees(axis.labels.present) && cx_.sees(axis.labels.ids);
    };
    if (first.is_matrix != cx_.boolean(true) || !std::ranges::all_of(axes, is_fixed) ||
        !cx_.speculate(results.is_matrix, "layers"))
      cx_.refuse("these results cannot be made the layers of an array; use `simplify = TRUE`");
    axes.push_back({count_, cx_.no_labels()});
    return with_axes(cx_, results, axes);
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
      // An unrolled iteration knows its index, and may come out narrower than the trial evaluation, or certain to fail.
      Value value = cx_.zero({scalar_of(first.storage)});
      try {
        value = widen(cx_, item(cx_, call_.as_vector(body_(i)), cx_.integer(0)), first.storage);
      } catch (const Diverged& diverged) {
        if (diverged.jumped) throw;
        value = cx_.zero(value->type);
      }
      interpreter_.state() = outer;
      return value;
    });
    result.mode = first.mode;
    result.names = repeated_name(first.names);
    return result;
  }

  /// A parallel loop makes one array, so the name of an iteration's value must be known outside it.
  Labels repeated_name(const Labels& name) {
    if (cx_.sees(name.present) && cx_.sees(name.ids)) {
      return make_labels(cx_, name.present, count_, [&](Value) { return label_at(cx_, name, cx_.integer(0)); });
    }
    return {cx_.placeholder(kOwnNames, {ir::Scalar::Bool}), cx_.placeholder(kOwnNames, {ir::Scalar::Int, true})};
  }

  /// The results so far are a hidden variable, so that the loop carries them like any other.
  Vector in_order(const Vector& first, Value width) {
    const std::string variable = "<results " + std::to_string(interpreter_.nesting()) + ">";
    Value zero = cx_.zero({scalar_of(first.storage)});
    Value length = multiply_lengths(cx_, width, count_);
    Vector results = first.storage == Mode::Double && !cx_.is_differentiating
                         ? wrap(cx_, Mode::Double, length, cx_.run(ir::Routine::Blank, {length})[0])
                         : make_vector(cx_, first.storage, length, [&](Value) { return zero; });
    results.mode = cx_.sees(first.mode) ? first.mode : mode_value(cx_, Mode::Logical);
    results.names.ids = cx_.generate(results.length, [&](Value) { return cx_.string(""); });
    interpreter_.assign(variable, results, call_.frame);
    const auto so_far = [&] { return std::get<Vector>(interpreter_.find_variable(variable, call_.frame)); };

    interpreter_.loop(count_, -1, [&](Value i) {
      const Vector value = call_.as_vector(body_(i));
      // If they plainly differ, lowering starts over as after a failed speculation.
      if (!cx_.speculate(cx_.eq(value.length, width), kOneLength))
        cx_.require(cx_.placeholder(kOneLength, {ir::Scalar::Bool}), kOneLength);
      interpreter_.assign(variable, with_column(so_far(), i, width, value), call_.frame);
    });
    results = so_far();
    interpreter_.unset(variable, call_.frame);

    Value is_matrix = cx_.speculate(cx_.ne(width, 1), "several values") ? cx_.boolean(true) : cx_.ne(width, 1);
    const Labels names = results.names;
    results.names = only_if(cx_, cx_.invert(is_matrix), names);
    if (!may_hold(is_matrix)) return results;
    results.is_matrix = is_matrix;
    results.nrow = width;
    results.ncol = count_;
    results.rownames =
        make_labels(cx_, cx_.both(is_matrix, names.present), width, [&](Value k) { return label_at(cx_, names, k); });
    // Names that all iterations share stay known.
    if (cx_.sees(first.names.present) && cx_.sees(first.names.ids) && first.length == width &&
        cx_.holds(cx_.lt(cx_.integer(0), count_)))
      results.rownames = only_if(cx_, is_matrix, first.names);
    return results;
  }

  Vector with_column(Vector all, Value column, Value width, const Vector& value) {
    all = widen(cx_, all, common_storage(cx_, all.storage, value.storage));
    all.mode = cx_.max(all.mode, value.mode);
    const auto store = [&](Value array, const ItemAt& item_at) {
      const auto step = [&](Value k, const Values& arrays) {
        return Values{cx_.update(arrays[0], cx_.add(k, cx_.mul(column, width)), item_at(k))};
      };
      return (width == cx_.integer(1) ? step(cx_.integer(0), {array}) : cx_.loop(width, {array}, step))[0];
    };
    Value values = store(as_array(cx_, all), [&](Value k) { return widen(cx_, item(cx_, value, k), all.storage); });
    all.data = wrap(cx_, all.storage, all.length, values).data;
    if (!may_hold(value.names.present)) return all;
    // A matrix takes its row names from the first column alone.
    Value counts = cx_.either(cx_.eq(column, 0), cx_.eq(width, 1));
    all.names = {cx_.either(all.names.present, cx_.both(counts, value.names.present)),
                 store(all.names.ids, [&](Value k) { return label_at(cx_, value.names, k); })};
    return all;
  }

  Call& call_;
  Context& cx_;
  Interpreter& interpreter_;
  Value count_;
  std::function<RValue(Value)> body_;
};

/// Arguments in `...` are evaluated once, before the first iteration.
RValue lower_sapply(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.vector("X");
  const RValue function = call.interpreter.apply("match.fun", {call.value("FUN")}, call.frame);
  const bool keeps_axes = call.has("simplify") && call.vector("simplify").storage == Mode::Character;
  if (keeps_axes && call.text("simplify") != "array") cx.refuse("`simplify` must be TRUE, FALSE or \"array\"");
  const auto as_list = [&] {
    std::vector<Actual> actuals{{.value = x}, {.value = function}};
    if (call.has("USE.NAMES")) actuals.push_back({.name = "USE.NAMES", .value = call.value("USE.NAMES")});
    actuals.insert(actuals.end(), call.dots().begin(), call.dots().end());
    return call.interpreter.call(BuiltinFunction{".sapply_to_list"}, actuals, call.frame);
  };
  if (!keeps_axes && !cx.holds(call.flag("simplify", true))) {
    if (!cx.holds(cx.invert(call.flag("simplify", true)))) cx.refuse("`simplify` must be the same for every element");
    return as_list();
  }

  const auto iteration = [&](Value i) {
    std::vector<Actual> actuals = call.dots();
    actuals.insert(actuals.begin(), {.value = element(cx, x, i)});
    return call.interpreter.call(function, actuals, call.frame);
  };
  const std::optional<Vector> regular = Iterations(call, x.length, iteration).run(keeps_axes);
  if (!regular) return call.interpreter.apply(".simplify_varying", {as_list()}, call.frame);

  Vector results = *regular;
  Value is_plain = cx.invert(has_dimensions(cx, results));
  Labels labels = x.names;
  if (x.storage == Mode::Character)
    labels = choose(cx, labels.present, labels, {call.flag("USE.NAMES", true), as_array(cx, x)});
  if (may_hold(labels.present) && may_hold(results.names.present)) {
    const auto strings = [&](const Labels& each) {
      return make_vector(cx, Mode::Character, x.length, [&](Value i) { return label_at(cx, each, i); });
    };
    const RValue joined =
        call.interpreter.apply(".joined_names", {strings(labels), strings(results.names)}, call.frame);
    results.names =
        only_if(cx, is_plain, {cx.either(labels.present, results.names.present), as_array(cx, call.as_vector(joined))});
  } else if (may_hold(labels.present)) {
    results.names = only_if(cx, is_plain, labels);
  }
  results.colnames = choose(cx, results.is_matrix, labels, results.colnames);
  results.layernames = only_if(cx, has_rank(cx, results, 3), labels);
  return results;
}

RValue lower_replicate(Call& call) {
  Context& cx = call.cx;
  const Matched matched = match_arguments(cx, {"n", "expr", "simplify"}, call.dots());
  if (!matched.named.contains("n") || !matched.named.contains("expr") || matched.named.at("expr").expr == nullptr)
    cx.refuse("replicate() needs `n` and `expr`");
  const Actual& expr = matched.named.at("expr");
  const Closure body{cx.keep({.kind = Expr::Kind::Function, .head = expr.expr}), expr.frame};
  const auto simplify = matched.named.find("simplify");
  return call.interpreter.apply(".replicate",
                                {call.interpreter.force(matched.named.at("n")), body,
                                 simplify != matched.named.end() ? call.interpreter.force(simplify->second)
                                                                 : scalar(cx, Mode::Character, cx.string("array"))},
                                call.frame);
}

/// The value with no items or rows, and with no type but logical; or nothing, if more than that is unknown here.
std::optional<RValue> emptied(Context& cx, RValue value) {
  if (const auto* x = std::get_if<Vector>(&value)) {
    if (x->storage == Mode::Null || may_hold(cx.either(has_dimensions(cx, *x), x->names.present))) return std::nullopt;
    Vector empty = wrap(cx, x->storage, cx.integer(0), cx.pack(scalar_of(x->storage), {}));
    empty.mode = cx.sees(x->mode) ? x->mode : mode_value(cx, Mode::Logical);
    return empty;
  }
  const std::string kind = representation_of(value);
  if (kind != "factor" && kind != "object" && kind != "data.frame") return std::nullopt;
  std::vector<RValue>& parts = list_in(value)->fields;
  std::span<RValue> contents(parts.data(), 1);
  if (kind == "data.frame") {
    auto* columns = std::get_if<List>(parts.data());
    if (columns == nullptr || columns->source != nullptr) return std::nullopt;
    contents = columns->fields;
    parts[1] = scalar(cx, Mode::Integer, cx.integer(0));
    parts[2] = parts[3] = null(cx);
  }
  for (RValue& each : contents) {
    auto empty = emptied(cx, each);
    if (!empty) return std::nullopt;
    each = std::move(*empty);
  }
  bool is_known = true;
  for_each_leaf(value, [&](Leaf leaf) { is_known &= cx.sees(leaf.value); });
  return is_known ? std::optional(value) : std::nullopt;
}

/// What can be told beforehand of the value that `f` gives for a position.
RValue lower_form_of_result(Call& call) {
  Context& cx = call.cx;
  constexpr std::size_t kLargeBody = 2000;
  bool is_large = false;
  const auto after = call.interpreter.evaluate_on_trial(cx.integer(ir::kIntMax), [&](Value i) {
    const std::size_t before = cx.function().value_count();
    RValue value =
        call.interpreter.call(call.value("f"), {{.value = scalar(cx, Mode::Integer, cx.add(i, 1))}}, call.frame);
    is_large = cx.function().value_count() > before + kLargeBody;
    return value;
  });
  const Vector certain_failure = logical_scalar(cx, cx.boolean(false));
  if (after) demand_strings(cx, after->value);
  const auto* x = after ? std::get_if<Vector>(&after->value) : &certain_failure;
  const bool is_null = x != nullptr && x->storage == Mode::Null;
  const bool is_plain = x != nullptr && !is_null && !may_hold(has_dimensions(cx, *x));
  List form{{"is_null", "is_plain", "is_single", "is_frame", "is_large", "model"}, {}};
  for (const bool fact : {is_null, is_plain, is_plain && x->is_scalar(),
                          after && representation_of(after->value) == "data.frame", is_large})
    form.fields.emplace_back(logical_scalar(cx, cx.boolean(fact)));
  form.fields.push_back(emptied(cx, after ? after->value : certain_failure).value_or(null(cx)));
  return form;
}

}  // namespace

Builtins apply_builtins() {
  return {{"sapply", Formals{"X", "FUN", "...", "simplify", "USE.NAMES"}, lower_sapply},
          {"replicate", kSpecialForm, lower_replicate},
          {".form_of_result", Formals{"f"}, lower_form_of_result}};
}

}  // namespace clstats::rlang
