#include "rlang/import.hpp"

#include <algorithm>

#include "rlang/builtins.hpp"

namespace clstats::rlang {
namespace {

using Aspect = ParameterSource::Aspect;

Value first_string(Context& cx, Handle vector) { return cx.integer(cx.intern(cx.host().strings(vector)[0])); }

/// Sizes 0 and 1 follow other rules in R than the rest, so they are compiled in, and the rest are known to be neither.
Value import_size(Context& cx, const ParameterSource& source) {
  const ir::Literal size = fetch(cx.host(), source);
  return size.bits < 2 ? cx.constant(size) : cx.add_parameter(source, {.low = 2});
}

Labels import_labels(Context& cx, Handle strings, Value length) {
  if (strings == nullptr) return cx.no_labels();
  if (length == cx.integer(1)) return {cx.boolean(true), cx.pack(ir::Scalar::Int, {first_string(cx, strings)})};
  return {cx.boolean(true), cx.add_input(WholeVector{strings}, Mode::Character, length)};
}

Value import_single(Context& cx, Handle handle, const Object& object, bool compile_in) {
  if (object.mode == Mode::Character) return first_string(cx, handle);
  if (object.mode == Mode::Logical || compile_in) return cx.constant(object.number);
  const bool is_present_integer = object.mode == Mode::Integer && object.number.bits != ir::kIntMin;
  return cx.add_parameter({handle, Aspect::Number}, {.low = ir::kIntMin + (is_present_integer ? 1 : 0)});
}

Vector import_vector(Context& cx, Handle handle, const Object& object, bool compile_in) {
  if (object.mode == Mode::Null) return null(cx);
  Value length = import_size(cx, {handle, Aspect::Length});
  Vector x = wrap(cx, object.mode, length,
                  object.length == 1   ? import_single(cx, handle, object, compile_in)
                  : object.length == 0 ? cx.pack(scalar_of(object.mode), {})
                                       : cx.add_input(WholeVector{handle}, object.mode, length));
  Axes axes;
  const bool is_line = std::ranges::count(object.dim, 1) + 1 == std::ssize(object.dim);
  for (std::size_t k = 0; k < object.dim.size(); ++k) {
    Value extent = is_line && object.dim[k] != 1 ? length : import_size(cx, {handle, Aspect::Extent, k});
    axes.push_back({extent, import_labels(cx, object.dimnames.at(k), extent)});
  }
  if (!axes.empty()) x = with_axes(cx, x, axes);
  if (object.titles != nullptr && !is_table(object)) note_titles(cx, x);
  x.names = import_labels(cx, object.names, length);
  const bool is_shared = ir::constant_of(x.data) != nullptr || object.length == 0;
  if (!is_shared && object.classes.empty() && !is_table(object))
    cx.imported_vectors.emplace(x.data, std::pair(x, handle));
  return x;
}

Instance import_data_frame(Context& cx, Handle handle, const Object& object) {
  return make_data_frame(cx, host_list(handle), import_size(cx, {handle, Aspect::Extent}),
                         import_object(cx, object.dimnames[0]), object.classes);
}

/// A plain vector or list stays one, whatever other attributes it has, so that all functions take it.
RValue with_attributes(Context& cx, RValue value, Handle handle, const Object& object) {
  if (is_table(object))
    value = Instance{"table", {{".data", ".titles"}, {value, import_object(cx, object.titles)}}, object.classes};
  if (object.classes.empty() && !is_table(object)) {
    if (object.attributes != nullptr)
      std::ranges::copy(field_names(cx, host_list(object.attributes)),
                        std::inserter(cx.omitted_attributes, cx.omitted_attributes.end()));
    return value;
  }
  Instance instance = std::holds_alternative<Instance>(value)
                          ? std::get<Instance>(value)
                          : Instance{"object", {{".data"}, {value}}, object.classes};
  instance.source = handle;
  const List attributes = object.attributes != nullptr ? with_fields(cx, host_list(object.attributes)) : List{};
  std::ranges::copy(attributes.names, std::back_inserter(instance.parts.names));
  std::ranges::copy(attributes.fields, std::back_inserter(instance.parts.fields));
  return instance;
}

RValue import_value(Context& cx, Handle handle, bool compile_in) {
  if (handle == nullptr) return null(cx);
  const Object& object = cx.host().inspect(handle);
  if (object.length > ir::kIntMax) return Unusable{"a vector of more than 2^31 - 1 values"};
  const auto whole = [&](RValue value) { return with_attributes(cx, std::move(value), handle, object); };
  switch (object.kind) {
    case Object::Kind::Vector: return whole(import_vector(cx, handle, object, compile_in));
    case Object::Kind::List: return whole(host_list(handle));
    case Object::Kind::Factor:
      return whole(
          make_factor(import_vector(cx, handle, object, false), import_object(cx, object.levels), object.classes));
    case Object::Kind::DataFrame: return whole(import_data_frame(cx, handle, object));
    case Object::Kind::Formula: {
      Instance formula = make_formula({&cx.host().syntax_of(handle), object.frame, object.environment});
      formula.classes = object.classes;
      return formula;
    }
    case Object::Kind::Closure:
      // A package's function is named `package::function`, and we may have our own in its place.
      if (find_builtin(object.name) != nullptr ||
          (!object.name.empty() && cx.host().find_in_prelude(object.name) != nullptr))
        return BuiltinFunction{object.name};
      return Closure{&cx.host().syntax_of(handle), -1, object.environment, handle};
    case Object::Kind::Builtin: return BuiltinFunction{object.name, true};
    default: break;
  }
  // Of an S4 object, the methods of its class can ask R what they need, if the prelude knows how.
  const Unusable opaque{object.name, handle};
  if (object.classes.empty() || cx.host().find_in_prelude(".as_record." + object.classes[0]) == nullptr) return opaque;
  Instance instance{"object", {{".data"}, {opaque}}, object.classes};
  instance.source = handle;
  return instance;
}

/// A part of the host's list, made once. It is static, so every path sees it.
const RValue& shared_part(Context& cx, const List& list, const std::string& part, const std::function<RValue()>& make) {
  const auto key = std::pair(list.source, part);

  if (!cx.imports.contains(key)) cx.imports[key] = make();
  return cx.imports.at(key);
}

}  // namespace

bool is_table(const Object& object) {
  return object.kind == Object::Kind::Vector &&
         (object.dim.size() == 1 || (!object.dim.empty() && std::ranges::count(object.classes, "table") > 0));
}

RValue import_object(Context& cx, Handle object) {
  const Object::Kind kind = object != nullptr ? cx.host().inspect(object).kind : Object::Kind::Unsupported;
  const bool is_long_vector = kind == Object::Kind::Vector && cx.host().inspect(object).length > 1;
  const auto make = [&] { return import_value(cx, object, false); };
  return is_long_vector ? shared_part(cx, host_list(object), "whole", make) : make();
}

RValue import_constant(Context& cx, Handle object) {
  // Only computed code holds anything but single values, and such an object may also be reached by a variable.
  const Object& constant = cx.host().inspect(object);
  if (constant.kind != Object::Kind::Builtin && (constant.kind != Object::Kind::Vector || constant.length > 1))
    cx.forbid_reuse();
  return import_value(cx, object, true);
}

Axis axis_of(Context& cx, const List& list) {
  if (list.source == nullptr) {
    Values ids;
    for (const std::string& name : list.names) ids.push_back(cx.string(name));
    const bool is_named = std::ranges::count(list.names, "") < std::ssize(list.names);
    return {cx.integer(static_cast<std::int32_t>(ids.size())),
            is_named ? Labels{cx.boolean(true), cx.pack(ir::Scalar::Int, ids)} : cx.no_labels()};
  }
  const auto& axis = std::get<Vector>(shared_part(cx, list, "axis", [&] {
    Vector holder = null(cx);
    holder.length = import_size(cx, {list.source, Aspect::Length});
    holder.names = import_labels(cx, cx.host().inspect(list.source).names, holder.length);
    return holder;
  }));
  return {axis.length, axis.names};
}

std::vector<std::string> field_names(Context& cx, const List& list) {
  if (list.source == nullptr) return list.names;
  const Object& object = cx.host().inspect(list.source);
  std::vector<std::string> names(cx.specialize(axis_of(cx, list).extent).value().bits);
  if (object.names != nullptr)
    std::ranges::transform(cx.host().strings(object.names), names.begin(),
                           [](auto& name) { return name.value_or(""); });
  return names;
}

RValue field(Context& cx, const List& list, std::size_t position) {
  if (list.source == nullptr) return list.fields.at(position);
  return shared_part(cx, list, std::to_string(position),
                     [&] { return import_object(cx, cx.host().field(list.source, position)); });
}

List with_fields(Context& cx, const List& list) {
  constexpr std::size_t kMaxFields = 10000;
  if (list.source == nullptr) return list;
  List fetched{field_names(cx, list), {}};
  if (fetched.names.size() > kMaxFields) cx.refuse("a list of more than 10000 elements can only be read");
  for (std::size_t k = 0; k < fetched.names.size(); ++k) fetched.fields.push_back(field(cx, list, k));
  return fetched;
}

void note_titles(Context& cx, const Vector& x) {
  for (const Labels& labels : {x.rownames, x.colnames, x.layernames}) {
    if (may_hold(labels.present)) cx.titled_labels.push_back(labels.ids);
  }
}

bool may_have_titles(Context& cx, const Vector& x) {
  const auto shares_strings = [&](Value a, Value b) {
    const auto first = cx.domain_of(a, Mode::Character);
    const auto second = cx.domain_of(b, Mode::Character);
    return !first || !second || std::ranges::find_first_of(*first, *second) != first->end();
  };
  return std::ranges::any_of(std::array{x.rownames, x.colnames, x.layernames}, [&](const Labels& labels) {
    return may_hold(labels.present) &&
           std::ranges::any_of(cx.titled_labels, [&](Value titled) { return shares_strings(labels.ids, titled); });
  });
}

Instance make_factor(RValue codes, RValue levels, Classes classes) {
  return {"factor", {{".data", "levels"}, {std::move(codes), std::move(levels)}}, std::move(classes)};
}

Instance make_data_frame(Context& cx, List columns, Value rows, RValue row_names, Classes classes) {
  return {"data.frame",
          {{".data", ".height", ".row_names", ".rows"},
           {std::move(columns), scalar(cx, Mode::Integer, rows), std::move(row_names), null(cx)}},
          std::move(classes)};
}

Instance make_formula(const Closure& code) { return {"formula", {{".code"}, {code}}, {"formula"}}; }

}  // namespace clstats::rlang
