#include "rlang/conditions.hpp"

#include <algorithm>

#include "rlang/interpreter.hpp"
#include "rlang/scoped.hpp"
#include "rlang/vectors.hpp"

namespace clstats::rlang {
namespace {

Classes simple_classes(Condition::Severity severity) {
  if (severity == Condition::Severity::Error) return {"simpleError", "error", "condition"};
  if (severity == Condition::Severity::Warning) return {"simpleWarning", "warning", "condition"};
  return {"simpleMessage", "message", "condition"};
}

/// A warning is raised once for all elements, so it has dots for its computed values, unless a handler will read it.
std::string plain_text(Context& cx, const Condition& warning, bool is_read) {
  const ir::Literal* site = ir::constant_of(warning.site);
  if (site == nullptr) cx.refuse("a warning that was caught cannot be raised again");
  std::string text;
  for (const auto& part : cx.sites().at(site->bits / Site::kMaxClassLists).message) {
    const auto* words = std::get_if<std::string>(&part);
    if (words == nullptr && is_read) cx.refuse("a handler outside this apply cannot see computed values in a warning");
    text += words != nullptr ? *words : "...";
  }
  return text;
}

}  // namespace

Instance make_text(Context& cx, Value site, Values details) {
  details.resize(ir::kMaxCheckDetails, cx.real(0));
  Instance text{"text", {{"site"}, {scalar(cx, Mode::Integer, site)}}};
  for (Value detail : details) {
    text.parts.names.emplace_back();
    text.parts.fields.emplace_back(scalar(cx, Mode::Double, detail));
  }
  return text;
}

Condition Conditions::make(Severity severity, const Message& message, Classes classes) const {
  Context& cx = interpreter_.context();
  if (classes.empty()) classes = simple_classes(severity);
  return {severity, classes, cx.integer(cx.add_site(message.parts, classes)), message.details};
}

RValue Conditions::object_of(const Condition& condition) const {
  if (!std::holds_alternative<std::monostate>(condition.object)) return condition.object;
  return Instance{
      "record", {{".text"}, {make_text(interpreter_.context(), condition.site, condition.details)}}, condition.classes};
}

const Conditions::Handler* Conditions::innermost(const Classes& classes) const {
  const auto found = std::find_if(handlers_.rbegin(), handlers_.rend(), [&](const Handler& handler) {
    return std::ranges::count(classes, handler.class_name) > 0;
  });
  return found != handlers_.rend() ? &*found : nullptr;
}

bool Conditions::is_in_reach(const Handler& handler) const {
  return handler.block != nullptr && interpreter_.can_jump_out_to(*handler.block);
}

bool Conditions::catches_anything() const {
  const auto found = std::find_if(handlers_.rbegin(), handlers_.rend(),
                                  [](const Handler& handler) { return handler.action != Handler::Action::Muffle; });
  return found != handlers_.rend() && is_in_reach(*found);
}

bool Conditions::collects_warnings() const {
  const Handler* handler = innermost(simple_classes(Severity::Warning));
  return handler != nullptr && handler->action == Handler::Action::Call && is_in_reach(*handler);
}

void Conditions::raise_unless(Value ok, const Condition& condition) {
  raised_.emplace(condition.severity, condition.classes);
  interpreter_.context().raise(ok, condition.site, condition.details);
}

void Conditions::pass_to_handlers(const Condition& condition) {
  Context& cx = interpreter_.context();
  bool leaves = condition.severity == Severity::Error;
  bool is_handled_later = false;
  for (std::size_t k = handlers_.size(); k-- > 0;) {
    const Handler handler = handlers_[k];
    if (std::ranges::count(condition.classes, handler.class_name) == 0) continue;
    if (handler.action == Handler::Action::Muffle) {
      if (leaves) continue;
      return;
    }
    if (!is_in_reach(handler)) {
      leaves |= handler.action == Handler::Action::Exit;
      is_handled_later = true;
      break;
    }
    if (handler.action == Handler::Action::Exit)
      interpreter_.jump(*handler.target, ir::Kind::Exit, object_of(condition));
    below(handler.outer_count, [&] {
      return interpreter_.call(handler.function, {{.value = object_of(condition)}}, cx.where.user_frame, Use::Effect);
    });
  }
  if (leaves) {
    raise_unless(cx.boolean(false), condition);
    throw Diverged{};
  }
  if (condition.severity == Severity::Warning)
    cx.warn(cx.boolean(true), cx.add_warning(plain_text(cx, condition, is_handled_later)));
}

void Conditions::signal(const Condition& condition) {
  ++signal_count_;
  deliver_pending();
  const Handler* handler = innermost(condition.classes);
  if (condition.severity == Severity::Error || handler == nullptr || handler->action != Handler::Action::Call)
    return pass_to_handlers(condition);
  interpreter_.scope([&](Target& muffled) {
    const Scoped restart(restarts_[condition.severity], &muffled);
    pass_to_handlers(condition);
    return RValue{};
  });
}

void Conditions::muffle_current(Severity severity) {
  Target* restart = restarts_[severity];
  if (restart == nullptr)
    interpreter_.context().fail({{std::string("no 'restart' '") +
                                  (severity == Severity::Warning ? "muffleWarning" : "muffleMessage") + "' found"},
                                 {}});
  interpreter_.jump(*restart, ir::Kind::Exit, {});
}

void Conditions::signal_unless(Value ok, const Condition& condition) {
  ++signal_count_;
  const Handler* handler = innermost(condition.classes);
  if (handler == nullptr || !is_in_reach(*handler)) return raise_unless(ok, condition);
  interpreter_.diverge_if(interpreter_.context().invert(ok), [&, earlier = pending_] {
    pending_ = earlier;
    signal(condition);
  });
}

void Conditions::warn_if(Value condition, const std::string& message) {
  Context& cx = interpreter_.context();
  ++signal_count_;
  const Handler* handler = innermost(simple_classes(Severity::Warning));
  if (handler != nullptr && handler->action == Handler::Action::Muffle) return;
  if (handler != nullptr && handler->action == Handler::Action::Exit)
    return signal_unless(cx.invert(condition), make(Severity::Warning, {{message}, {}}));
  if (!collects_warnings()) return cx.warn(condition, cx.add_warning(message));
  const auto same = std::ranges::find(pending_, message, &decltype(pending_)::value_type::first);
  if (same == pending_.end()) return void(pending_.emplace_back(message, condition));
  same->second = cx.either(same->second, condition);
}

void Conditions::deliver_pending() {
  for (const auto& warning : std::exchange(pending_, {})) {
    const auto deliver = [&] {
      signal(make(Severity::Warning, {{warning.first}, {}}));
      return RValue{};
    };
    interpreter_.branch(warning.second, deliver, [] { return RValue{}; });
  }
}

RValue Conditions::with_own_pending(const Path& body) {
  const Scoped own(pending_, {});
  RValue value = body();
  deliver_pending();
  return value;
}

Values Conditions::resignal(Values results, bool has_warnings) {
  Context& cx = interpreter_.context();
  const ir::Caught caught(results);
  for (std::int32_t k = 0; has_warnings && k < std::ssize(cx.warnings()); ++k) {
    Value bit = cx.integer(static_cast<std::int32_t>(1U << k));
    warn_if(cx.ne(cx.both(caught.warnings, bit), 0), std::string(cx.warnings()[k]));
  }
  auto kinds = raised_;
  std::erase_if(kinds, [&](const auto& kind) {
    const Handler* handler = innermost(kind.second);
    return kind.first != Severity::Error && (handler == nullptr || handler->action != Handler::Action::Exit);
  });
  Value failed = cx.ne(caught.site, ir::Caught::kNoError);
  for (std::size_t left = kinds.size(); const auto& [severity, classes] : kinds) {
    const auto list =
        static_cast<std::int32_t>(std::ranges::find(cx.class_lists(), classes) - cx.class_lists().begin());
    Value matches =
        --left == 0 ? failed : cx.eq(cx.apply(Op::Remainder, {caught.site, cx.integer(Site::kMaxClassLists)}), list);
    signal_unless(cx.invert(matches), {severity, classes, caught.site, caught.details});
  }
  results.resize(results.size() - ir::Caught::kCount);
  return results;
}

Values Conditions::contain(ir::Node& node) {
  if (!catches_anything()) return node.results;
  Context& cx = interpreter_.context();
  const ir::Effects effects = ir::effects_of(node);
  const bool collects = effects.warns && collects_warnings();
  if (!effects.raises && !collects) return node.results;
  if (cx.is_differentiating)
    cx.refuse("a gradient cannot pass through a handler for conditions that whole vectors raise");
  return resignal(cx.enclose_in_try(node, collects), collects);
}

Values Conditions::contain(const std::function<Values()>& code) {
  if (!catches_anything()) return code();
  const bool collects = collects_warnings();
  return resignal(interpreter_.context().try_region(collects, code), collects);
}

RValue Conditions::with(std::vector<Handler> added, const Path& body) {
  deliver_pending();
  for (const Handler& handler : added) {
    if (handler.class_name == "error" || handler.class_name == "simpleError")
      interpreter_.context().note_error_handler();
  }
  std::vector<Handler> all = handlers_;
  all.insert(all.end(), added.rbegin(), added.rend());
  const Scoped more(handlers_, std::move(all));
  return with_own_pending(body);
}

RValue Conditions::below(std::size_t count, const Path& body) {
  const Scoped fewer(handlers_, std::vector(handlers_.begin(), handlers_.begin() + static_cast<std::ptrdiff_t>(std::min(
                                                                                       count, handlers_.size()))));
  return body();
}

RValue Conditions::catch_with(Handler handler, const std::function<RValue(const RValue&)>& on_exit, const Path& body) {
  return interpreter_.scope([&](Target& done) {
    return on_exit(interpreter_.scope([&](Target& caught) -> RValue {
      handler.block = &interpreter_.context().block();
      handler.target = &caught;
      interpreter_.jump(done, ir::Kind::Exit, with({handler}, body));
    }));
  });
}

RValue Conditions::try_catch(const std::string& class_name, const std::function<RValue(const RValue&)>& handler,
                             const Path& body) {
  return catch_with({class_name, Handler::Action::Exit}, handler, body);
}

RValue Conditions::speculating_on_silence(const Speculation& speculation, const Path& body) {
  Context& cx = interpreter_.context();
  const auto fail = [&](const RValue&) -> RValue {
    cx.guard_speculation(cx.boolean(false), speculation);
    throw Diverged{};
  };
  return catch_with({.class_name = "condition", .action = Handler::Action::Exit, .is_ours = true}, fail, body);
}

RValue Conditions::with_calling_handlers(const std::vector<Actual>& handlers, const Path& body) {
  std::vector<Handler> added;
  for (const Actual& each : handlers)
    added.push_back(
        {each.name, Handler::Action::Call, &interpreter_.context().block(), nullptr, each.value, handlers_.size()});
  return with(added, body);
}

RValue Conditions::muffle(const std::string& class_name, const Path& body) {
  return with({{class_name, Handler::Action::Muffle}}, body);
}

bool Conditions::has_handlers_since(std::size_t count) const {
  return !std::all_of(handlers_.begin() + static_cast<std::ptrdiff_t>(std::min(count, handlers_.size())),
                      handlers_.end(), [](const Handler& handler) { return handler.is_ours; });
}

bool Conditions::handles_messages() const {
  const Handler* handler = innermost(simple_classes(Severity::Message));
  return handler != nullptr && handler->action != Handler::Action::Muffle && !handler->is_ours;
}

bool Conditions::needs_direct_signals() const {
  return std::ranges::any_of(handlers_, [](const Handler& handler) {
    const bool is_plain = handler.class_name == "error" || handler.class_name == "warning" || handler.is_ours;
    return handler.action == Handler::Action::Call || (handler.action == Handler::Action::Exit && !is_plain);
  });
}

Conditions::WarningPolicy Conditions::warning_policy() const {
  const Handler* handler = innermost(simple_classes(Severity::Warning));
  if (handler == nullptr) return WarningPolicy::Raise;
  return handler->action == Handler::Action::Muffle ? WarningPolicy::Muffle : WarningPolicy::Exit;
}

RValue Conditions::in_subroutine(WarningPolicy policy, const Path& body) {
  const Scoped own_handlers(handlers_, {});
  const Scoped own_restarts(restarts_, {});
  if (policy != WarningPolicy::Raise)
    handlers_.push_back({"warning", policy == WarningPolicy::Exit ? Handler::Action::Exit : Handler::Action::Muffle});
  return with_own_pending(body);
}

}  // namespace clstats::rlang
