#include "rlang/import.hpp"

#include <algorithm>
#include <cstring>

#include "rlang/vectors.hpp"

namespace clstats::rlang {
namespace {

constexpr std::size_t kMaxFields = 1000;
constexpr int kMaxListDepth = 8;

ir::Literal first_item(Context& cx, Handle vector, Mode mode) {
  if (mode == Mode::Character) {
    const auto text = cx.host().strings(vector)[0];
    return ir::Literal::of(text ? cx.intern(*text) : ir::kIntMin);
  }
  const auto load = [&](auto number) {
    std::memcpy(&number, cx.host().numbers(vector).data(), sizeof number);
    return ir::Literal::of(number);
  };
  return mode == Mode::Double ? load(0.0) : load(std::int32_t{0});
}

/// Sizes 0 and 1 follow other rules in R than the rest, so they are compiled in, and the rest are known to be neither.
Value import_size(Context& cx, std::size_t size) {
  const auto number = static_cast<std::int32_t>(size);
  return size < 2 ? cx.integer(number) : cx.add_parameter(ir::Literal::of(number), {.low = 2});
}

Labels import_labels(Context& cx, Handle strings, Value length) {
  if (strings == nullptr) return cx.no_labels();
  if (length == cx.integer(1)) {
    return {cx.boolean(true), cx.pack(ir::Scalar::Int, {cx.constant(first_item(cx, strings, Mode::Character))})};
  }
  return {cx.boolean(true), cx.add_input(strings, Mode::Character, length)};
}

Vector import_vector(Context& cx, Handle handle, const Object& object, bool compile_in) {
  if (object.mode == Mode::Null) return null(cx);
  Value length = import_size(cx, object.length);
  Value data = nullptr;
  if (object.length == 1) {
    const ir::Literal literal = first_item(cx, handle, object.mode);
    const bool is_number = object.mode == Mode::Integer || object.mode == Mode::Double;
    const bool is_present_integer = object.mode == Mode::Integer && literal.bits != ir::kIntMin;
    data = is_number && !compile_in ? cx.add_parameter(literal, {.low = ir::kIntMin + (is_present_integer ? 1 : 0)})
                                    : cx.constant(literal);
  } else {
    data = object.length == 0 ? cx.pack(scalar_of(object.mode), {}) : cx.add_input(handle, object.mode, length);
  }
  Vector x = wrap(cx, object.mode, length, data);
  if (object.dim) {
    const auto [rows, columns] = *object.dim;
    Value nrow = columns == 1 ? length : import_size(cx, rows);
    x = with_dimensions(cx, x, nrow, rows == 1 ? length : import_size(cx, columns));
    x.rownames = import_labels(cx, object.rownames, x.nrow);
    x.colnames = import_labels(cx, object.colnames, x.ncol);
  }
  x.names = import_labels(cx, object.names, length);
  return x;
}

RValue import_value(Context& cx, Handle handle, bool compile_in, int depth) {
  const Object& object = cx.host().inspect(handle);
  switch (object.kind) {
    case Object::Kind::Vector:
      if (object.length > ir::kIntMax) return Unusable{"a vector of more than 2^31 - 1 values"};
      return import_vector(cx, handle, object, compile_in);
    case Object::Kind::Closure: return Closure{object.function, -1, object.environment};
    case Object::Kind::Builtin: return BuiltinFunction{object.name};
    case Object::Kind::Unsupported: return Unusable{object.name};
    default: break;
  }
  if (object.fields.size() > kMaxFields) return Unusable{"a list of more than 1000 elements"};
  if (depth == kMaxListDepth) return Unusable{"a list nested more than 8 deep"};
  List list{std::vector<std::string>(object.fields.size()), {}, object.is_data_frame};
  if (object.names != nullptr) {
    std::ranges::transform(cx.host().strings(object.names), list.names.begin(),
                           [](auto& name) { return name.value_or(""); });
  }
  for (Handle field : object.fields) list.fields.push_back(import_value(cx, field, compile_in, depth + 1));
  return list;
}

}  // namespace

RValue import_object(Context& cx, Handle object) { return import_value(cx, object, false, 0); }

RValue import_constant(Context& cx, Handle object) { return import_value(cx, object, true, 0); }

}  // namespace clstats::rlang
