// stop(), warning() and the little text that is made on the way.
#include <algorithm>
#include <iomanip>
#include <sstream>

#include "rlang/builtins.hpp"
#include "rlang/scoped.hpp"

namespace clstats::rlang {
namespace {

void append(Call& call, Message& message, const RValue& piece) {
  if (const auto* inner = std::get_if<Message>(&piece)) {
    message.parts.insert(message.parts.end(), inner->parts.begin(), inner->parts.end());
    message.details.insert(message.details.end(), inner->details.begin(), inner->details.end());
  } else {
    const Vector x = call.as_vector(piece);
    if (!x.is_scalar()) call.cx.refuse("only single values can go into a message");
    if (const auto text = x.storage == Mode::Character ? call.cx.text_of(x.data) : std::nullopt) {
      message.parts.emplace_back(*text);
    } else {
      message.parts.emplace_back(x.storage);
      message.details.push_back(to_real(call.cx, x.data));
    }
  }
  if (message.details.size() > ir::kMaxCheckDetails) call.cx.refuse("a message can show at most 4 computed values");
}

Message paste(Call& call, const std::string& separator) {
  Message message;
  for (const Actual& piece : call.dots()) {
    if (!message.parts.empty()) message.parts.emplace_back(separator);
    append(call, message, piece.value);
  }
  return message;
}

RValue lower_warning(Call& call) {
  const Message message = paste(call, "");
  if (!message.details.empty())
    call.cx.refuse("a warning is raised once for all elements, so it cannot show computed values");
  std::string text;
  for (const auto& part : message.parts) text += std::get<std::string>(part);
  call.cx.warn_if(call.cx.boolean(true), text);
  return scalar(call.cx, Mode::Character, call.cx.string(text));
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

RValue lower_suppress_warnings(Call& call) {
  if (call.dots().size() != 1) call.cx.refuse("suppressWarnings() takes only an expression");
  const Scoped muted(call.cx.warnings_are_muted, true);
  return call.interpreter.force(call.dots()[0]);
}

/// The names that quantile() gives its results.
RValue lower_percentages(Call& call) {
  Context& cx = call.cx;
  const Vector probs = widen(cx, call.numbers("probs"), Mode::Double);
  const auto with_ids = [&](Value ids) { return wrap(cx, Mode::Character, probs.length, ids); };
  const bool is_plain = probs.is_scalar() || ir::defined_by(probs.data, ir::Kind::Pack) != nullptr;
  if (!is_plain && !cx.is_demanded("names")) return with_ids(cx.placeholder("names", {ir::Scalar::Int, true}));
  const auto known = cx.specialize_items(probs);
  const auto is_fixed_point = [](ir::Literal p) { return p.real() >= 1e-4 || p.real() == 0; };
  if (!known || !std::ranges::all_of(*known, is_fixed_point)) {
    return with_ids(cx.refuse_if_used("these quantiles' names are not known before running; use `names = FALSE`",
                                      {ir::Scalar::Int, true}));
  }
  // From a hundred on, R gives all of them the same number of decimals.
  if (known->size() >= 100)
    return with_ids(cx.refuse_if_used("so many quantiles need `names = FALSE`", {ir::Scalar::Int, true}));
  Values ids;
  for (const ir::Literal& p : *known) {
    std::ostringstream text;
    text << std::setprecision(7) << 100 * p.real() << '%';
    ids.push_back(cx.string(text.str()));
  }
  return with_ids(cx.pack(ir::Scalar::Int, ids));
}

}  // namespace

Builtins condition_builtins() {
  return {
      {"stop", Formals{"...", "call.", "domain"}, [](Call& call) -> RValue { call.cx.fail(paste(call, "")); }},
      {"warning", Formals{"...", "call.", "immediate.", "domain"}, lower_warning},
      {"paste", Formals{"...", "sep", "collapse"},
       [](Call& call) { return paste(call, call.has("sep") ? call.text("sep") : " "); }},
      {"stopifnot", kSpecialForm, lower_stopifnot},
      {"suppressWarnings", kSpecialForm, lower_suppress_warnings},

      {".percentages", Formals{"probs"}, lower_percentages},
      {"paste0", Formals{"...", "collapse"}, [](Call& call) { return paste(call, ""); }},
  };
}

}  // namespace clstats::rlang
