#include "rlang/context.hpp"

#include <algorithm>

#include "ir/verify.hpp"
#include "passes/log_slice.hpp"
#include "passes/pipeline.hpp"

namespace clstats::rlang {
namespace {

Quotation quotation_of(const Expr* code) {
  return code != nullptr ? Quotation{code->source, code->place} : Quotation{};
}

}  // namespace

Context::Context(Host& host, const Request& request)
    : host_(host),
      request_(request),
      parameters_{ir::Literal::of(std::int64_t{0}), ir::Literal::of(std::int32_t{0})},
      seed_(parameter(0, ir::Scalar::Long)),
      no_labels_{boolean(false), pack(ir::Scalar::Int, {})} {
  dependence_.parameters.resize(parameters_.size());  // the seed and `kElementsBeforeSlot`, which no object supplies
}

Quotation Context::source() const { return quotation_of(where.quoted); }

Speculation Context::speculation(const std::string& claim) const {
  return {quotation_of(where.expr).code, quotation_of(where.user_call).code, claim};
}

Refusal Context::refusal(const std::string& reason) const {
  if (where.package_function == nullptr) return {reason, source()};
  return {"`" + host_.inspect(where.package_function).name + "()` is written in R that the device cannot run", source(),
          reason};
}

void Context::refuse(const std::string& reason) const { throw Unsupported({refusal(reason)}); }

void Context::refuse_dependence(const std::string& variable) const {
  throw Unsupported({{.reason = "it reads what an earlier iteration may have left in `" + variable + "`",
                      .source = quotation_of(where.around != nullptr ? where.around : where.quoted),
                      .variable = variable}});
}

Value Context::refuse_if_used(const std::string& reason, ir::Type type) {
  poisons_.emplace_back(refusal(reason));
  return poison(static_cast<int>(poisons_.size()) - 1, type);
}

Value Context::placeholder(const std::string& what, ir::Type type) {
  // One value each time, so that the types of a loop come to rest.
  const auto [entry, is_new] = placeholders_.try_emplace(speculation(what), static_cast<int>(poisons_.size()));
  if (is_new) poisons_.emplace_back(entry->first);
  return poison(entry->second, type);
}

void Context::require(Value ok, const Message& message) {
  if (ok != boolean(true)) signaller->require(ok, message);
}

void Context::limit(Value ok, const std::string& message) {
  if (ok != boolean(true)) guard(ok, add_site({message}));
}

int Context::add_site(const MessageParts& message, const Classes& classes) {
  const auto [entry, is_new] = site_numbers_.try_emplace({message, source().code, classes});
  if (!is_new) return entry->second;
  const auto list = std::ranges::find(class_lists_, classes) - class_lists_.begin();
  if (list == Site::kMaxClassLists) refuse("a function can raise conditions of at most 30 different classes");
  if (list == std::ssize(class_lists_)) class_lists_.push_back(classes);
  entry->second = static_cast<int>(std::ssize(program_.sites) * Site::kMaxClassLists + list);
  program_.sites.push_back({message, source(), classes, {}});
  return entry->second;
}

void Context::guard_speculation(Value condition, const Speculation& speculation) {
  guard(condition, static_cast<int>(program_.sites.size()) * Site::kMaxClassLists);
  program_.sites.push_back({{}, source(), {}, speculation});
}

std::optional<bool> Context::is_reached() {
  std::optional<bool> reached = true;
  for (const ir::Block* inner = &block(); inner->owner != nullptr; inner = inner->parent) {
    const ir::Node& owner = *inner->owner;
    const bool follows_a_jump = owner.kind == ir::Kind::Scope || owner.kind == ir::Kind::Subroutine;
    const auto condition = owner.kind == ir::Kind::If ? specialize(owner.operands[0]) : std::nullopt;
    if (condition && (condition->bits != 0) != (inner == owner.blocks[0])) return false;
    if (follows_a_jump || (owner.kind == ir::Kind::If && !condition)) reached.reset();
  }
  return reached;
}

void Context::fail(const Message& message) {
  require(boolean(false), message);
  throw Diverged{};
}

void Context::warn_if(Value condition, const std::string& message) {
  if (condition != boolean(false)) signaller->warn_if(condition, message);
}

int Context::add_warning(const std::string& message) {
  auto& warnings = program_.warnings;
  const auto number = std::ranges::find(warnings, message) - warnings.begin();
  if (number == ir::kMaxWarnings) refuse("a function can raise at most 32 different warnings");
  if (number == std::ssize(warnings)) warnings.push_back(message);
  return static_cast<int>(number);
}

std::optional<ir::Literal> Context::specialize(Value value) {
  if (!ir::is_uniform(value)) return std::nullopt;
  const ir::Literal literal = evaluate_(value);
  if (ir::constant_of(value) == nullptr) dependence_.specialized.emplace_back(value, literal);
  return literal;
}

bool Context::speculate(Value condition, const Speculation& speculation) {
  if (ir::is_uniform(condition)) return holds(condition);
  if (is_demanded(speculation)) return false;
  guard_speculation(condition, speculation);
  return true;
}

bool Context::speculate_lazily(const std::function<Value()>& test, const std::string& claim) {
  return !is_demanded(claim) && speculate(test(), claim);
}

Value Context::speculate_equal(Value a, Value b, const std::string& claim) {
  if (!speculate(eq(a, b), claim)) return nullptr;
  if (ir::is_uniform(a) && ir::is_uniform(b)) assumptions_.equal.emplace_back(a, b);
  const auto rank = [](Value x) { return ir::constant_of(x) != nullptr ? -2 : ir::is_uniform(x) ? -1 : x->id; };
  return rank(b) < rank(a) ? b : a;
}

std::optional<std::string> Context::text_of(Value id) const {
  const ir::Literal* literal = ir::constant_of(id);
  if (literal == nullptr || literal->bits < 0) return std::nullopt;
  return strings_.texts().at(literal->bits);
}

Value Context::add_parameter(const ParameterSource& source, ir::Range range) {
  dependence_.parameters.push_back(source);
  parameters_.push_back(fetch(host_, source));
  return parameter(static_cast<int>(parameters_.size()) - 1, parameters_.back().type, range);
}

Value Context::add_input(InputSource source, Mode mode, Value length) {
  const auto is_same_table = [&](const InputSource& other) {
    return std::holds_alternative<Integers>(source) && std::holds_alternative<Integers>(other) &&
           std::get<Integers>(source) == std::get<Integers>(other);
  };
  const auto slot = std::ranges::find_if(inputs_, is_same_table) - inputs_.begin();
  if (slot == std::ssize(inputs_)) inputs_.push_back(std::move(source));
  return input(static_cast<int>(slot), scalar_of(mode), length);
}

void Context::reject_poison(const ir::Function& function) const {
  std::vector<Refusal> refusals;
  Demanded demanded;
  walk(function, [&](const ir::Node& node) {
    if (node.kind != ir::Kind::Poison) return;
    const auto& poison = poisons_.at(node.number);
    if (const auto* refusal = std::get_if<Refusal>(&poison)) refusals.push_back(*refusal);
    if (const auto* speculation = std::get_if<Speculation>(&poison)) demanded.speculations.insert(*speculation);
  });
  if (!demanded.speculations.empty()) throw std::move(demanded);
  if (!refusals.empty()) throw Unsupported(refusals);
}

Program Context::finish(const Values& results, Layout layout) {
  std::vector<int> input_slots;
  dependence_.draft = Builder::finish(results);
  verify(dependence_.draft);
  program_.function = canonicalize(logs_draws() ? slice_for_log(dependence_.draft) : dependence_.draft, assumptions_,
                                   dependence_.used_parameters, input_slots);
  reject_poison(program_.function);
  for (const int slot : dependence_.used_parameters) {
    if (slot == seed_->node->number) program_.seed_slot = program_.parameters.size();
    program_.parameters.push_back(parameters_[slot]);
  }
  for (const int slot : input_slots) dependence_.inputs.push_back(inputs_[slot]);

  program_.strings = strings_.texts();
  program_.result = std::move(layout);
  program_.dependence = std::make_shared<Dependence>(std::move(dependence_));
  return std::move(program_);
}

}  // namespace clstats::rlang
