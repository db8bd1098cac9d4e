// Methods for lists and for the few classes that we know. As in R, `f(x)` calls `f.class(x)` if there is one, here
// among the builtins or in the prelude. Nothing else accepts an instance, so what has no method is refused.
#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/import.hpp"

namespace clstats::rlang {
namespace {

constexpr std::array kClasses{"list",      "factor", "data.frame", "picked", "ragged",
                              "unsettled", "record", "formula",    "subRef"};

std::string why_not_compiled(const std::string& name) {
  const std::string call = "`" + name + "()`";
  for (const char* each : {"print", "cat", "message", "readline", "readLines", "writeLines", "scan", "read.csv",
                           "write.csv", "readRDS", "saveRDS", "plot"}) {
    if (name == each)
      return call + " does input or output, which the device cannot; return the values, and do that afterwards";
  }
  if (name == "assign")
    return "elements run in parallel, so none can assign outside the function; return the value instead";
  if (name == "set.seed") return call + " belongs before the call, where it decides the draws of every element";
  if (name == "Recall") return "recursion cannot run on the device; write it as a loop";
  return call + " is not among the functions that run on the device";
}

}  // namespace

bool Interpreter::is_defined(const std::string& name) {
  return find_builtin(name) != nullptr || cx_.host().find_in_prelude(name) != nullptr;
}

std::string Interpreter::choose_method(const std::string& name, std::vector<Actual>& actuals) {
  const Builtin* row = find_builtin(name);
  const bool is_strict = row != nullptr && row->formals;
  const auto is_generic = [&] {
    return is_defined(name) &&
           std::ranges::any_of(kClasses, [&](const char* each) { return is_defined(name + "." + each); });
  };
  if (!is_strict && (row != nullptr || !is_generic())) return name;

  // Either operand of an operator chooses the method; otherwise the first argument does.
  const std::size_t choosers = is_strict && !row->formals->empty() && row->formals->front() == "e1" ? 2 : 1;
  for (std::size_t k = 0; k < std::min(choosers, actuals.size()); ++k) {
    Actual& actual = actuals[k];
    if (actual.is_empty() || !(is_strict || actual.name.empty() || actual.name == "x" || actual.name == "X")) break;
    actual.value = force(actual);
    const std::string class_name = class_of(actual.value);
    if (!class_name.empty() && is_defined(name + "." + class_name)) return name + "." + class_name;
    // It is not even known to be a list, as other instances are.
    if (class_name == "unsettled" && name != ".parts") cx_.refuse("this is " + describe(actual.value));
  }
  return name;
}

RValue Interpreter::call_builtin(const std::string& generic, std::vector<Actual> actuals, int frame, Use use) {
  const std::string name = choose_method(generic, actuals);
  if (const Builtin* row = find_builtin(name)) {
    Call call(*this, *row, std::move(actuals), frame, use);
    return row->lower(call);
  }
  Handle definition = cx_.host().find_in_prelude(name);
  if (definition == nullptr) cx_.refuse(why_not_compiled(name));
  return call(import_object(cx_, definition), std::move(actuals), frame, use);
}

RValue Interpreter::apply(const std::string& name, const std::vector<RValue>& values, int frame) {
  std::vector<Actual> actuals;
  for (const RValue& value : values) actuals.push_back({.value = value});
  return call_builtin(name, std::move(actuals), frame, Use::Result);
}

}  // namespace clstats::rlang
