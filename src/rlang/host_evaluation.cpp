#include "rlang/host_evaluation.hpp"

#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/import.hpp"
#include "rlang/purity.hpp"

namespace clstats::rlang {
namespace {

/// The most combinations of values that a call is evaluated for: into a table, and into branches.
constexpr std::size_t kMaxTabulated = 1000;
constexpr std::size_t kMaxBranches = 64;

Handle part_of(Host& host, Handle outcome, Outcome part) { return host.field(outcome, static_cast<std::size_t>(part)); }

std::vector<std::string> texts_in(Host& host, Handle outcome, Outcome part) {
  Handle strings = part_of(host, outcome, part);
  std::vector<std::string> texts;
  if (host.inspect(strings).length == 0) return texts;
  for (const auto& text : host.strings(strings)) texts.push_back(text.value_or("NA"));
  return texts;
}

/// The outcome's value, if it is a single one with no attributes and no conditions.
std::optional<Vector> lone_item(Context& cx, Handle outcome) {
  Host& host = cx.host();
  if (!texts_in(host, outcome, Outcome::Error).empty() || !texts_in(host, outcome, Outcome::Warnings).empty())
    return std::nullopt;
  const RValue value = import_object(cx, part_of(host, outcome, Outcome::Value));
  const auto* x = std::get_if<Vector>(&value);
  if (x == nullptr || !x->is_scalar() || *x != without_attributes(cx, *x)) return std::nullopt;
  return scalar(cx, x->storage, cx.constant(cx.specialize(x->data).value()));
}

}  // namespace

Evaluation HostEvaluation::evaluation_in(const Origin& origin) {
  std::set<std::string> locals;
  for (const Expr* scope : origin.scopes) {
    for (const Argument& formal : scope->arguments) locals.insert(formal.name);
    std::ranges::copy(interpreter_.assigned_names(*scope, false), std::inserter(locals, locals.end()));
  }
  locals.erase("...");
  // A name that the code mentions, and that was no variable then, is the host's.
  std::erase_if(locals,
                [&](const std::string& name) { return origin.code != nullptr && mentions(*origin.code, name); });
  Evaluation evaluation{.environment = origin.environment, .frame = origin.frame, .result = origin.result};
  for (const auto& [name, variable] : origin.variables) {
    const auto handle = handle_of(variable);
    handle ? void(evaluation.variables.emplace_back(name, *handle)) : void(locals.insert(name));
  }
  evaluation.unknown.assign(locals.begin(), locals.end());
  return evaluation;
}

Handle HostEvaluation::run(const Origin& origin) {
  if (!is_pure_code(*origin.code, origin, {}, false)) return nullptr;
  Evaluation evaluation = evaluation_in(origin);
  evaluation.code = origin.code->source;
  return interpreter_.context().host().evaluate(evaluation);
}

std::optional<Handle> HostEvaluation::handle_of(const Origin::Variable& variable) {
  Host& host = interpreter_.context().host();
  if (const auto source = source_of(variable.value)) return source;
  if (variable.origin == nullptr || representation_of(variable.value) == "formula") return to_host(variable.value);
  if (!evaluated_.contains(variable.origin)) {
    Handle outcome = run(*variable.origin);
    const bool is_known = outcome != nullptr && texts_in(host, outcome, Outcome::Error).empty();
    evaluated_[variable.origin] = is_known ? std::optional(part_of(host, outcome, Outcome::Value)) : std::nullopt;
  }
  return evaluated_.at(variable.origin) ? evaluated_.at(variable.origin) : to_host(variable.value);
}

bool HostEvaluation::is_steady(Handle object) {
  Host& host = interpreter_.context().host();
  const Object::Kind kind = host.inspect(object).kind;
  if (kind != Object::Kind::List && kind != Object::Kind::Unsupported) return true;
  Handle outcome =
      host.evaluate({.code = host.make({.function = "reaches_active_binding"}), .variables = {{"", object}}});
  return outcome != nullptr && host.inspect(part_of(host, outcome, Outcome::Value)).number.bits == 0;
}

std::optional<Handle> HostEvaluation::source_of(const RValue& value) {
  if (const auto* x = std::get_if<Vector>(&value)) {
    for (auto [entry, end] = interpreter_.context().imported_vectors.equal_range(x->data); entry != end; ++entry) {
      if (entry->second.first == *x) return entry->second.second;
    }
  }
  Handle source = nullptr;
  // The fields of an object with a class are read through its own handle.
  const auto* list = std::get_if<List>(&value);
  if (list != nullptr && list->source != nullptr && interpreter_.context().host().inspect(list->source).classes.empty())
    source = list->source;
  if (const auto* instance = std::get_if<Instance>(&value)) source = instance->source;
  if (const auto* unusable = std::get_if<Unusable>(&value)) source = unusable->source;
  if (const auto* closure = std::get_if<Closure>(&value); closure != nullptr && is_pure_function(value))
    source = closure->source;
  return source != nullptr && is_steady(source) ? std::optional(source) : std::nullopt;
}

Datum HostEvaluation::datum_of(Mode mode, const std::vector<ir::Literal>& items) {
  Context& cx = interpreter_.context();
  Datum datum{mode};
  for (const ir::Literal& each : items) {
    if (mode == Mode::Character) {
      datum.strings.push_back(cx.text_of(cx.constant(each)));
    } else {
      datum.bits.push_back(
          each.type == scalar_of(mode) ? each.bits : cx.specialize(to_integer(cx, cx.constant(each))).value().bits);
    }
  }
  return datum;
}

std::optional<Handle> HostEvaluation::to_host(const Vector& x) {
  Context& cx = interpreter_.context();
  const auto mode = cx.specialize(x.mode);
  const auto is_array = cx.specialize(has_dimensions(cx, x));
  const auto items = mode && is_array ? cx.specialize_items(x) : std::nullopt;
  if (!items) return std::nullopt;
  Datum datum = datum_of(static_cast<Mode>(mode->bits), *items);
  const auto labels_of = [&](const Axis& axis) -> std::optional<Handle> {
    const auto present = cx.specialize(axis.labels.present);
    if (!present) return std::nullopt;
    return to_host(present->bits != 0 ? wrap(cx, Mode::Character, axis.extent, axis.labels.ids) : null(cx));
  };
  std::vector<ir::Literal> extents;
  std::vector<Handle> labels;
  for (const Axis& axis : axes_of(x, is_array->bits == 0 ? 1 : cx.holds(x.is_matrix) ? 2 : 3)) {
    const auto extent = cx.specialize(axis.extent);
    if (!extent) return std::nullopt;
    if (!may_hold(axis.labels.present) && is_array->bits == 0) return cx.host().make(datum);
    const auto own = labels_of(axis);
    if (!own) return std::nullopt;
    extents.push_back(*extent);
    labels.push_back(*own);
  }
  if (is_array->bits == 0) {
    datum.attributes = {{"names", labels[0]}};
  } else {
    datum.attributes = {{"dim", cx.host().make(datum_of(Mode::Integer, extents))}};
    if (std::ranges::any_of(labels, [&](Handle each) { return cx.host().inspect(each).length > 0; }))
      datum.attributes.emplace_back("dimnames", cx.host().make({.items = labels}));
  }
  return cx.host().make(datum);
}

std::optional<Handle> HostEvaluation::to_host(const RValue& value) {
  Host& host = interpreter_.context().host();
  if (const auto source = source_of(value)) return source;
  if (const auto* x = std::get_if<Vector>(&value)) return to_host(*x);
  if (const auto* builtin = std::get_if<BuiltinFunction>(&value))
    return is_pure_function(value) ? std::optional(host.make({.function = builtin->name})) : std::nullopt;
  if (representation_of(value) == "formula") {
    const auto& code = std::get<Closure>(list_in(value)->fields[0]);
    if (!interpreter_.state().frames.contains(code.frame)) return code.function->source;
    Evaluation evaluation = evaluation_in(scope_of(code.frame));
    evaluation.code = code.function->source;
    return part_of(host, host.evaluate(evaluation), Outcome::Value);
  }
  const auto* list = std::get_if<List>(&value);
  if (list == nullptr) return std::nullopt;
  Datum datum{.items = std::vector<Handle>{}};
  const List fetched = with_fields(interpreter_.context(), *list);
  list = &fetched;
  for (const RValue& field : list->fields) {
    const auto handle = to_host(field);
    if (!handle) return std::nullopt;
    datum.items->push_back(*handle);
  }
  if (std::ranges::count(list->names, "") < std::ssize(list->names))
    datum.attributes = {
        {"names", host.make({.mode = Mode::Character, .strings = {list->names.begin(), list->names.end()}})}};
  return host.make(datum);
}

RValue HostEvaluation::import_outcome(Handle outcome) {
  Context& cx = interpreter_.context();
  Conditions& conditions = interpreter_.conditions();
  for (const std::string& text : texts_in(cx.host(), outcome, Outcome::Warnings))
    conditions.signal(conditions.make(Condition::Severity::Warning, {{text}, {}}));
  for (const std::string& text : texts_in(cx.host(), outcome, Outcome::Error))
    conditions.signal(
        conditions.make(Condition::Severity::Error, {{text}, {}}, texts_in(cx.host(), outcome, Outcome::ErrorClasses)));
  return import_object(cx, part_of(cx.host(), outcome, Outcome::Value));
}

void HostEvaluation::require_reached() {
  Context& cx = interpreter_.context();
  const Speculation is_skipped = cx.speculation("is never reached");
  const auto reached = cx.is_reached();
  if (reached == true || (!reached && cx.is_demanded(is_skipped))) return;
  cx.guard_speculation(cx.boolean(false), is_skipped);
  throw Diverged{};
}

RValue HostEvaluation::evaluate_or(const Expr& call, int frame, const RValue& function,
                                   const std::function<RValue()>& lower) {
  Context& cx = interpreter_.context();
  const auto* builtin = std::get_if<BuiltinFunction>(&function);
  const auto* closure = std::get_if<Closure>(&function);
  const std::string name = builtin != nullptr                                 ? builtin->name
                           : closure != nullptr && closure->source != nullptr ? cx.host().inspect(closure->source).name
                                                                              : "";
  const Speculation compiles = cx.speculation("compiles");
  const bool is_first =
      prefers_host(name) || (is_pure(name) && !interpreter_.is_defined(name)) || cx.is_demanded(compiles);
  if (const auto origin = is_first ? origin_of(call, frame) : nullptr) {
    if (loads_package(name)) require_reached();
    if (Handle outcome = run(*origin)) {
      cx.note_host_evaluation(name.empty() ? call.head->name : name);
      return import_outcome(outcome);
    }
  }
  try {
    return lower();
  } catch (const Unsupported& unsupported) {
    // In a lone expression everything is known, and the caller asked for the device.
    const bool is_syntax = builtin != nullptr && is_control_flow(name);
    const auto origin =
        is_first || is_syntax || unsupported.is_final || cx.is_expression() ? nullptr : origin_of(call, frame);
    if (origin != nullptr && run(*origin) != nullptr) throw Demanded{{compiles}};
    throw;
  }
}

std::optional<RValue> HostEvaluation::call(const std::string& function, const std::vector<Actual>& actuals) {
  Context& cx = interpreter_.context();
  Evaluation evaluation = evaluation_in(scope_of(cx.where.user_frame));
  evaluation.code = cx.host().make({.function = function});
  std::vector<Varying> varying;
  for (const Actual& actual : actuals) {
    demand_strings(cx, actual.value);
    const auto* x = std::get_if<Vector>(&actual.value);
    const auto handle = to_host(actual.value);
    evaluation.variables.emplace_back(actual.name, handle.value_or(nullptr));
    if (handle) continue;
    const bool drops_names = function.starts_with("paste") || function == "grepl" || function == "as.character";
    const bool is_bare = x != nullptr && x->is_scalar() &&
                         (drops_names || !may_hold(cx.either(x->names.present, has_dimensions(cx, *x))));
    const auto domain = is_bare && cx.speculate(cx.eq(x->mode, mode_value(cx, x->storage)), "has one type")
                            ? cx.domain_of(x->data, x->storage)
                            : std::nullopt;
    if (!domain) return std::nullopt;
    varying.push_back({evaluation.variables.size() - 1, *x, *domain});
  }
  if (varying.empty()) {
    Handle outcome = cx.host().evaluate(evaluation);
    return outcome != nullptr ? std::optional(import_outcome(outcome)) : std::nullopt;
  }
  return call_for_each(evaluation, varying);
}

std::optional<RValue> HostEvaluation::call_for_each(Evaluation evaluation, const std::vector<Varying>& varying) {
  Context& cx = interpreter_.context();
  std::size_t count = 1;
  for (const Varying& each : varying) count = std::min(count * each.domain.size(), kMaxTabulated + 1);
  const Speculation is_in_domain = cx.speculation("takes a few values");
  if (count > kMaxTabulated || cx.is_demanded(is_in_domain)) return std::nullopt;

  std::vector<Handle> outcomes;
  std::optional<Mode> mode;
  Values table;
  for (std::size_t k = 0; k < count; ++k) {
    for (std::size_t rest = k; const Varying& each : varying) {
      evaluation.variables[each.position].second =
          cx.host().make(datum_of(each.x.storage, {each.domain[rest % each.domain.size()]}));
      rest /= each.domain.size();
    }
    if (outcomes.emplace_back(cx.host().evaluate(evaluation)) == nullptr) return std::nullopt;
    const auto single = table.size() == k ? lone_item(cx, outcomes.back()) : std::nullopt;
    if (single && single->storage == mode.emplace(mode.value_or(single->storage))) table.push_back(single->data);
  }
  if (table.size() < count && count > kMaxBranches) return std::nullopt;

  Value position = cx.integer(0);
  for (std::size_t k = varying.size(); k-- > 0;) {
    const Varying& each = varying[k];
    Values domain;
    for (const ir::Literal& value : each.domain) domain.push_back(cx.constant(value));
    Value size = cx.integer(static_cast<std::int32_t>(domain.size()));
    Value values = cx.pack(each.x.data->type.scalar, domain);
    Value found = cx.reduce(size, cx.monoid(Op::Max, cx.integer(-1)), [&](Value j) {
      return Values{cx.select(cx.eq(cx.read(values, j), each.x.data), j, cx.integer(-1))};
    })[0];
    cx.guard_speculation(cx.le(cx.integer(0), found), is_in_domain);
    position = cx.add(cx.mul(position, size), found);
  }
  if (table.size() == count) return scalar(cx, *mode, cx.read(cx.pack(scalar_of(*mode), table), position));
  return interpreter_.choose(position, count, [&](std::size_t k) { return import_outcome(outcomes[k]); });
}

Handle HostEvaluation::quote(const Expr& code, int frame) {
  Context& cx = interpreter_.context();
  Host& host = cx.host();
  Handle tilde = host.make({.mode = Mode::Character, .strings = {"~"}});
  Handle call = host.evaluate({.code = host.make({.function = "call"}), .variables = {{"", tilde}, {"", code.source}}});
  const Expr* formula = cx.keep({.kind = Expr::Kind::Call,
                                 .source = part_of(host, call, Outcome::Value),
                                 .head = interpreter_.symbol("~"),
                                 .arguments = {{"", &code}}});
  const auto origin = origin_of(*formula, frame);
  const std::set<std::string> helpers{"all_of",   "any_of",  "contains",  "ends_with",   "everything",
                                      "last_col", "matches", "num_range", "starts_with", "where"};
  Handle outcome = origin != nullptr && is_pure_code(code, *origin, helpers, false) ? run(*origin) : nullptr;
  return outcome != nullptr ? part_of(host, outcome, Outcome::Value) : nullptr;
}

}  // namespace clstats::rlang
