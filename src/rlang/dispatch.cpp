// Which code a call of one of R's functions runs. Classes are static, so S3 dispatch is done while compiling:
//
//   1. each union among the arguments is split;
//   2. for each class in turn, the method of the user or of a package, or else the prelude's;
//   3. the prelude's method for the value's representation, such as `[.data.frame`;
//   4. the builtin or the prelude's function, on what an object holds.
//
// Where R has a method of its own and we have none, the call is refused, since the default would give another answer.
#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/generics.hpp"
#include "rlang/import.hpp"
#include "rlang/purity.hpp"
#include "rlang/scoped.hpp"

namespace clstats::rlang {
namespace {

constexpr std::array kRepresentations{"list",   "factor", "data.frame", "dynamic", "picked", "record",
                                      "object", "text",   "formula",    "subRef",  "table"};

std::string why_not_compiled(const std::string& name) {
  const std::string call = "`" + name + "()`";
  for (const char* each : {"readline", "readLines", "scan", "read.csv", "write.csv", "readRDS", "saveRDS", "plot"}) {
    if (name == each)
      return call + " does input or output, which the device cannot; return the values, and do that afterwards";
  }
  if (name == "assign")
    return "elements run in parallel, so none can assign outside the function; return the value instead";
  return call + " is not among the functions that run on the device" +
         (is_pure(name) ? ", and R can evaluate it only if its arguments are known before the run, or take a few values"
                        : "");
}

const Classes& classes_in(const RValue& value) {
  static const Classes kNone;
  const auto* instance = std::get_if<Instance>(&value);
  return instance != nullptr ? instance->classes : kNone;
}

bool is_users(Context& cx, const RValue& function) {
  const auto* closure = std::get_if<Closure>(&function);
  return closure != nullptr && (closure->source == nullptr || cx.host().inspect(closure->source).name.empty());
}

/// The argument whose class picks the method: either operand of an operator, any of cbind()'s, and otherwise the first.
Actual* chooser_among(const std::string& generic, std::vector<Actual>& actuals) {
  const DefaultRule* rule = default_rule(generic);
  if ((rule != nullptr && rule->group != nullptr && rule->group == std::string_view("Ops")) || generic == "cbind" ||
      generic == "rbind") {
    for (const bool must_be_frame : {true, false}) {
      const auto found = std::ranges::find_if(actuals, [&](const Actual& actual) {
        return must_be_frame ? representation_of(actual.value) == "data.frame"
                             : std::holds_alternative<Instance>(actual.value);
      });
      if (found != actuals.end()) return &*found;
    }
  }
  auto found = std::ranges::find_if(
      actuals, [](const Actual& x) { return x.name == "x" || x.name == "X" || x.name == "object"; });
  if (found == actuals.end() || generic == "c" || generic == "list" || generic == "transform")
    found = std::ranges::find(actuals, "", &Actual::name);
  return found != actuals.end() && !found->is_empty() ? &*found : nullptr;
}

Classes implicit_classes(Mode mode) {
  switch (mode) {
    case Mode::Null: return {"NULL"};
    case Mode::Logical: return {"logical"};
    case Mode::Integer: return {"integer", "numeric"};
    case Mode::Double: return {"double", "numeric"};
    default: return {"character"};
  }
}

/// Every class that the value may dispatch on.
Classes possible_classes(const RValue& value) {
  if (!classes_in(value).empty()) return with_superclasses(classes_in(value));
  const auto* x = std::get_if<Vector>(&without_class(value));
  if (x == nullptr)
    return {is_function(without_class(value)) ? "function" : representation_of(value) == "text" ? "character" : "list"};
  Classes classes{"matrix", "array"};
  for (auto mode = x->mode->range.low > 0 ? x->mode->range.low : 0; mode <= static_cast<int>(x->storage); ++mode)
    std::ranges::copy(implicit_classes(static_cast<Mode>(mode)), std::back_inserter(classes));
  return classes;
}

}  // namespace

bool Interpreter::is_defined(const std::string& name) {
  return find_builtin(name) != nullptr || cx_.host().find_in_prelude(name) != nullptr;
}

RValue Interpreter::find_method(const std::string& name, int frame, Handle home) {
  if (frame_of(frame).in_prelude) frame = cx_.where.user_frame;
  if (find_binding(name, frame) != nullptr) return find_function(name, frame);
  Handle caller = environment_of(frame);
  const auto key = std::tuple(caller, home, name);
  if (!methods_.contains(key)) {
    Handle method = cx_.host().find_method(caller, home != nullptr ? home : caller, name);
    methods_[key] = method != nullptr ? import_object(cx_, method) : RValue{};
  }
  return methods_.at(key);
}

bool Interpreter::has_method(const std::string& generic, const RValue& value, int frame) {
  return std::ranges::any_of(possible_classes(value), [&](const std::string& each) {
    return std::holds_alternative<Closure>(find_method(generic + "." + each, frame));
  });
}

RValue Interpreter::with_classes(const RValue& value, const std::function<RValue(Classes)>& next) {
  const auto* x = std::get_if<Vector>(&without_class(value));
  if (x == nullptr || !classes_in(value).empty()) return next(possible_classes(value));
  const auto by_mode = [&](const Classes& shape) {
    return choose(x->mode, static_cast<std::size_t>(x->storage) + 1, [&](std::size_t mode) {
      Classes classes = shape;
      std::ranges::copy(implicit_classes(static_cast<Mode>(mode)), std::back_inserter(classes));
      return next(classes);
    });
  };
  return branch(
      x->is_matrix,
      [&] {
        return by_mode({"matrix", "array"});
      },
      [&] {
        return branch(
            has_rank(cx_, *x, 3), [&] { return by_mode({"array"}); }, [&] { return by_mode({}); });
      });
}

RValue Interpreter::dispatch(Dispatch call, Use use) {
  Actual* object = call.object ? &call.actuals.at(*call.object) : chooser_among(call.generic, call.actuals);
  const std::string representation = object != nullptr ? representation_of(object->value) : "";
  const bool is_explicit = object != nullptr && !classes_in(object->value).empty();
  const DefaultRule* rule = call.is_builtin && is_explicit ? default_rule(call.generic) : nullptr;
  const Classes all = call.classes;
  for (call.classes.emplace_back("default"); !call.classes.empty();) {
    const std::string name = call.classes.front();
    call.classes.erase(call.classes.begin());
    RValue method = find_method(call.generic + "." + name, call.frame, call.home);
    if (std::holds_alternative<std::monostate>(method) && rule != nullptr && rule->group != nullptr)
      method = find_method(rule->group + ("." + name), call.frame);
    if (is_explicit && call.is_builtin && (is_class_of_data(name) || name == "data.frame") && !is_users(cx_, method)) {
      const std::string own = call.generic + "." + name;
      if (name != representation && is_defined(own)) return call_definition(own, call.actuals, call.frame, use);
      Handle of_group = rule != nullptr && rule->group != nullptr && !is_defined(own)
                            ? cx_.host().find_in_prelude(rule->group + ("." + name))
                            : nullptr;
      if (of_group != nullptr) method = import_object(cx_, of_group);
      // The methods for data frames know of tibbles.
      if ((name == "tbl_df" || name == "grouped_df") && is_defined(call.generic + ".data.frame")) continue;
    }
    if (const auto* closure = std::get_if<Closure>(&method)) {
      for (Actual& actual : call.actuals) {
        // NextMethod() passes these on, and must not evaluate them again.
        if (call.is_builtin && !actual.is_empty()) actual.value = force(actual);
      }
      Dispatch rest = call;
      if (!rest.classes.empty()) rest.classes.pop_back();
      if (name == "default") rest.classes = {"<none>"};
      return call_closure(*closure, call.actuals, use, std::make_shared<Dispatch>(std::move(rest)));
    }
    if (name == "<none>") break;
    // Our methods for fits, in place of R's or a package's, rest on the hidden fields of our own records.
    const auto* known = std::get_if<BuiltinFunction>(&method);
    const bool stands_in = known != nullptr && known->name.find("::") != std::string::npos;
    const std::string own = stands_in ? known->name : call.generic + "." + name;
    const bool is_for_class = is_explicit && name != "default" && std::ranges::count(kRepresentations, name) == 0;
    if (is_defined(own) && (stands_in || is_for_class)) {
      // A package's generic is not to blame for what our method refuses.
      const Scoped blamed(cx_.where.package_function, frame_of(call.frame).package_function);
      if (!is_explicit || representation == "record" || representation == "formula" || name == "condition")
        return call_definition(own, call.actuals, call.frame, use);
      if (representation == "object" && is_defined(".as_record." + all[0])) {
        object->value = apply(".as_record." + all[0], {object->value}, call.frame);
        return call_definition(own, call.actuals, call.frame, use);
      }
    }
    if (stands_in) cx_.refuse("`" + own + "()` takes only a fit that the function makes");
    if (name == "default") call.is_builtin |= known != nullptr;
    if (!is_explicit || name == "default" || name == representation ||
        (name == "ordered" && representation == "factor"))
      continue;
    if (known != nullptr)
      cx_.refuse("R's method of `" + call.generic + "()` for the class " + name + " does not run on the device");
  }
  if (call.is_builtin) return call_default(call.generic, std::move(call.actuals), call.frame, use);
  std::string listed;
  for (const std::string& each : all) listed += (listed.empty() ? "'" : ", '") + each + "'";
  cx_.fail({{"no applicable method for '" + call.generic + "' applied to an object of class \"" +
             (all.size() == 1 ? all[0] : "c(" + listed + ")") + "\""},
            {}});
}

void Interpreter::force_choosers(const BuiltinFunction& function, std::vector<Actual>& actuals) {
  const std::string& name = function.name;
  const bool is_strict =
      find_builtin(name) != nullptr || (!is_defined(name) && is_pure(name) && !quotes_arguments(name));
  const auto is_generic = [&] {
    return default_rule(name) != nullptr || (!name.starts_with('.') && cx_.host().is_generic(name)) ||
           (is_defined(name) &&
            std::ranges::any_of(kRepresentations, [&](const char* each) { return is_defined(name + "." + each); }));
  };
  const Actual* chooser = !is_strict && is_generic() ? chooser_among(name, actuals) : nullptr;
  for (Actual& actual : actuals) {
    if (actual.is_empty() || actual.has_value()) continue;
    const Binding* variable =
        actual.expr->kind == Expr::Kind::Symbol ? find_binding(actual.expr->name, actual.frame) : nullptr;
    if (variable != nullptr && variable->is_missing && variable->promise == nullptr && !may_hold(variable->is_set)) {
      if (name.starts_with('[')) actual.expr = nullptr;
      if (name.starts_with('[') || !is_strict) continue;
    }
    const bool is_union =
        variable != nullptr && variable->is_set == cx_.boolean(true) && std::holds_alternative<Union>(variable->value);
    // A data.table's subscripts are code among its columns.
    if (name == "[" && std::ranges::count(classes_in(actuals[0].value), "data.table") > 0) {
      if (cx_.host().find(environment_of(cx_.where.user_frame), ".__NAMESPACE__.", false) != nullptr)
        cx_.refuse("in a package, `[` on a data.table depends on what the package imports; use as.data.frame()");
      continue;
    }
    if (is_strict || &actual == chooser || (is_union && !name.starts_with('.'))) actual.value = force(actual);
  }
}

RValue Interpreter::call_builtin(const BuiltinFunction& function, std::vector<Actual> actuals, int frame, Use use) {
  const std::string& name = function.name;
  const Builtin* row = find_builtin(name);
  if (row != nullptr && !row->formals) return call_definition(name, std::move(actuals), frame, use);
  if (name.ends_with("<-") && actuals.size() > 1 && std::ranges::count(actuals, "value", &Actual::name) == 0 &&
      actuals.back().name.empty())
    actuals.back().name = "value";
  force_choosers(function, actuals);
  if (row != nullptr && row->only_holds_arguments) return call_definition(name, std::move(actuals), frame, use);
  for (Actual& actual : actuals) {
    if (!std::holds_alternative<Union>(actual.value) ||
        (name == "[[<-" && &actual == &actuals.back() && list_in(actuals[0].value) != nullptr))
      continue;
    return split(RValue(actual.value), [&](const RValue& alternative) {
      actual.value = alternative;
      return call_builtin(function, actuals, frame, use);
    });
  }
  if (constexpr std::string_view kDefault = ".default"; name.ends_with(kDefault) && !is_defined(name))
    return call_default(name.substr(0, name.size() - kDefault.size()), std::move(actuals), frame, use);

  Actual* object = chooser_among(name, actuals);
  // To the prelude, a table with one axis is a vector.
  if (object != nullptr && !function.is_named_by_user && representation_of(object->value) == "table" &&
      (name == "dim" || name == "is.array" || name == "dimnames"))
    object->value = RValue(without_class(object->value));
  if (object == nullptr || !object->has_value() || name.starts_with('.'))
    return call_default(name, std::move(actuals), frame, use);
  const bool is_closure = cx_.host().is_generic(name);
  const bool has_class = !classes_in(object->value).empty();
  const bool dispatches = has_class ? is_closure || default_rule(name) != nullptr || is_internal_generic(name)
                                    : is_closure && function.is_named_by_user &&
                                          (has_method(name, object->value, frame) ||
                                           std::holds_alternative<Closure>(find_method(name + ".default", frame)));
  if (!dispatches) return call_default(name, std::move(actuals), frame, use);
  return with_classes(object->value, [&](Classes classes) {
    return dispatch({name == "as.numeric" ? "as.double" : name, std::move(classes), actuals, frame, true}, use);
  });
}

RValue Interpreter::call_default(const std::string& generic, std::vector<Actual> actuals, int frame, Use use) {
  Actual* object = chooser_among(generic, actuals);
  const std::string representation = object != nullptr ? representation_of(object->value) : "";
  if (!representation.empty() && is_defined(generic + "." + representation))
    return call_definition(generic + "." + representation, std::move(actuals), frame, use);

  const DefaultRule* rule = default_rule(generic);
  const auto is_table_to_open = [&](const Actual& actual) {
    return rule != nullptr && (&actual == object || rule->looks_at_all_arguments) &&
           representation_of(actual.value) == "table";
  };
  if (std::ranges::any_of(actuals, is_table_to_open)) {
    List operands;
    for (Actual& actual : actuals) {
      if (&actual == object || rule->looks_at_all_arguments) operands.fields.push_back(actual.value);
      if (is_table_to_open(actual)) actual.value = RValue(without_class(actual.value));
    }
    operands.names.resize(operands.fields.size());
    RValue cells = call_default(generic, std::move(actuals), frame, Use::Result);
    if (!rule->keeps_attributes && !rule->keeps_axes) return cells;
    return apply(".with_axes_of", {operands, cells, logical_scalar(cx_, cx_.boolean(rule->keeps_attributes))}, frame);
  }
  std::vector<Instance> donors;
  for (Actual& actual : actuals) {
    if (rule == nullptr || (&actual != object && !rule->looks_at_all_arguments) ||
        representation_of(actual.value) != "object")
      continue;
    for (const char* inner :
         {"length", "dim", "dimnames", "dimnames<-", "names<-", "as.list", "as.double", "[[", "c", "Ops"}) {
      if (calls_generics(generic) && !classes_in(actual.value).empty() && has_method(inner, actual.value, frame))
        cx_.refuse("`" + generic + "()` would miss this object's method of `" + inner + "`; use unclass()");
    }
    donors.push_back(std::get<Instance>(actual.value));
    actual.value = donors.back().parts.fields[0];
  }
  if (donors.empty()) return call_definition(generic, std::move(actuals), frame, use);
  RValue result = call_default(generic, std::move(actuals), frame, Use::Result);
  if (!rule->keeps_attributes) return result;
  Instance kept{"object", {{".data"}, {std::move(result)}}};
  for (const Instance& donor : donors) {
    if (kept.classes.empty()) kept.classes = donor.classes;
    for (std::size_t k = 1; k < donor.parts.names.size(); ++k) {
      if (std::ranges::count(kept.parts.names, donor.parts.names[k]) > 0) continue;
      kept.parts.names.push_back(donor.parts.names[k]);
      kept.parts.fields.push_back(donor.parts.fields[k]);
    }
  }
  return kept;
}

RValue Interpreter::call_definition(const std::string& name, std::vector<Actual> actuals, int frame, Use use) {
  if (const Builtin* row = find_builtin(name)) {
    return conditions_.with_own_pending([&] {
      Call call(*this, *row, std::move(actuals), frame, use);
      return row->lower(call);
    });
  }
  if (Handle definition = cx_.host().find_in_prelude(name))
    return call(import_object(cx_, definition), std::move(actuals), frame, use);
  const auto result = is_elementwise(name)                       ? call_by_item(*this, name, actuals, frame)
                      : is_pure(name) && !quotes_arguments(name) ? host_evaluation_.call(name, actuals)
                                                                 : std::nullopt;
  if (result) return *result;
  const auto unusable =
      std::ranges::find_if(actuals, [](const Actual& x) { return std::holds_alternative<Unusable>(x.value); });
  cx_.refuse(unusable != actuals.end() && is_pure(name) ? "`" + name + "()` cannot take " + describe(unusable->value)
                                                        : why_not_compiled(name));
}

RValue Interpreter::apply(const std::string& name, const std::vector<RValue>& values, int frame) {
  std::vector<Actual> actuals;
  for (const RValue& value : values) actuals.push_back({.value = value});
  return call_builtin({name}, std::move(actuals), frame, Use::Result);
}

}  // namespace clstats::rlang
