// The little text that is made while running. All other text is made by the host, before the run.
#include <algorithm>
#include <regex>

#include "rlang/builtins.hpp"
#include "rlang/deferred_strings.hpp"
#include "rlang/purity.hpp"

namespace clstats::rlang {
namespace {

Speculation text_is_only_shown() { return {nullptr, nullptr, "text is only shown"}; }

Value part_of_text(const RValue& text, std::size_t k) { return std::get<Vector>(list_in(text)->fields[k]).data; }

void append(Call& call, Message& message, const RValue& piece, const std::string& format = "") {
  Context& cx = call.cx;
  if (representation_of(piece) == "text") {
    const ir::Literal* site = ir::constant_of(part_of_text(piece, 0));
    if (site == nullptr) cx.refuse("a message with computed values in it cannot become part of another");
    for (std::size_t detail = 1; const auto& part : cx.sites().at(site->bits / Site::kMaxClassLists).message) {
      if (std::holds_alternative<Shown>(message.parts.emplace_back(part)))
        message.details.push_back(part_of_text(piece, detail++));
    }
  } else {
    const Vector x = call.as_vector(
        representation_of(piece) == "factor" ? call.interpreter.apply("as.character", {piece}, call.frame) : piece);
    if (!x.is_scalar() && !cx.speculate(cx.eq(x.length, 1), "shows single values"))
      cx.refuse("only single values can go into a message");
    Value value = item(cx, x, cx.integer(0));
    if (const auto text = x.storage == Mode::Character && format.empty() ? cx.text_of(value) : std::nullopt) {
      message.parts.emplace_back(*text);
    } else {
      if (x.storage == Mode::Character) require_spelled(cx, value);
      message.parts.emplace_back(Shown{x.storage, format});
      message.details.push_back(to_real(cx, value));
    }
  }
  if (message.details.size() > ir::kMaxCheckDetails) cx.refuse("a message can show at most 4 computed values");
}

/// Strings from the host if they are wanted or cost nothing, and otherwise what `shown` makes.
RValue strings_or_text(Call& call, std::vector<Actual> actuals, const std::function<Message()>& shown) {
  Context& cx = call.cx;
  bool is_known = true;
  bool has_vectors = false;
  for (Actual& actual : actuals) {
    if (list_in(actual.value) != nullptr && representation_of(actual.value) != "text")
      actual.value = call.interpreter.apply(".pasted", {actual.value}, call.frame);
    const auto* x = std::get_if<Vector>(&actual.value);
    is_known &= x != nullptr && ir::constant_of(x->data) != nullptr;
    has_vectors |= x != nullptr && !x->is_scalar();
  }
  const bool has_text =
      std::ranges::any_of(actuals, [](const Actual& actual) { return representation_of(actual.value) == "text"; });
  if (has_vectors || (!has_text && (is_known || cx.is_demanded(text_is_only_shown())))) {
    if (auto strings = call_by_item(call.interpreter, call.name, actuals, call.frame)) return *strings;
  }
  const Message message = shown();
  return make_text(cx, cx.integer(cx.add_site(message.parts)), message.details);
}

RValue lower_paste(Call& call) {
  std::vector<Actual> actuals = call.dots();
  for (const char* formal : {"sep", "collapse"}) {
    if (call.has(formal)) actuals.push_back({.name = formal, .value = call.value(formal)});
  }
  return strings_or_text(call, actuals, [&] {
    return paste(call, call.has("sep") ? call.text("sep") : call.name == "paste" ? " " : "");
  });
}

RValue lower_sprintf(Call& call) {
  std::vector<Actual> actuals = call.dots();
  actuals.insert(actuals.begin(), {.value = call.value("fmt")});
  return strings_or_text(call, actuals, [&] {
    static const std::regex kConversion("%[-+ 0#]*[0-9]*(\\.[0-9]+)?[dieEfgGs%]|%");
    const std::string format = call.text("fmt");
    Message message;
    auto argument = call.dots().begin();
    std::string rest = format;
    for (std::smatch match; std::regex_search(rest, match, kConversion); rest = match.suffix()) {
      message.parts.emplace_back(match.prefix().str() + (match.str() == "%%" ? "%" : ""));
      if (match.str() == "%%") continue;
      if (match.str() == "%" || argument == call.dots().end())
        call.cx.refuse("this format of sprintf() cannot take computed values");
      append(call, message, (argument++)->value, match.str() == "%s" ? "" : match.str());
    }
    message.parts.emplace_back(rest);
    return message;
  });
}

Value entry_for_site(Call& call, const Values& table) {
  Context& cx = call.cx;
  return cx.read(cx.pack(ir::Scalar::Int, table),
                 cx.apply(Op::Quotient, {part_of_text(call.value("text"), 0), cx.integer(Site::kMaxClassLists)}));
}

/// The message of a condition that was caught: a string, unless it has computed values in it.
RValue lower_message_of(Call& call) {
  constexpr std::int32_t kComputed = -2;
  Context& cx = call.cx;
  Values ids;
  for (const Site& site : cx.sites()) {
    std::optional<std::string> text = "";
    for (const auto& part : site.message) {
      const auto* words = std::get_if<std::string>(&part);
      text = text && words != nullptr ? std::optional(*text + *words) : std::nullopt;
    }
    ids.push_back(text && !site.classes.empty() ? cx.string(*text) : cx.integer(kComputed));
  }
  Value id = entry_for_site(call, ids);
  const auto string = [&]() -> RValue { return scalar(cx, Mode::Character, id); };
  if (cx.speculate(cx.ne(id, kComputed), "is plain text")) return string();
  return call.interpreter.branch(cx.ne(id, kComputed), string, [&] { return call.value("text"); });
}

/// The text between two others, with a digit for each computed number.
RValue lower_wording_of(Call& call) {
  constexpr std::int32_t kHasComputedWords = -1;
  Context& cx = call.cx;
  if (representation_of(call.value("text")) != "text")
    return call.interpreter.apply("paste0", {call.value("before"), call.value("text"), call.value("after")},
                                  call.frame);
  Values ids;
  for (const Site& site : cx.sites()) {
    std::string text = call.text("before");
    bool shows_words = false;
    for (const auto& part : site.message) {
      const auto* shown = std::get_if<Shown>(&part);
      shows_words |= shown != nullptr && (shown->mode == Mode::Character || shown->mode == Mode::Logical);
      text += shown != nullptr ? "0" : std::get<std::string>(part);
    }
    ids.push_back(shows_words || site.speculation ? cx.integer(kHasComputedWords)
                                                  : cx.string(text + call.text("after")));
  }
  Value id = entry_for_site(call, ids);
  if (!cx.speculate(cx.ne(id, kHasComputedWords), "has only computed numbers")) {
    demand_strings(cx, call.value("text"));
    cx.limit(cx.ne(id, kHasComputedWords), "the device cannot read a message with computed words in it");
  }
  return scalar(cx, Mode::Character, id);
}

std::optional<RValue> in_r(Call& call) {
  return call.interpreter.host_evaluation().call(call.text(".function"), call.dots());
}

RValue lower_in_r(Call& call) {
  if (const auto result = in_r(call)) return *result;
  // Strings may be unknown only for want of a demand, which asking for their domain makes.
  for (const Actual& actual : call.dots()) {
    const auto* x = std::get_if<Vector>(&actual.value);
    if (x != nullptr && x->storage == Mode::Character) call.cx.domain_of(x->data, x->storage);
  }
  call.cx.refuse(call.has(".otherwise") ? call.text(".otherwise")
                                        : "the names and settings of this call must be known before the run");
}

/// The values that the items can have, in no order.
RValue lower_domain(Call& call) {
  Context& cx = call.cx;
  const Vector x = call.vector("x");
  Values items;
  for (const ir::Literal& each : cx.domain_of(x.data, x.storage).value_or(std::vector<ir::Literal>{}))
    items.push_back(cx.constant(each));
  if (items.empty()) return null(cx);
  return wrap(cx, x.storage, cx.integer(static_cast<std::int32_t>(items.size())), cx.pack(scalar_of(x.storage), items));
}

/// `n` names whose code is compiled only if they turn out to be used.
RValue lower_on_demand(Call& call) {
  Context& cx = call.cx;
  if (cx.is_demanded("names")) return call.interpreter.force(call.dots()[1]);
  Value length = to_integer(cx, item(cx, call.as_numbers(call.interpreter.force(call.dots()[0])), cx.integer(0)));
  return wrap(cx, Mode::Character, cx.max(length, cx.integer(0)), cx.placeholder("names", {ir::Scalar::Int, true}));
}

}  // namespace

void demand_strings(Context& cx, const RValue& value) {
  if (representation_of(value) == "text" && !cx.is_demanded(text_is_only_shown()))
    throw Demanded{{text_is_only_shown()}};
}

std::optional<RValue> call_by_item(Interpreter& interpreter, const std::string& function,
                                   const std::vector<Actual>& actuals, int frame) {
  Context& cx = interpreter.context();
  if (auto known = interpreter.host_evaluation().call(function, actuals)) return known;
  List arguments;
  Values flags;
  for (const Actual& actual : actuals) {
    flags.push_back(cx.integer(goes_by_item(function, actual.name, flags.size()) ? 1 : 0));
    arguments.names.push_back(actual.name);
    arguments.fields.push_back(actual.value);
  }
  const Vector by_item =
      wrap(cx, Mode::Logical, cx.integer(static_cast<std::int32_t>(flags.size())), cx.pack(ir::Scalar::Int, flags));
  RValue result =
      interpreter.apply(".by_item", {scalar(cx, Mode::Character, cx.string(function)), arguments, by_item}, frame);
  const auto* x = std::get_if<Vector>(&result);
  return x != nullptr && x->storage == Mode::Null ? std::nullopt : std::optional(std::move(result));
}

Message paste(Call& call, const std::string& separator) {
  Message message;
  for (const Actual& piece : call.dots()) {
    if (!message.parts.empty()) message.parts.emplace_back(separator);
    append(call, message, piece.value);
  }
  return message;
}

Builtins text_builtins() {
  return {
      {"paste", Formals{"...", "sep", "collapse"}, lower_paste},
      {"paste0", Formals{"...", "collapse"}, lower_paste},
      {"sprintf", Formals{"fmt", "..."}, lower_sprintf},
      {".message_of", Formals{"text"}, lower_message_of},
      {".wording_of", Formals{"text", "before", "after"}, lower_wording_of},
      // What R gives for a function of its own or of R/host*.R. If it cannot say, that is refused, or else NULL.
      {".in_r", Formals{".function", "...", ".otherwise"}, lower_in_r},
      {".in_r_if_known", Formals{".function", "..."}, [](Call& call) { return in_r(call).value_or(null(call.cx)); }},
      {".by_item_in_r", Formals{".function", "..."},
       [](Call& call) {
         return call_by_item(call.interpreter, call.text(".function"), call.dots(), call.frame).value_or(null(call.cx));
       }},
      {".domain", Formals{"x"}, lower_domain},
      {".on_demand", kSpecialForm, lower_on_demand},
      // The items as doubles, with strings as their places in the program's table.
      {".cells", Formals{"x"},
       [](Call& call) {
         return map(call.cx, without_attributes(call.cx, call.vector("x")), Mode::Double,
                    [&](Value x) { return to_real(call.cx, x); });
       }},
  };
}

}  // namespace clstats::rlang
