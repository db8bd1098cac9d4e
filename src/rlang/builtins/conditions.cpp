// Raising conditions, and handling them. rlang/conditions.hpp says how.
#include <algorithm>

#include "rlang/builtins.hpp"

namespace clstats::rlang {
namespace {

using Severity = Condition::Severity;

/// The one that is given, or else a plain one with the arguments as its message.
Condition condition_of(Call& call, Severity severity) {
  Conditions& conditions = call.interpreter.conditions();
  const auto* given = call.dots().size() == 1 ? std::get_if<Instance>(&call.dots()[0].value) : nullptr;
  if (given == nullptr || std::ranges::count(given->classes, "condition") == 0) {
    Message message = paste(call, "");
    if (severity == Severity::Message) message.parts.emplace_back("\n");
    return conditions.make(severity, message);
  }
  if (given->representation == "record") {
    Values parts;
    for (const RValue& part : list_in(given->parts.fields[0])->fields) parts.push_back(std::get<Vector>(part).data);
    return {severity, given->classes, parts[0], Values(parts.begin() + 1, parts.end())};
  }
  static const Builtin kJoin{"paste0", Formals{"..."}, {}};
  Call text(call.interpreter, kJoin, {{.value = call.interpreter.apply("conditionMessage", {*given}, call.frame)}},
            call.frame, Use::Result);
  Condition condition = conditions.make(severity, paste(text, ""), given->classes);
  condition.object = *given;
  return condition;
}

Builtin signaller(const std::string& name, const Formals& formals, Severity severity) {
  return {name, formals, [=](Call& call) -> RValue {
            const Condition condition = condition_of(call, severity);
            call.interpreter.conditions().signal(condition);
            if (severity != Severity::Warning || call.use == Use::Effect) return null(call.cx);
            return call.interpreter.apply(".message_of", {make_text(call.cx, condition.site, condition.details)},
                                          call.frame);
          }};
}

RValue lower_stopifnot(Call& call) {
  Context& cx = call.cx;
  for (const Actual& actual : call.dots()) {
    if (actual.name == "exprs" || actual.name == "exprObject" || actual.name == "local")
      cx.refuse("the argument `" + actual.name + "` is not supported");
    const Vector x = call.as_numbers(dereference(call.interpreter, call.interpreter.force(actual)));
    Value is_logical = cx.eq(x.mode, mode_value(cx, Mode::Logical));
    Value all_true = cx.reduce(x.length, cx.monoid(Op::And, cx.boolean(true)),
                               [&](Value i) { return Values{cx.eq(to_logical(cx, item(cx, x, i)), 1)}; })[0];
    Value passes = cx.both(is_logical, all_true);
    const bool has_code = actual.expr != nullptr && actual.expr->source != nullptr;
    const std::string code = has_code ? cx.host().deparse(actual.expr->source) : "an argument";
    Value is_single = cx.either(cx.le(x.length, cx.integer(1)), cx.invert(is_logical));
    cx.require(cx.either(passes, is_single), actual.name.empty() ? code + " are not all TRUE" : actual.name);
    cx.require(passes, actual.name.empty() ? code + " is not TRUE" : actual.name);
  }
  return null(cx);
}

RValue value_of(Call& call, const Matched& matched) {
  const auto expr = matched.named.find("expr");
  if (expr == matched.named.end()) return null(call.cx);
  const Actual& code = expr->second;
  return code.has_value() ? code.value : call.interpreter.evaluate(*code.expr, code.frame, call.use);
}

std::vector<Actual> handlers_of(Call& call, const Matched& matched) {
  std::vector<Actual> handlers = matched.dots;
  for (Actual& handler : handlers) {
    if (handler.name.empty() || handler.is_empty())
      call.cx.refuse("a handler must be named after a class of condition");
    handler.value = call.interpreter.force(handler);
  }
  return handlers;
}

/// As in R, a later handler encloses the earlier ones.
RValue lower_try_catch(Call& call) {
  Interpreter& interpreter = call.interpreter;
  const Matched matched = match_arguments(call.cx, {"expr", "...", "finally"}, call.dots());
  const std::vector<Actual> handlers = handlers_of(call, matched);
  const std::function<RValue(std::size_t)> under = [&](std::size_t count) {
    if (count == 0) return value_of(call, matched);
    const Actual& handler = handlers[count - 1];
    const auto handle = [&](const RValue& condition) {
      return interpreter.call(handler.value, {{.value = condition}}, call.frame, call.use);
    };
    return interpreter.conditions().try_catch(handler.name, handle, [&] { return under(count - 1); });
  };
  const auto finally = matched.named.find("finally");
  if (finally == matched.named.end() || finally->second.has_value()) return under(handlers.size());
  return interpreter.with_cleanups({finally->second}, -1, [&] { return under(handlers.size()); });
}

RValue lower_with_calling_handlers(Call& call) {
  const Matched matched = match_arguments(call.cx, {"expr", "..."}, call.dots());
  return call.interpreter.conditions().with_calling_handlers(handlers_of(call, matched),
                                                             [&] { return value_of(call, matched); });
}

Builtin suppressor(const std::string& name, const std::string& class_name) {
  return {name, kSpecialForm, [=](Call& call) {
            const Matched matched = match_arguments(call.cx, {"expr", "classes"}, call.dots());
            const auto classes = matched.named.find("classes");
            const std::string muffled =
                classes != matched.named.end() ? call.as_text(call.interpreter.force(classes->second)) : class_name;
            return call.interpreter.conditions().muffle(muffled, [&] { return value_of(call, matched); });
          }};
}

RValue lower_invoke_restart(Call& call) {
  const std::string name = call.text("r");
  if (name != "muffleWarning" && name != "muffleMessage")
    call.cx.refuse("the only restarts are \"muffleWarning\" and \"muffleMessage\"");
  call.interpreter.conditions().muffle_current(name == "muffleWarning" ? Severity::Warning : Severity::Message);
}

RValue lower_on_exit(Call& call) {
  const Matched matched = match_arguments(call.cx, {"expr", "add", "after"}, call.dots());
  const auto flag = [&](const char* name, bool otherwise) {
    if (!matched.named.contains(name)) return otherwise;
    const auto known = call.cx.specialize(
        call.single(call.as_numbers(call.interpreter.force(matched.named.at(name))), "invalid argument"));
    if (!known) call.cx.refuse("`" + std::string(name) + "` must be the same for every element");
    return known->bits != 0;
  };
  const bool adds = flag("add", false);
  const bool comes_after = flag("after", true);
  std::vector<Actual>& cleanups = call.interpreter.cleanups_of(call.frame);
  if (!adds) cleanups.clear();
  if (matched.named.contains("expr") && matched.named.at("expr").expr != nullptr)
    cleanups.insert(comes_after ? cleanups.end() : cleanups.begin(), matched.named.at("expr"));
  return null(call.cx);
}

}  // namespace

Builtins condition_builtins() {
  return {
      signaller("stop", {"...", "call.", "domain"}, Severity::Error),
      signaller("warning", {"...", "call.", "immediate.", "domain"}, Severity::Warning),
      signaller(".message", {"...", "domain", "appendLF"}, Severity::Message),
      {"stopifnot", kSpecialForm, lower_stopifnot},
      {"tryCatch", kSpecialForm, lower_try_catch},
      {"withCallingHandlers", kSpecialForm, lower_with_calling_handlers},
      suppressor("suppressWarnings", "warning"),
      suppressor("suppressMessages", "message"),
      suppressor("suppressPackageStartupMessages", "packageStartupMessage"),
      {"invokeRestart", Formals{"r"}, lower_invoke_restart},
      {"on.exit", kSpecialForm, lower_on_exit},
  };
}

}  // namespace clstats::rlang
