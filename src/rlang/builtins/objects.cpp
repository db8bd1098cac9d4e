// Classes, and the parts of instances. inst/prelude/objects.R builds attributes on these.
#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/generics.hpp"
#include "rlang/import.hpp"

namespace clstats::rlang {
namespace {

Vector strings_of(Context& cx, const std::vector<std::string>& texts) {
  Values ids;
  for (const std::string& text : texts) ids.push_back(cx.string(text));
  return ids.empty() ? null(cx)
                     : wrap(cx, Mode::Character, cx.integer(static_cast<std::int32_t>(ids.size())),
                            cx.pack(ir::Scalar::Int, ids));
}

Classes class_attribute(Call& call, const RValue& x) {
  if (const auto* instance = std::get_if<Instance>(&x)) return instance->classes;
  if (const auto* closure = std::get_if<Closure>(&x); closure != nullptr && closure->source != nullptr)
    return call.cx.host().inspect(closure->source).classes;
  if (std::holds_alternative<Unusable>(x)) call.as_vector(x);
  return {};
}

RValue lower_representation(Call& call) {
  const RValue& x = call.value("x");
  const bool is_plain = !is_function(x) && list_in(x) == nullptr;
  if (is_plain) call.vector("x");
  return strings_of(call.cx, {is_plain ? "atomic" : is_function(x) ? "function" : representation_of(x)});
}

RValue lower_instance(Call& call) {
  return Instance{call.text("representation"), with_fields(call.cx, std::get<List>(call.value("parts"))),
                  call.has("classes") ? known_strings(call, call.value("classes"), "a class") : Classes{}};
}

/// It is a constant wherever it can be, so that the branches of other classes are not compiled.
RValue lower_inherits(Call& call) {
  constexpr std::array kImplicit{"matrix",  "array",   "function", "list",     "NULL",
                                 "logical", "integer", "numeric",  "character"};
  Context& cx = call.cx;
  const Classes classes = with_superclasses(class_attribute(call, call.value("x")));
  const auto wanted = known_strings(call, call.value("what"), "`what`");
  const auto is_among = [&](const auto& names) { return std::ranges::find_first_of(wanted, names) != wanted.end(); };
  if (!classes.empty() || !is_among(kImplicit)) return logical_scalar(cx, cx.boolean(is_among(classes)));
  return call.interpreter.apply(".inherits_implicitly", {call.value("x"), call.value("what")}, call.frame);
}

RValue lower_use_method(Call& call) {
  Interpreter& interpreter = call.interpreter;
  const Frame frame = interpreter.frame_of(call.frame);
  if (frame.closure.function == nullptr || frame.closure.function->arguments.empty())
    call.cx.refuse("UseMethod() needs a function with arguments around it");
  const std::string& first = frame.closure.function->arguments[0].name;
  const std::string variable = first == "..." ? "..1" : first;
  const RValue object = call.has("object") ? call.value("object") : interpreter.find_variable(variable, call.frame);
  const std::string generic = call.text("generic");
  const RValue result = interpreter.split(object, [&](const RValue& each) {
    Dispatch dispatch{generic,      {},    interpreter.arguments_of(call.frame),
                      frame.caller, false, interpreter.environment_of(call.frame)};
    for (Actual& actual : dispatch.actuals) {
      if (!call.has("object") && actual.expr != nullptr && actual.expr->is_symbol(variable)) {
        actual.value = each;
        dispatch.object = &actual - dispatch.actuals.data();
      }
    }
    const auto for_classes = [&](Classes classes) {
      dispatch.classes = std::move(classes);
      return interpreter.dispatch(dispatch, Use::Result);
    };
    if (std::holds_alternative<Unusable>(each)) call.as_vector(each);
    return interpreter.with_classes(each, for_classes);
  });
  return interpreter.leave_function(result, call.frame);
}

/// Arguments are passed on as they came. Those named here replace them, or are added.
RValue lower_next_method(Call& call) {
  Interpreter& interpreter = call.interpreter;

  const auto dispatch = interpreter.frame_of(call.frame).dispatch;
  if (dispatch == nullptr) call.cx.refuse("NextMethod() must be called by a method that a generic has chosen");
  Dispatch next = *dispatch;

  for (const Actual& extra : call.dots()) {
    const auto same =
        extra.name.empty() ? next.actuals.end() : std::ranges::find(next.actuals, extra.name, &Actual::name);
    (same != next.actuals.end() ? *same : next.actuals.emplace_back()) = extra;
  }
  return interpreter.dispatch(std::move(next), Use::Result);
}

RValue lower_omits(Call& call) {
  const auto names = known_strings(call, call.value("names"), "an attribute's name");
  call.cx.omitted_attributes.insert(names.begin(), names.end());
  return null(call.cx);
}

}  // namespace

Builtins object_builtins() {
  return {
      {"oldClass", Formals{"x"},
       [](Call& call) { return strings_of(call.cx, class_attribute(call, call.value("x"))); }},
      {"inherits", Formals{"x", "what"}, lower_inherits},
      {"UseMethod", Formals{"generic", "object"}, lower_use_method, kHolds},
      {"NextMethod", Formals{"generic", "object", "..."}, lower_next_method, kHolds},
      {".representation", Formals{"x"}, lower_representation},
      {".instance", Formals{"representation", "parts", "classes"}, lower_instance},
      {".parts", Formals{"x"},
       [](Call& call) {
         const auto* instance = std::get_if<Instance>(&call.value("x"));
         if (instance == nullptr) call.cx.refuse("this cannot be " + describe(call.value("x")));
         return instance->parts;
       }},
      // Says that R's value has attributes which ours lacks, so that asking for them is refused.
      {".omits", Formals{"names"}, lower_omits},
      {".note_titles", Formals{"x"},
       [](Call& call) {
         note_titles(call.cx, call.vector("x"));
         return null(call.cx);
       }},
      {".may_have_titles", Formals{"x"},
       [](Call& call) { return logical_scalar(call.cx, call.cx.boolean(may_have_titles(call.cx, call.vector("x")))); }},
      {".omitted", Formals{},
       [](Call& call) {
         return strings_of(call.cx, {call.cx.omitted_attributes.begin(), call.cx.omitted_attributes.end()});
       }},
  };
}

}  // namespace clstats::rlang
