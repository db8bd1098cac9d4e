#include "ir/rewriter.hpp"

#include <algorithm>

#include "ir/verify.hpp"

namespace clstats::ir {
namespace {

/// The block that can stand in for a region, because it is the only way in and its end the only way out.
const Block* straight_path(const Node& node, const Literal* condition) {
  if (!is_region(node.kind) || (node.kind == Kind::If && condition == nullptr)) return nullptr;
  const Block* block = node.blocks[condition != nullptr && condition->bits == 0 ? 1 : 0];
  const auto is_caught = [&](const Node* inner) {
    const Effects effects = effects_of(*inner);
    return effects.raises || (effects.warns && node.collects_warnings);
  };
  if (node.kind == Kind::Try && std::ranges::any_of(block->nodes, is_caught)) return nullptr;
  const auto starts_in_block = [&](const Node* exit) {
    while (exit->parent->owner != &node) exit = exit->parent->owner;
    return exit->parent == block;
  };
  return block->terminator().target == &node && std::ranges::count_if(jumps_to(node), starts_in_block) == 1 ? block
                                                                                                            : nullptr;
}

}  // namespace

bool is_straight(const Node& node) {
  return !node.is_optional &&
         straight_path(node, node.kind == Kind::If ? constant_of(node.operands[0]) : nullptr) != nullptr;
}

Rewriter::Rewriter(const Function& source)
    : source_(source), builder_(own_builder_.emplace()), copies_(source.value_count()) {
  bind(source.body().parameters, builder_.function().body().parameters);
}

Rewriter::Rewriter(const Function& source, Builder& builder)
    : source_(source), builder_(builder), copies_(source.value_count()) {
  bind(source.body().parameters, builder_.function().body().parameters);
}

Function Rewriter::run() {
  visit_until(source_.preamble(), nullptr);
  visit_until(source_.body(), &source_.body().terminator());
  return finish(copies_of(source_.results()));
}

Function Rewriter::finish(const Values& results) {
  Function function = builder_.finish(results);
  verify(function);
  return function;
}

void Rewriter::bind(const Values& old_values, const Values& new_values) {
  for (std::size_t k = 0; k < old_values.size(); ++k) bind(old_values[k], new_values[k]);
}

Values Rewriter::copies_of(std::span<const Value> old_values) const {
  Values values;
  values.reserve(old_values.size());
  for (Value value : old_values) values.push_back(copy_of(value));
  return values;
}

void Rewriter::visit_until(const Block& block, const Node* end) {
  for (const Node* node : block.nodes) {
    if (node == end) break;
    visit(*node);
  }
}

Value Rewriter::recompute(Value old_value) {
  if (copy_of(old_value) != nullptr) return copy_of(old_value);
  for (Value operand : old_value->node->operands) recompute(operand);
  visit(*old_value->node);
  return copy_of(old_value);
}

Values Rewriter::inline_block(const Block& block, const Values& arguments) {
  bind(block.parameters, arguments);
  visit_until(block, &block.terminator());
  return copies_of(block.terminator().operands);
}

void Rewriter::copy_loop(const Node& loop, Value count) {
  const auto iteration = [&](Value index, Values arguments = {}) {
    arguments.insert(arguments.begin(), index);
    return inline_block(loop.body(), arguments);
  };
  switch (loop.kind) {
    case Kind::Generate: return bind(loop.result(), builder_.generate(count, [&](Value i) { return iteration(i)[0]; }));
    case Kind::Reduce: return bind(loop.results, builder_.reduce(count, monoid_of(loop), iteration));
    case Kind::Scatter: return bind(loop.result(), builder_.scatter(count, copy_of(loop.operands[1]), iteration));
    default: return bind(loop.results, builder_.loop(count, copies_of(loop.initial()), iteration, loop));
  }
}

Monoid Rewriter::monoid_of(const Node& node) {
  const auto identity = std::span(node.operands).subspan(node.kind == Kind::Reduce ? 1 : 0, node.results.size());
  return {copies_of(identity), [this, &node](Values left, const Values& right) {
            left.insert(left.end(), right.begin(), right.end());
            return inline_block(node.combiner(), left);
          }};
}

Values Rewriter::kept(const Node& node, std::span<const Value> values) const {
  Values chosen;
  for (Value result : node.results) {
    if (keeps(result)) chosen.push_back(values[result->index]);
  }
  return chosen;
}

void Rewriter::copy(const Node& node) {
  switch (node.kind) {
    case Kind::Subroutine: return copy_subroutine(node);
    case Kind::Invoke: return copy_invoke(node);
    case Kind::Scope:
    case Kind::Try:
    case Kind::If:
    case Kind::For:
    case Kind::While: return copy_control(node, node);
    case Kind::Generate:
    case Kind::Scatter:
    case Kind::Reduce: return copy_loop(node, copy_of(node.operands[0]));
    case Kind::Exit:
    case Kind::Continue:
      return builder_.jump(node.kind, targets_.at(node.target), copies_of(kept(*node.target, node.operands)));
    case Kind::Unreachable: return builder_.jump(node.kind, nullptr);
    default: return bind(node.results, copy_plain(node));
  }
}

Values Rewriter::copy_plain(const Node& node) {
  const Values x = copies_of(node.operands);
  const Type type = node.results.empty() ? Type{} : node.result()->type;
  switch (node.kind) {
    case Kind::Constant: return {builder_.constant(node.literal)};
    case Kind::Parameter: return {builder_.parameter(node.number, type.scalar, node.result()->range)};
    case Kind::Input: return {builder_.input(node.number, type.scalar, x[0])};
    case Kind::Poison: return {builder_.poison(node.number, type)};
    case Kind::Apply: return {builder_.apply(node.op, x)};
    case Kind::Call: return {builder_.call(node.callee, type.scalar, x, node.style)};
    case Kind::Pack: return {builder_.pack(type.scalar, x)};
    case Kind::Length: return {builder_.length(x[0])};
    case Kind::Read: return {builder_.read(x[0], x[1])};
    case Kind::Update: return {builder_.update(x[0], x[1], x[2])};
    case Kind::Scan: return builder_.scan(monoid_of(node), Values(x.begin() + std::ssize(node.results), x.end()));
    case Kind::Product: return {builder_.product(x[0], x[1], x[2], x[3], x[4])};
    case Kind::Run: return builder_.run(node.routine, x, node.pauses);
    case Kind::Raise:
    case Kind::Guard: builder_.check(node.kind, x[0], x[1], Values(x.begin() + 2, x.end())); return {};
    case Kind::Log: builder_.log(x); return {};
    default: builder_.warn(x[0], node.number); return {};
  }
}

void Rewriter::copy_subroutine(const Node& node) {
  targets_[&node] = &builder_.subroutine([&] {
    for (Value formal : node.body().parameters) {
      Value length = formal->length != nullptr ? copy_of(formal->length) : nullptr;
      if (keeps(formal)) bind(formal, builder_.add_formal(formal->type, formal->range, length));
    }
    const Node& yield = node.body().terminator();
    visit_until(node.body(), &yield);
    Values results;
    for (std::size_t k = 0; k < yield.operands.size(); ++k) {
      if (keeps_result(node, k)) results.push_back(copy_of(yield.operands[k]));
    }
    return results;
  });
}

void Rewriter::copy_invoke(const Node& node) {
  Values arguments;
  for (Value formal : node.target->body().parameters) {
    if (keeps(formal)) arguments.push_back(copy_of(node.operands[formal->index]));
  }
  Values results = node.results;
  std::erase_if(results, [&](Value result) { return !keeps_result(*node.target, result->index); });
  bind(results, builder_.invoke(*targets_.at(node.target), arguments));
}

void Rewriter::copy_control(const Node& node, const Attributes& attributes) {
  const Values results = kept(node, node.results);
  const bool loop = is_sequential_loop(node.kind);
  Values operands = node.kind == Kind::If || node.kind == Kind::For ? Values{copy_of(node.operands[0])} : Values{};
  const Block* path = straight_path(node, operands.empty() ? nullptr : constant_of(operands[0]));
  if (path != nullptr && !attributes.is_optional) {
    bind(results, kept(node, inline_block(*path, {})));
    return;
  }

  Values parameters = node.kind == Kind::For ? Values{node.body().parameters[0]} : Values{};
  if (loop) {
    for (Value value : kept(node, node.initial())) operands.push_back(copy_of(value));
    for (Value value : kept(node, node.carried())) parameters.push_back(value);
  }
  Node& twin = builder_.start(node.kind, operands);
  static_cast<Attributes&>(twin) = attributes;
  targets_[&node] = &twin;
  for (const Block* block : node.blocks) {
    const Builder::Inside inside(builder_, builder_.add_block(twin));
    bind(parameters, builder_.block().parameters);
    visit_until(*block, nullptr);
  }
  bind(results, builder_.place(twin, types_of(results)));
  // What the host can work out should be uniform, so that it can size arrays and launches by it.
  if (node.kind != Kind::If || !is_uniform(operands[0])) return;
  const Node& yes = twin.blocks[0]->terminator();
  const Node& no = twin.blocks[1]->terminator();
  if (yes.target != &twin || no.target != &twin || jumps_to(twin).size() != 2) return;
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (is_uniform(yes.operands[k]) && is_uniform(no.operands[k]))
      bind(results[k], builder_.select(operands[0], yes.operands[k], no.operands[k]));
  }
}

}  // namespace clstats::ir
