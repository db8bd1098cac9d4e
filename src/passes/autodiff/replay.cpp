#include "passes/autodiff/replay.hpp"

#include <algorithm>
#include <array>

#include "codegen/memory.hpp"
#include "passes/autodiff/derivatives.hpp"
#include "passes/structure.hpp"

namespace clstats::ir {
namespace {

/// For sizing a tape, where the data decide how long a loop or an array is.
constexpr double kGuessedCount = 8;

/// Whether the node can run again on the way back through `loop`, at no more than its first cost.
bool is_recomputed(const Node& node, const Node& loop) {
  const auto is_at_hand = [&](Value x) {
    return !x->type.array || !is_inside(x->block, loop) || (x->node != nullptr && is_recomputed(*x->node, loop));
  };
  switch (node.kind) {
    case Kind::Apply:
    case Kind::Call:
    case Kind::Pack: return true;
    case Kind::Read:
    case Kind::Generate:
    case Kind::Product: return std::ranges::all_of(free_values(node), is_at_hand);
    default: return false;
  }
}

/// A double holds any value but a Long.
Scalar stack_for(Value value) { return value->type.scalar == Scalar::Long ? Scalar::Long : Scalar::Double; }

Value to_stack(Builder& b, Value item) {
  if (item->type.scalar == Scalar::Bool) return b.select(item, b.real(1), b.real(0));
  return item->type.scalar == Scalar::Int ? b.apply(Op::ToDouble, {item}) : item;
}

Value from_stack(Builder& b, Value item, Scalar type) {
  if (type == Scalar::Bool) return b.ne(item, b.real(0));
  return type == Scalar::Int ? b.apply(Op::ToInt, {item}) : item;
}

bool has_records(const Node& node, const Activity& activity) {
  return (node.kind == Kind::If || is_sequential_loop(node.kind)) && activity.has(node);
}

Values with_state(Values values, const Tape& tape) {
  for (const Values* part : {&tape.stacks, &tape.tops}) values.insert(values.end(), part->begin(), part->end());
  return values;
}

void take_state(Tape& tape, const Values& values) {
  const auto count = std::ssize(tape.types);
  tape.stacks.assign(values.end() - 2 * count, values.end() - count);
  tape.tops.assign(values.end() - count, values.end());
}

}  // namespace

Replayer::Replayer(const Function& function, const Activity& activity, const std::set<Value>& saved,
                   const Alarms& alarms)
    : Rewriter(function), activity_(activity), saved_(saved), alarms_(alarms) {
  walk(function, [&](const Node& node) {
    if (node.kind == Kind::Length) lengths_.try_emplace(node.operands[0], node.result());
  });
  visit_until(function.preamble(), nullptr);
}

void Replayer::visit(const Node& node) {
  if (pass_ == Pass::Again && (is_check(node.kind) || node.kind == Kind::Warn || node.kind == Kind::Log)) return;
  copy(node);
  for (std::size_t k = 0; pass_ == Pass::First && k < node.operands.size(); ++k) {
    if (activity_.varies(node.operands[k])) watch_for_steps(node, k);
  }
}

/// Operand `k` varies. Two kinds of node can hide that from the gradient, which would then mislead.
void Replayer::watch_for_steps(const Node& node, std::size_t k) {
  Builder& b = builder();
  const Node* owner = node.parent->owner;
  const bool combines = owner != nullptr && owner->kind == Kind::Reduce && node.parent == &owner->combiner();
  if (node.kind == Kind::Apply && (node.op == Op::Eq || node.op == Op::Ne) && !combines) {
    b.warn(b.apply(Op::Eq, copies_of(node.operands)), alarms_.on_equality);
  }
  // A count's draws have no rule, and must say so although an integer never asks for one.
  if (node.kind == Kind::Call && node.style != CallStyle::Plain) {
    pull_back(b, node, copies_of(node.operands), copy_of(node.result()), k, b.real(1));
  }
}

void Replayer::advance(const Block& block, const Node& end, Pass pass) {
  pass_ = pass;
  for (const Node* node : std::span(block.nodes).first(end.position)) {
    if (is_sequential_loop(node->kind) && activity_.has(*node)) {
      record(*node, tapes_[node] = blank_tape(*node));
    } else {
      visit(*node);
    }
  }
  pass_ = Pass::Again;
}

Value Replayer::source_length(Value array) const {
  const Values lengths = lengths_of(array);
  const bool is_fixed = std::ranges::count(lengths, lengths[0]) == std::ssize(lengths);
  if (is_fixed && is_visible(lengths[0], array->block)) return lengths[0];
  const Node* update = defined_by(array, Kind::Update);
  return update != nullptr ? source_length(update->operands[0]) : lengths_.at(array);
}

std::optional<int> Replayer::missed_by(const Node& node) {
  return node.kind == Kind::Poison && node.number < 0 ? std::optional(-1 - node.number) : std::nullopt;
}

Values Replayer::record_of(const Block& block, const Node& loop) const {
  Values values;
  if (is_sequential_loop(block.owner->kind))
    values.assign(block.owner->carried().begin(), block.owner->carried().end());
  for (const Node* node : block.nodes) {
    if (!is_recomputed(*node, loop)) values.insert(values.end(), node->results.begin(), node->results.end());
  }
  return values;
}

Value Replayer::extreme_of(Value count, const Node& loop, bool greatest) {
  Builder& b = builder();
  if (!is_inside(count->block, loop)) return b.apply(Op::ToDouble, {copy_of(count)});
  if (count->node == nullptr) {
    const Node& owner = *count->block->owner;
    if (owner.kind != Kind::For || count->index > 0 || early_stop(owner) != nullptr) return nullptr;
    Value iterations = greatest ? extreme_of(owner.operands[0], loop, true) : b.real(1);
    return iterations != nullptr ? b.sub(iterations, b.real(1)) : nullptr;
  }
  const Node& node = *count->node;
  constexpr std::array kMonotonic{Op::Add, Op::Sub, Op::Min, Op::Max};
  if (node.kind != Kind::Apply || std::ranges::count(kMonotonic, node.op) == 0) return nullptr;
  Value left = extreme_of(node.operands[0], loop, greatest);
  Value right = extreme_of(node.operands[1], loop, greatest != (node.op == Op::Sub));
  return left != nullptr && right != nullptr ? b.apply(node.op, {left, right}) : nullptr;
}

Value Replayer::room_for(const Node& node, Scalar type, Tape& tape) {
  Builder& b = builder();
  const auto times = [&](Value count, Value size) {
    if (size == b.real(0)) return size;
    Value bound = count != nullptr ? extreme_of(count, *tape.loop, true) : nullptr;
    tape.may_grow |= bound == nullptr;
    return b.mul(size, bound != nullptr ? b.max(bound, b.real(0)) : b.real(kGuessedCount));
  };
  Value most = b.real(0);
  for (const Block* block : node.blocks) {
    Value size = b.real(0);
    for (Value x : record_of(*block, *tape.loop)) {
      if (stack_for(x) != type || !saved_.contains(x)) continue;
      size = b.add(size, x->type.array ? times(source_length(x), b.real(1)) : b.real(1));
    }
    for (const Node* inner : block->nodes) {
      if (has_records(*inner, activity_)) size = b.add(size, room_for(*inner, type, tape));
    }
    most = b.max(most, size);
  }
  return node.kind == Kind::If ? most : times(early_stop(node) != nullptr ? nullptr : node.operands[0], most);
}

Tape Replayer::blank_tape(const Node& loop) {
  Builder& b = builder();
  Tape tape{&loop};
  for (const Scalar type : {Scalar::Double, Scalar::Long}) {
    Value room = room_for(loop, type, tape);
    if (room == b.real(0)) continue;
    b.guard(b.le(room, b.real(kIntMax)), alarms_.on_long_tape);
    tape.types.push_back(type);
    tape.stacks.push_back(b.generate(b.apply(Op::ToInt, {room}), [&](Value) { return b.zero({type}); }));
    tape.tops.push_back(b.integer(0));
  }
  return tape;
}

void Replayer::record(const Node& node, Tape& tape) {
  if (!has_records(node, activity_)) return visit(node);
  Values results;
  if (node.kind == Kind::If) {
    const auto side = [&](std::size_t k) { return [&, k] { return record(*node.blocks[k], tape); }; };
    results = builder().branch(copy_of(node.operands[0]), side(0), side(1));
  } else {
    const auto iteration = [&](Value index, const Values& carried) {
      if (index != nullptr) bind(node.body().parameters[0], index);
      bind(Values(node.carried().begin(), node.carried().end()), carried);
      take_state(tape, carried);
      const Node* stop = early_stop(node);
      return Iteration{record(node.body(), tape), stop != nullptr ? copy_of(stop->operands[0]) : nullptr};
    };
    results = repeat(builder(), node.kind == Kind::For ? copy_of(node.operands[0]) : nullptr,
                     with_state(copies_of(node.initial()), tape), iteration);
  }
  bind(node.results, results);
  take_state(tape, results);
}

Values Replayer::record(const Block& block, Tape tape) {
  const Node* stop = is_sequential_loop(block.owner->kind) ? early_stop(*block.owner) : nullptr;
  for (const Node* node : block.nodes) {
    if (node != stop && !is_terminator(node->kind)) record(*node, tape);
  }
  push_frame(block, tape);
  return with_state(copies_of(block.terminator().operands), tape);
}

void Replayer::reserve(Tape& tape, std::size_t stack, Value count) {
  if (!tape.may_grow) return;
  Builder& b = builder();
  Value old = tape.stacks[stack];
  Value top = tape.tops[stack];
  const auto grow = [&] {
    Value most = b.integer(kIntMax);
    b.guard(b.le(count, b.sub(most, top)), alarms_.on_long_tape);
    Value needed = b.add(top, count);
    return Values{b.generate(b.add(needed, b.min(needed, b.sub(most, needed))), [&](Value i) {
      return b.branch(
          b.lt(i, top), [&] { return Values{b.read(old, i)}; }, [&] { return Values{b.zero({tape.types[stack]})}; })[0];
    })};
  };
  tape.stacks[stack] = b.branch(
      b.le(count, b.sub(b.length(old), top)), [&] { return Values{old}; }, grow)[0];
}

/// Arrays go first and last to first, so that `restore` has each one's length by the time that it comes to it.
void Replayer::push_frame(const Block& block, Tape& tape) {
  Builder& b = builder();
  Values record = record_of(block, *tape.loop);
  std::ranges::reverse(record);
  std::stable_partition(record.begin(), record.end(), [](Value x) { return x->type.array; });
  for (std::size_t k = 0; k < tape.types.size(); ++k) {
    Values own;
    std::ranges::copy_if(record, std::back_inserter(own),
                         [&](Value x) { return stack_for(x) == tape.types[k] && saved_.contains(x); });
    Value count = b.integer(0);
    for (Value x : own) count = b.add(count, x->type.array ? length_of(x) : b.integer(1));
    if (!own.empty()) reserve(tape, k, count);

    Value& stack = tape.stacks[k];
    Value& top = tape.tops[k];
    for (Value x : own) {
      const auto push_item = [&](Value i, const Values& stacks) {
        return Values{b.update(stacks[0], b.add(top, i), to_stack(b, b.read(copy_of(x), i)))};
      };
      stack =
          x->type.array ? b.loop(length_of(x), {stack}, push_item)[0] : b.update(stack, top, to_stack(b, copy_of(x)));
      top = b.add(top, x->type.array ? length_of(x) : b.integer(1));
    }
  }
}

void Replayer::restore(const Block& block, Tape& tape) {
  Builder& b = builder();
  const auto pop = [&](Value x) {
    const auto k = std::ranges::find(tape.types, stack_for(x)) - tape.types.begin();
    if (!saved_.contains(x)) return bind(x, b.poison(-1 - x->id, x->type));
    if (k == std::ssize(tape.types)) return bind(x, b.zero(x->type));  // the block never runs, or the array is empty
    Value top = tape.tops[k] = b.sub(tape.tops[k], x->type.array ? length_of(x) : b.integer(1));
    const auto item = [&](Value i) { return from_stack(b, b.read(tape.stacks[k], b.add(top, i)), x->type.scalar); };
    bind(x, x->type.array ? b.generate(length_of(x), item) : item(b.integer(0)));
  };
  const auto pop_all = [&](std::span<const Value> values, bool arrays) {
    for (Value x : values) {
      if (x->type.array == arrays) pop(x);
    }
  };
  pop_all(record_of(block, *tape.loop), false);
  if (is_sequential_loop(block.owner->kind)) pop_all(block.owner->carried(), true);
  for (const Node* node : block.nodes) is_recomputed(*node, *tape.loop) ? visit(*node) : pop_all(node->results, true);
}

}  // namespace clstats::ir
