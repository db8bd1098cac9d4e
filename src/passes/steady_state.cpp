#include "passes/steady_state.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/rewriter.hpp"
#include "passes/dead_code.hpp"

namespace clstats::ir {
namespace {

bool is_discrete(Value x) { return x->type == Type{Scalar::Int} || x->type == Type{Scalar::Bool}; }

class SteadyStateFolder : public Rewriter {
 public:
  using Rewriter::Rewriter;

  void visit(const Node& node) override {
    if (is_sequential_loop(node.kind)) return visit_loop(node);
    Value known = node.kind == Kind::Apply && is_discrete(node.result()) ? known_throughout(node.result()) : nullptr;
    known != nullptr ? bind(node.result(), known) : copy(node);
  }

 private:
  /// The uniform values, in the new function, of a loop's old values in some iteration. Null stands for unknown.
  using State = std::unordered_map<Value, Value>;
  struct Loop {
    const Node* node;
    State first, later;
  };

  Value evaluate(Value x, const Node& loop, State& state) {
    if (!is_inside(x->block, loop)) return copy_of(x) != nullptr && is_uniform(copy_of(x)) ? copy_of(x) : nullptr;
    if (const auto found = state.find(x); found != state.end()) return found->second;
    const Node* op = defined_by(x, Kind::Apply);
    if (op == nullptr) return nullptr;
    Values operands;
    for (Value operand : op->operands) operands.push_back(evaluate(operand, loop, state));
    if (op->op == Op::Select && operands[0] != nullptr && constant_of(operands[0]) != nullptr)
      return state[x] = operands[constant_of(operands[0])->bits != 0 ? 1 : 2];
    return state[x] = std::ranges::count(operands, nullptr) == 0 ? builder().apply(op->op, operands) : nullptr;
  }

  /// The carried values that every Continue agrees on.
  State next_state(const Node& loop, State state) {
    State next;
    for (Value result : loop.results) {
      std::unordered_set<Value> passed;
      for (const Node* jump : is_discrete(result) ? jumps_to(loop) : std::vector<const Node*>{}) {
        if (jump->kind == Kind::Continue) passed.insert(evaluate(jump->operands[result->index], loop, state));
      }
      if (passed.size() == 1 && *passed.begin() != nullptr) next[loop.carried()[result->index]] = *passed.begin();
    }
    return next;
  }

  Value known_throughout(Value x) {
    for (Loop& loop : loops_) {
      Value first = loop.later.empty() ? nullptr : evaluate(x, *loop.node, loop.first);
      if (first != nullptr && first == evaluate(x, *loop.node, loop.later)) return first;
    }
    return nullptr;
  }

  void visit_loop(const Node& node) {
    Loop loop{&node, {}, {}};
    for (Value result : node.results) {
      Value initial = copy_of(node.initial()[result->index]);
      if (is_discrete(result) && is_uniform(initial)) loop.first[node.carried()[result->index]] = initial;
    }
    loop.later = next_state(node, loop.first);
    for (std::size_t dropped = 1; dropped > 0;) {
      State next = next_state(node, loop.later);
      dropped = std::erase_if(loop.later, [&](const auto& entry) { return next[entry.first] != entry.second; });
    }
    const State steady = loop.later;
    loops_.push_back(std::move(loop));
    copy(node);
    loops_.pop_back();

    const auto exits = [](const Node* jump) { return jump->kind == Kind::Exit; };
    if (node.kind == Kind::While || std::ranges::any_of(jumps_to(node), exits)) return;
    Value has_run = builder().lt(builder().integer(0), copy_of(node.operands[0]));
    for (Value result : node.results) {
      const auto known = steady.find(node.carried()[result->index]);
      if (known != steady.end())
        bind(result, builder().select(has_run, known->second, copy_of(node.initial()[result->index])));
    }
  }

  std::vector<Loop> loops_;
};

}  // namespace

Function fold_steady_states(const Function& function) {
  const auto may_have_one = [](const Node& node) {
    return is_sequential_loop(node.kind) && std::ranges::any_of(node.results, is_discrete);
  };
  return has_node(function, may_have_one) ? eliminate_dead_code(SteadyStateFolder(function).run()) : function;
}

}  // namespace clstats::ir
