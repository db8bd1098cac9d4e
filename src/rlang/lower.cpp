#include "rlang/lower.hpp"

#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/deferred_strings.hpp"
#include "rlang/import.hpp"
#include "rlang/stack.hpp"

namespace clstats::rlang {
namespace {

/// Sorts the facts about an element's result into those that the host can know and those that the device must send.
class Results {
 public:
  explicit Results(Interpreter& interpreter) : interpreter_(interpreter), cx_(interpreter.context()) {}

  Layout lay_out(const RValue& result, bool keep_dimensions) {
    if (is_function(result) || std::holds_alternative<Unusable>(result) ||
        std::holds_alternative<std::monostate>(result))
      cx_.refuse("the function must return data, but it returns " + describe(result));
    const auto* x = std::get_if<Vector>(&result);
    if (defers_strings(cx_) || (x == nullptr && !std::holds_alternative<List>(result))) {
      Layout layout =
          lay_out(std::get<Vector>(interpreter_.apply(".serialize_result", {result}, Interpreter::kTopFrame)), false);
      layout.is_serialized = true;
      return layout;
    }
    if (x != nullptr) return lay_out(*x, keep_dimensions);
    const List list = with_fields(cx_, std::get<List>(result));
    Layout layout;
    layout.field_names = list.names;
    for (const RValue& each : list.fields) layout.fields.push_back(lay_out(each, true));
    return layout;
  }

  /// Lays out what `element` gives, and after that the error which it ends in, if any.
  Layout catch_errors(const std::function<Layout()>& element) {
    Layout layout;
    const Values tried = cx_.try_region(false, [&] {
      layout = element();
      return sent_;
    });
    const ir::Caught caught(tried);
    Value failed = cx_.ne(caught.site, ir::Caught::kNoError);
    for (std::size_t k = 0; k < sent_.size(); ++k) sent_[k] = unless(failed, tried[k]);
    error_sites = sent_.size();
    send(caught.site);
    send(unless(cx_.invert(failed), cx_.pack(ir::Scalar::Double, caught.details), false));
    return layout;
  }

  const Values& sent() const { return sent_; }

  std::optional<std::size_t> error_sites;

 private:
  Layout lay_out(const Vector& x, bool keep_dimensions) {
    Layout layout;
    const bool is_exact = x.is_scalar() || x.data->length == x.length;
    layout.values = send(is_exact ? x.data : cx_.generate(x.length, [&](Value i) { return item(cx_, x, i); }));
    layout.length = add(x.length);
    layout.mode = add(x.mode);
    layout.names = add({x.length, x.names});
    if (layout.names && !cx_.holds(cx_.ne(x.length, 0)))
      layout.has_empty_names = add(from_condition(cx_, cx_.both(x.names.present, cx_.eq(x.length, 0))));
    Value is_array = has_dimensions(cx_, x);
    const bool may_stay_a_list = keep_dimensions || !cx_.holds(cx_.ne(x.length, 0));
    if (!may_stay_a_list || !may_hold(is_array)) return layout;
    interpreter_.apply(".check_titles", {x}, Interpreter::kTopFrame);
    layout.dim = add(cx_.pack(ir::Scalar::Int, {cx_.select(is_array, x.nrow, cx_.integer(-1)), x.ncol, x.layers}));
    std::ranges::transform(axes_of(x, kMaxDimensions), layout.dimnames.begin(), [&](Axis axis) {
      axis.extent = cx_.max(axis.extent, cx_.integer(0));
      return add(axis);
    });
    return layout;
  }

  /// The value, or where it is not set, zeros. Results of one length for all elements are the cheapest to bring home.
  Value unless(Value is_unset, Value value, bool keeps_length = true) {
    if (!value->type.array) return value;
    const auto otherwise = [&](Value blank, const std::function<Value()>& set) {
      return cx_.branch(
          is_unset, [&] { return Values{blank}; }, [&] { return Values{set()}; })[0];
    };
    if (!keeps_length || value->length == nullptr || !ir::is_uniform(value->length))
      return otherwise(cx_.zero(value->type), [&] { return value; });
    return cx_.generate(value->length, [&](Value i) {
      return otherwise(cx_.zero({value->type.scalar}), [&] { return cx_.read(value, i); });
    });
  }

  Part send(Value value) {
    sent_.push_back(value);
    return sent_.size() - 1;
  }

  Part add(Value value) {
    const ir::Node* pack = ir::defined_by(value, ir::Kind::Pack);
    Integers known;
    for (Value part : pack != nullptr ? pack->operands : Values{value}) {
      const auto literal = cx_.specialize(part);
      if (!literal) return send(value);
      known.push_back(static_cast<std::int32_t>(literal->bits));
    }
    return known;
  }

  std::optional<Part> add(const Axis& axis) {
    const Labels& labels = axis.labels;
    if (!may_hold(labels.present)) return std::nullopt;
    if (labels.present == cx_.boolean(true) && labels.ids->length == axis.extent) return add(labels.ids);
    return add(cx_.generate(
        axis.extent, [&](Value i) { return cx_.select(labels.present, label_at(cx_, labels, i), cx_.integer(-1)); }));
  }

