#pragma once

#include <memory>
#include <variant>

#include "ir/ir.hpp"
#include "rlang/lower.hpp"

namespace clstats::rlang {

using ir::Op;
using ir::Value;
using ir::Values;

/// Names along one extent. `ids` may be read only where `present` holds.
struct Labels {
  Value present = nullptr;
  Value ids = nullptr;
};

/// One dimension of an array.
struct Axis {
  Value extent = nullptr;
  Labels labels;
};
using Axes = std::vector<Axis>;

/// An atomic vector, matrix or 3-d array, or NULL.
struct Vector {
  /// The widest mode it can have. Doubles are stored as Double; logicals, integers and string ids as Int.
  Mode storage = Mode::Null;
  Value mode = nullptr;
  Value length = nullptr;
  Value data = nullptr;  ///< a scalar exactly when the length is the constant 1
  Value is_matrix = nullptr, nrow = nullptr, ncol = nullptr;
  Value layers = nullptr;  ///< the third extent, or -1. A 3-d array has rows and columns, but is no matrix
  Labels names, rownames, colnames, layernames;

  bool is_scalar() const { return !data->type.array; }
};

struct Closure {
  const Expr* function = nullptr;
  int frame = -1;  ///< where it was made, or -1 if that is the host's `environment`
  Handle environment = nullptr;
  bool operator==(const Closure&) const = default;
};

struct BuiltinFunction {
  std::string name;
  bool operator==(const BuiltinFunction&) const = default;
};

/// Text pasted together for stop(), with the run-time values that go into it.
struct Message {
  MessageParts parts;
  Values details;
};

/// A value that may be passed around, but whose use is refused.
struct Unusable {
  std::string what;
};

struct List;
struct Instance;

/// The monostate is no value at all.
using RValue = std::variant<std::monostate, Vector, List, Instance, Closure, BuiltinFunction, Message, Unusable>;

/// A list whose fields are known when compiling. `lists.hpp` reads it.
struct List {
  std::vector<std::string> names;
  std::vector<RValue> fields;
  Handle source = nullptr;  ///< the host's list, whose names and fields are then fetched on demand
};

/// An object with a class, such as a factor. Only that class's methods can use it.
struct Instance {
  std::string class_name;
  List parts;
};

inline List host_list(Handle source) { return {{}, {}, source}; }

/// What a list or an instance holds.
template <class AnyValue>
auto* list_in(AnyValue& value) {
  auto* instance = std::get_if<Instance>(&value);
  return instance != nullptr ? &instance->parts : std::get_if<List>(&value);
}

/// "list", an instance's class, or "".
inline std::string class_of(const RValue& value) {
  const auto* instance = std::get_if<Instance>(&value);
  return instance != nullptr ? instance->class_name : std::holds_alternative<List>(value) ? "list" : "";
}

inline bool is_function(const RValue& value) {
  return std::holds_alternative<Closure>(value) || std::holds_alternative<BuiltinFunction>(value);
}

inline ir::Scalar scalar_of(Mode mode) { return mode == Mode::Double ? ir::Scalar::Double : ir::Scalar::Int; }

}  // namespace clstats::rlang
