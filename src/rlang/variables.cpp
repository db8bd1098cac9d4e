#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/import.hpp"
#include "rlang/interpreter.hpp"

namespace clstats::rlang {

namespace {

/// Whether it is certainly no function.
bool is_data(const RValue& value) {
  if (const auto* choice = std::get_if<Union>(&value)) return std::ranges::all_of(choice->alternatives, is_data);
  if (const auto* unusable = std::get_if<Unusable>(&value)) return unusable->source != nullptr;
  return std::holds_alternative<Vector>(without_class(value)) || list_in(without_class(value)) != nullptr;
}

}  // namespace

const Frame& Interpreter::frame_of(int frame) {
  const auto found = state_.frames.find(frame);
  if (found == state_.frames.end())
    cx_.refuse("a function or a formula is used outside the branch, loop or call that made it");
  return *found->second;
}

RValue Interpreter::find_variable(const std::string& name, int frame) {
  RValue value = narrowed(read(name, frame, false));
  // The prelude's functions change their arguments freely, as R's do.
  return frame_of(frame).in_prelude ? dereference(*this, std::move(value)) : value;
}

RValue Interpreter::find_function(const std::string& name, int frame) { return read(name, frame, true); }

RValue Interpreter::read(const std::string& name, int frame, bool only_functions) {
  const auto& variables = frame_of(frame).variables;
  const auto found = variables.find(name);
  if (found == variables.end()) return read_outside(name, frame, only_functions);

  const Binding binding = found->second;
  const bool may_be_function = !is_data(binding.value) && !std::holds_alternative<std::monostate>(binding.value);
  const auto stored = [&] { return binding.value; };
  RValue value;
  if (binding.promise != nullptr) {
    value = force_promise(name, frame, binding);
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
  return only_functions && is_data(value) ? read_outside(name, frame, true) : value;
}

RValue Interpreter::force_promise(const std::string& name, int frame, const Binding& binding) {
  const bool is_users = !may_hold(binding.is_set) && !frame_of(binding.promise_frame).in_prelude;
  auto origin = is_users ? host_evaluation_.origin_of(*binding.promise, binding.promise_frame) : nullptr;
  RValue value = branch(
      binding.is_set, [&] { return binding.value; }, [&] { return evaluate(*binding.promise, binding.promise_frame); });
  assign(name, value, frame, std::move(origin));
  state_.edit(frame).variables[name].is_missing = binding.is_missing;
  return value;
}

const Binding* Interpreter::find_binding(const std::string& name, int frame) {
  for (; state_.frames.contains(frame); frame = frame_of(frame).closure.frame) {
    const auto& variables = frame_of(frame).variables;
    if (const auto found = variables.find(name); found != variables.end()) return &found->second;
  }
  return nullptr;
}

Handle Interpreter::environment_of(int frame) {
  while (frame_of(frame).closure.frame >= 0) frame = frame_of(frame).closure.frame;
  return frame_of(frame).closure.environment;
}

RValue Interpreter::read_outside(const std::string& name, int frame, bool only_functions) {
  const Frame& inner = frame_of(frame);
  if (inner.closure.frame >= 0) return read(name, inner.closure.frame, only_functions);
  if (inner.in_prelude &&
      (find_builtin(name) != nullptr || (only_functions && (is_defined(name) || cx_.host().is_generic(name)))))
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

  if (cx_.host().inspect(object).is_loop_variable) cx_.refuse_dependence(name);
  return globals_[key] = import_object(cx_, object);
}

void Interpreter::assign(const std::string& name, RValue value, int frame, std::shared_ptr<const Origin> origin) {
  frame_of(frame);
  Binding& binding = state_.edit(frame).variables[name];
  binding.is_set = cx_.boolean(true);
  binding.value = std::move(value);
  binding.origin = std::move(origin);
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
    if (!found->second.is_formal && !cx_.speculate(found->second.is_set, "`" + name + "` is set")) break;
    return outer_assignments_.emplace_back(frame, name).first;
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