  Interpreter& interpreter_;
  Context& cx_;
  Values sent_;
};

/// Elements are read by their index in the job, so the length plays no part.
Vector own_item(Context& cx, Handle handle, Mode mode) {
  Value items = cx.add_input(WholeVector{handle, mode == Mode::Integer}, mode, cx.integer(ir::kIntMax));
  const auto read = [&] { return Values{cx.read(items, cx.element())}; };

  const auto count = [&] {
    return Values{cx.add(cx.element(), cx.add_parameter({handle, ParameterSource::Aspect::RunStart}))};
  };
  Value value =
      cx.branch(mode == Mode::Integer ? cx.add_parameter({handle, ParameterSource::Aspect::IsRun}) : cx.boolean(false),
                count, read)[0];
  cx.note_domain(value, handle);
  return scalar(cx, mode, value);
}

RValue own_part(Interpreter& interpreter, Handle handle) {
  Context& cx = interpreter.context();
  const Object& object = cx.host().inspect(handle);
  const bool has_own_methods =
      !object.classes.empty() && (object.kind == Object::Kind::Vector || object.kind == Object::Kind::List);
  if (object.length <= ir::kIntMax && !has_own_methods) {
    switch (object.kind) {
      case Object::Kind::Vector: return own_item(cx, handle, object.mode);
      case Object::Kind::Factor:
        return make_factor(own_item(cx, handle, object.mode), import_object(cx, object.levels), object.classes);
      case Object::Kind::List:
      case Object::Kind::DataFrame: return import_element(interpreter, handle, cx.element());
      default: break;
    }
  }
  cx.refuse("X must be a vector, a factor, a list or a data frame, but it is " + describe(import_object(cx, handle)));
}

Layout lay_out_element(Interpreter& interpreter, const Request& request, Results& results) {
  Context& cx = interpreter.context();
  if (defers_strings(cx)) deferred_pool(interpreter);
  try {
    std::vector<Actual> actuals;
    for (const auto& [name, object] : request.mapped)
      actuals.push_back({.name = name, .value = own_part(interpreter, object)});
    for (const auto& [name, object] : request.arguments)
      actuals.push_back({.name = name, .value = import_object(cx, object)});
    const RValue result = interpreter.call(import_object(cx, request.function), actuals, Interpreter::kTopFrame);
    return results.lay_out(result, request.keep_dimensions);
  } catch (const Diverged&) {
    return results.lay_out(RValue(scalar(cx, Mode::Logical, cx.integer(0))), false);
  }
}

/// Makes attempts until one has no new demand. With a `recovery`, it gives nothing.
std::optional<Program> lower_until_satisfied(Host& host, Request& request, Effort& effort, Recovery* recovery) {
  for (;;) {
    const std::int64_t steps_before = effort.steps;
    Context cx(host, request);
    Interpreter interpreter(cx, request.caller, effort);
    if (recovery != nullptr) interpreter.begin(*recovery = {});
    Results results(interpreter);
    try {
      const auto element = [&] { return lay_out_element(interpreter, request, results); };
      Layout layout = request.goal == Goal::ResultsOrErrors ? results.catch_errors(element) : element();
      if (recovery != nullptr) return std::nullopt;
      if (effort.demands.empty()) {
        Program program = cx.finish(results.sent(), std::move(layout));
        program.error_sites = results.error_sites;
        program.failed_speculations = request.failed_speculations;
        return program;
      }
    } catch (Demanded& demanded) {
      effort.demands.merge(demanded.speculations);
    }
    // Labels are demanded a level at a time, so an attempt that is made again counts for a quarter.
    effort.steps = steps_before + (effort.steps - steps_before) / 4;
    const std::size_t before = request.failed_speculations.size();
    request.failed_speculations.merge(effort.demands);
    effort.demands.clear();
    if (request.failed_speculations.size() == before) throw InternalError("a demand was made again");
  }
}

/// Goes through the function again without stopping at a refusal, and gives all that it meets.
std::vector<Refusal> find_all_refusals(Host& host, Request request, Effort& effort) {
  Recovery found;
  try {
    lower_until_satisfied(host, request, effort, &found);
  } catch (const Unsupported& unsupported) {
    found.add(unsupported);
  }
  return found.refusals;
}

}  // namespace

Program lower(Host& host, Request request) {
  const Request original = request;
  Effort effort;
  try {
    return lower_until_satisfied(host, request, effort, nullptr).value();
  } catch (const Unsupported& unsupported) {
    if (unsupported.is_final) throw;
    effort.demands.clear();
    try {
      Request again = original;
      Effort conservative{.steps = effort.steps, .is_conservative = true};
      if (effort.has_generalized) return lower_until_satisfied(host, again, conservative, nullptr).value();
    } catch (const Unsupported&) {  // NOLINT(bugprone-empty-catch): the first refusal is the one to report
    }
    const std::vector<Refusal> refusals = find_all_refusals(host, request, effort);
    if (refusals.empty()) throw;
    throw Unsupported(refusals);
  }
}

void fetch_inputs(Host& host, const std::vector<InputSource>& sources, Program& program) {
  StringTable strings(program.strings);
  program.inputs = fetch(host, sources, strings);
  program.strings = strings.texts();
}

}  // namespace clstats::rlang
