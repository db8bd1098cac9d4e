// Printing and progress bars, which are skipped. What their arguments do besides making text is still done.
#include <algorithm>

#include "rlang/builtins.hpp"
#include "rlang/purity.hpp"

namespace clstats::rlang {
namespace {

void evaluate_for_effects(Call& call, const Expr& code, int frame) {
  if (code.kind == Expr::Kind::Constant || code.kind == Expr::Kind::Function) return;
  Interpreter& interpreter = call.interpreter;
  const std::string& head = code.kind == Expr::Kind::Call ? code.head->name : "";
  if (is_elementwise(head) || head == "format" || head == "conditionMessage") {
    for (const Actual& part : interpreter.expand(code.arguments, frame)) {
      if (!part.is_empty()) evaluate_for_effects(call, *part.expr, part.frame);
    }
    return;
  }
  const auto evaluate = [&] { return interpreter.evaluate(code, frame, Use::Effect); };
  // The refusal stands if the code, or a function of the user's that it calls, could change a variable.
  const bool may_assign = contains(code, [&](const Expr& part) {
    const Binding* local = part.kind == Expr::Kind::Symbol ? interpreter.find_binding(part.name, frame) : nullptr;
    return is_assignment(part) || (local != nullptr && std::holds_alternative<Closure>(local->value));
  });
  may_assign ? void(evaluate())
             : void(interpreter.unless_refused({code.source, call.cx.source().code, "can be evaluated"}, evaluate));
}

void skip(Call& call, std::span<const Actual> arguments) {
  for (const Actual& actual : arguments) {
    const bool is_console =
        actual.expr != nullptr && (actual.expr->is_call_to("stdout") || actual.expr->is_call_to("stderr"));
    if (actual.name == "file" && !is_console)
      call.cx.refuse("the device cannot write to a file; return the values, and do that afterwards");
    if (actual.expr != nullptr && !actual.has_value()) evaluate_for_effects(call, *actual.expr, actual.frame);
  }
  if (call.cx.is_reached() != false) call.cx.note_skipped_output(call.name);
}

RValue lower_skipped(Call& call) {
  skip(call, call.dots());
  return null(call.cx);
}

RValue lower_without_value(Call& call) {
  skip(call, call.dots());
  return Unusable{"the value of `" + call.name + "()`, which is skipped"};
}

RValue lower_write_lines(Call& call) {
  Matched matched = match_arguments(call.cx, {"text", "con", "sep"}, call.dots());
  std::vector<Actual> arguments;
  for (auto& [formal, actual] : matched.named) arguments.emplace_back(actual).name = formal == "con" ? "file" : formal;
  skip(call, arguments);
  return null(call.cx);
}

/// The time can go into output that is skipped, and nowhere else.
RValue lower_clock(Call& call) {
  return Unusable{"the value of `" + call.name + "()`, which the device does not know"};
}

/// For R/for-rewrite.R.
RValue lower_running_value(Call& call) {
  return Unusable{"the value that `" + call.text("name") + "` has so far, which depends on the earlier iterations"};
}

RValue lower_print(Call& call) {
  if (call.use == Use::Effect || call.dots().empty()) return lower_skipped(call);
  skip(call, std::span(call.dots()).subspan(1));
  return call.interpreter.force(call.dots()[0]);
}

RValue lower_message(Call& call) {
  if (!call.interpreter.conditions().handles_messages()) return lower_skipped(call);
  return call.interpreter.call(BuiltinFunction{".message"}, call.dots(), call.frame);
}

RValue lower_with_progress(Call& call) {
  const Matched matched = match_arguments(call.cx, {"expr", "..."}, call.dots());
  skip(call, matched.dots);
  return matched.named.contains("expr") ? call.interpreter.force(matched.named.at("expr")) : null(call.cx);
}

RValue lower_close(Call& call) {
  const auto* bar = std::get_if<Unusable>(&call.value("con"));
  if (bar == nullptr || bar->source != nullptr)
    call.cx.refuse("close() takes only a progress bar that the function has made");
  return null(call.cx);
}

}  // namespace

Builtins output_builtins() {
  return {
      {"print", kSpecialForm, lower_print},
      {"cat", kSpecialForm, lower_skipped},
      {"message", kSpecialForm, lower_message},
      {"flush.console", kSpecialForm, lower_skipped},
      {"browser", kSpecialForm, lower_skipped},
      {"str", kSpecialForm, lower_skipped},
      {"writeLines", kSpecialForm, lower_write_lines},
      {"Sys.time", kSpecialForm, lower_clock},
      {"proc.time", kSpecialForm, lower_clock},
      {"gc", kSpecialForm, lower_without_value},
      {"txtProgressBar", kSpecialForm, lower_without_value},
      {"setTxtProgressBar", kSpecialForm, lower_without_value},
      {"setWinProgressBar", kSpecialForm, lower_without_value},
      {".running_value", Formals{"name"}, lower_running_value},
      {"close", Formals{"con"}, lower_close},
      {"shiny::incProgress", kSpecialForm, lower_skipped},
      {"shiny::withProgress", kSpecialForm, lower_with_progress},
  };
}

}  // namespace clstats::rlang
