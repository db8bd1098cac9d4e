#include "rlang/context.hpp"

#include <algorithm>

namespace clstats::rlang {

Context::Context(Host& host, const Request& request)
    : host_(host),
      request_(request),
      seed_(add_parameter(ir::Literal::of(std::int64_t{0}))),
      no_labels_{boolean(false), pack(ir::Scalar::Int, {})} {
  intern("");
}

Handle Context::source() const { return where.user_call != nullptr ? where.user_call->source : nullptr; }

void Context::refuse(const std::string& reason) const { throw Unsupported(reason, source()); }

Value Context::refuse_if_used(const std::string& reason, ir::Type type) {
  refusals_.emplace_back(reason, source());
  return poison(static_cast<int>(refusals_.size()) - 1, type);
}

void Context::require(Value ok, const Message& message) {
  if (ok == boolean(true)) return;
  program_.sites.push_back({message.parts, source(), {}});
  check(ok, static_cast<int>(program_.sites.size()) - 1, message.details);
}

void Context::fail(const Message& message) {
  require(boolean(false), message);
  throw Diverged{};
}

void Context::warn_if(Value condition, const std::string& message) {
  if (condition == boolean(false)) return;
  auto& warnings = program_.warnings;
  const auto number = std::ranges::find(warnings, message) - warnings.begin();
  if (number == ir::kMaxWarnings) refuse("a function can raise at most 32 different warnings");
  if (number == std::ssize(warnings)) warnings.push_back(message);
  warn(condition, static_cast<int>(number));
}

std::optional<ir::Literal> Context::peek(Value value) {
  return ir::is_uniform(value) ? std::optional(evaluate_(value)) : std::nullopt;
}

bool Context::expect(Value condition, const std::string& claim) {
  if (ir::is_uniform(condition)) return holds(condition);
  return expect_lazily([&] { return condition; }, claim);
}

bool Context::expect_lazily(const std::function<Value()>& test, const std::string& claim) {
  const Guess guess{where.expr, where.user_call, claim};
  if (request_.wrong_guesses.contains(guess)) return false;
  Value condition = test();
  if (ir::is_uniform(condition)) return holds(condition);
  program_.sites.push_back({{}, source(), guess});
  check(condition, static_cast<int>(program_.sites.size()) - 1);
  return true;
}

Value Context::expect_equal(Value a, Value b, const std::string& claim) {
  if (!expect(eq(a, b), claim)) return nullptr;
  if (ir::is_uniform(a) && ir::is_uniform(b)) assumptions_.equal.emplace_back(a, b);
  const auto rank = [](Value x) { return ir::constant_of(x) != nullptr ? -2 : ir::is_uniform(x) ? -1 : x->id; };
  return rank(b) < rank(a) ? b : a;
}

std::int32_t Context::intern(const std::string& text) {
  const auto [entry, is_new] = string_ids_.try_emplace(text, static_cast<std::int32_t>(string_ids_.size()));
  if (is_new) program_.strings.push_back(text);
  return entry->second;
}

std::optional<std::string> Context::text_of(Value id) const {
  const ir::Literal* literal = ir::constant_of(id);
  if (literal == nullptr || literal->bits < 0) return std::nullopt;
  return program_.strings.at(literal->bits);
}

Value Context::add_parameter(ir::Literal literal, ir::Range range) {
  parameters_.push_back(literal);
  return parameter(static_cast<int>(parameters_.size()) - 1, literal.type, range);
}

Value Context::add_input(Handle vector, Mode mode, Value length) {
  inputs_.push_back(vector);
  return input(static_cast<int>(inputs_.size()) - 1, scalar_of(mode), length);
}

void Context::keep_input(Handle vector) {
  auto& input = program_.inputs.emplace_back(vector);
  if (host_.inspect(vector).mode != Mode::Character) return;
  auto& ids = input.emplace<std::vector<std::int32_t>>();
  for (const auto& text : host_.strings(vector)) ids.push_back(text ? intern(*text) : ir::kIntMin);
}

Program Context::finish(const Values& results, std::map<std::string, Part> parts) {
  std::vector<int> parameter_slots;
  std::vector<int> input_slots;
  program_.function = compact_slots(substitute(Builder::finish(results), assumptions_), parameter_slots, input_slots);
  walk(program_.function, [&](const ir::Node& node) {
    if (node.kind == ir::Kind::Poison) throw Unsupported(refusals_.at(node.number));
  });
  for (const int slot : parameter_slots) {
    if (slot == seed_->node->number) program_.seed_slot = program_.parameters.size();
    program_.parameters.push_back(parameters_[slot]);
  }
  for (const int slot : input_slots) keep_input(inputs_[slot]);
  program_.result = std::move(parts);
  return std::move(program_);
}

}  // namespace clstats::rlang
