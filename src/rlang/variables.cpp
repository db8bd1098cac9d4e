#include "rlang/builtins.hpp"
#include "rlang/import.hpp"
#include "rlang/interpreter.hpp"

namespace clstats::rlang {

const Frame& Interpreter::frame_of(int frame) {
  const auto found = state_.frames.find(frame);
  if (found == state_.frames.end()) cx_.refuse("a function is used outside the branch, loop or call that made it");
  return *found->second;
}

RValue Interpreter::find_variable(const std::string& name, int frame) {
  RValue value = read(name, frame, false);
  // The prelude's functions change their arguments freely, as R's do.
  return frame_of(frame).in_prelude ? dereference(*this, std::move(value)) : value;
}

RValue Interpreter::find_function(const std::string& name, int frame) { return read(name, frame, true); }

RValue Interpreter::read(const std::string& name, int frame, bool only_functions) {
  const auto& variables = frame_of(frame).variables;
  const auto found = variables.find(name);
  if (found == variables.end()) return read_outside(name, frame, only_functions);

  const Binding binding = found->second;
  const bool may_be_function = is_function(binding.value) || std::holds_alternative<Unusable>(binding.value);
  const auto stored = [&] { return binding.value; };
  RValue value;
  if (binding.promise != nullptr) {
    value = branch(binding.is_set, stored, [&] { return evaluate(*binding.promise, binding.promise_frame); });
    assign(name, value, frame);
    state_.edit(frame).variables[name].is_missing = binding.is_missing;
  } else if (only_functions && !may_be_function) {
    return read_outside(name, frame, true);
  } else if (cx_.speculate(binding.is_set, "`" + name + "` is set")) {
    value = binding.value;
  } else {
    value = branch(binding.is_set, stored, [&]() -> RValue {
      if (binding.is_formal) cx_.fail({{"argument \"" + name + "\" is missing, with no default"}, {}});
      return read_outside(name, frame, only_functions);
    });
  }
  const bool is_data = std::holds_alternative<Vector>(value) || list_in(value) != nullptr;
  return only_functions && is_data ? read_outside(name, frame, true) : value;
}

RValue Interpreter::read_outside(const std::string& name, int frame, bool only_functions) {
  const Frame& inner = frame_of(frame);
  if (inner.closure.frame >= 0) return read(name, inner.closure.frame, only_functions);
  if (inner.in_prelude && (find_builtin(name) != nullptr || (only_functions && is_defined(name))))
    return BuiltinFunction{name};
  return read_global(name, inner.closure.environment, only_functions);
}

RValue Interpreter::read_global(const std::string& name, Handle environment, bool only_functions) {
  const auto key = std::tuple(environment, name, only_functions);
  if (const auto known = globals_.find(key); known != globals_.end()) return known->second;
  Handle object = cx_.host().find(environment, name, only_functions);
  // gpuMagic's declarations are known to the compiler alone.
  if (object == nullptr && only_functions && cx_.host().find_in_prelude(".declare_" + name) != nullptr)
    return BuiltinFunction{".declare_" + name};
  if (object == nullptr) {
    if (recovery_ != nullptr) return Recovery::refused_value();  // refused code may have been the one to set it
    cx_.fail({{only_functions ? "could not find function \"" + name + "\"" : "object '" + name + "' not found"}, {}});
  }
  // Imports are made at the top of the function, so that every later path sees them.
  const ir::Builder::Inside top(cx_, cx_.top());
  return globals_[key] = import_object(cx_, object);
}

void Interpreter::assign(const std::string& name, RValue value, int frame) {
  frame_of(frame);
  Binding& binding = state_.edit(frame).variables[name];
  binding.is_set = cx_.boolean(true);
  binding.value = std::move(value);
  binding.promise = nullptr;
  binding.is_missing = false;
}

void Interpreter::unset(const std::string& name, int frame) {
  assign(name, {}, frame);
  state_.edit(frame).variables[name].is_set = cx_.boolean(false);
}

int Interpreter::find_outer_frame(const std::string& name, int frame) {
  for (frame = frame_of(frame).closure.frame; frame >= 0; frame = frame_of(frame).closure.frame) {
    const auto& variables = frame_of(frame).variables;
    const auto found = variables.find(name);
    if (found == variables.end()) continue;
    if (found->second.is_formal || cx_.speculate(found->second.is_set, "`" + name + "` is set")) return frame;
    break;
  }
  cx_.refuse("elements run in parallel, so none can assign to `" + name +
             "` outside the function; return the value instead");
}

bool Interpreter::is_missing_argument(const std::string& name, int frame) {
  const auto& variables = frame_of(frame).variables;
  const auto found = variables.find(name);
  if (found == variables.end() || !found->second.is_formal) cx_.refuse("missing() takes the name of an argument");
  if (found->second.is_missing_on_some_paths) cx_.refuse("ask missing() before the argument is assigned to");
  return found->second.is_missing;
}

}  // namespace clstats::rlang
