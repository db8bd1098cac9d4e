// stop(), warning() and the little text that is made on the way.
#include <iomanip>
#include <sstream>

#include "rlang/builtins.hpp"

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

/// The names that quantile() gives its results.
RValue lower_percentages(Call& call) {
  Context& cx = call.cx;
  const Vector probs = call.numbers("probs");
  return make_vector(cx, Mode::Character, probs.length, [&](Value i) {
    const auto known = cx.peek(to_real(cx, item(cx, probs, i)));
    if (!known || !(known->real() >= 1e-4 || known->real() == 0)) {
      return cx.refuse_if_used("these quantiles' names are not known before running; use `names = FALSE`",
                               {ir::Scalar::Int});
    }
    std::ostringstream text;
    text << std::setprecision(7) << 100 * known->real() << '%';
    return cx.string(text.str());
  });
}

}  // namespace

Builtins condition_builtins() {
  return {
      {"stop", Formals{"...", "call.", "domain"}, [](Call& call) -> RValue { call.cx.fail(paste(call, "")); }},
      {"warning", Formals{"...", "call.", "immediate.", "domain"}, lower_warning},
      {"paste", Formals{"...", "sep", "collapse"},
       [](Call& call) { return paste(call, call.has("sep") ? call.text("sep") : " "); }},
      {".percentages", Formals{"probs"}, lower_percentages},
      {"paste0", Formals{"...", "collapse"}, [](Call& call) { return paste(call, ""); }},
  };
}

}  // namespace clstats::rlang
