#include <algorithm>
#include <utility>

#include "rlang/interpreter.hpp"
#include "rlang/join.hpp"

namespace clstats::rlang {
namespace {

/// Whether `return()` is called anywhere but as the last thing that the function does.
bool returns_early(const Expr& expr, bool is_last) {
  if (expr.kind != Expr::Kind::Call) return false;
  if (is_return(expr) && !is_last) return true;
  for (std::size_t k = 0; k < expr.arguments.size(); ++k) {
    const bool stays_last = expr.is_call_to("{") ? k + 1 == expr.arguments.size() : expr.is_call_to("if") && k > 0;
    const Expr* argument = expr.arguments[k].value;
    if (argument != nullptr && returns_early(*argument, is_last && stays_last)) return true;
  }
  return false;
}

/// Keeps a jump target in reach until the end of the scope.
template <class Targets>
class Open {
 public:
  Open(Targets& targets, typename Targets::value_type target) : targets_(targets) {
    targets.push_back(std::move(target));
  }
  Open(const Open&) = delete;
  Open& operator=(const Open&) = delete;
  ~Open() { targets_.pop_back(); }

 private:
  Targets& targets_;
};

}  // namespace

void Interpreter::jump(Target& target, ir::Kind jump, RValue value) {
  target.edges.push_back({jump, &cx_.block(), state_});
  target.edges.back().state.value = target.use == Use::Result ? std::move(value) : RValue{};
  throw Diverged{true};
}

void Interpreter::follow(Target& target, ir::Block& block, ir::Kind jump, const Path& path) {
  const ir::Builder::Inside inside(cx_, block);
  try {
    RValue value = path();
    target.edges.push_back({jump, &block, state_});
    target.edges.back().state.value = target.use == Use::Result ? std::move(value) : RValue{};
  } catch (const Diverged& diverged) {
    if (!diverged.jumped) cx_.jump(ir::Kind::Unreachable, nullptr);
  }
}

RValue Interpreter::join(Target& target, const State& before) {
  Join join(cx_, before);
  for (const Edge& edge : target.edges) join.add(edge.state);
  ir::Types types;
  for (const Edge& edge : target.edges) {
    const ir::Builder::Inside inside(cx_, *edge.block);
    const Values operands = join.operands(edge.state);
    types = ir::types_of(operands);
    cx_.jump(edge.jump, target.node, operands);
  }
  const Values& results = cx_.place(*target.node, types);
  if (target.edges.empty()) throw Diverged{};
  state_ = join.fill(results);
  return std::exchange(state_.value, {});
}

RValue Interpreter::branch(Value condition, const Path& yes, const Path& no) {
  if (const ir::Literal* known = ir::constant_of(condition)) return known->bits != 0 ? yes() : no();
  const auto taken = [&] { return cx_.holds(condition) ? yes() : no(); };
  if (recovery_ != nullptr && ir::is_uniform(condition)) return taken();
  Target target{.node = &cx_.start(ir::Kind::If, {condition}), .use = Use::Result};
  const State before = state_;
  const auto roll_back = checkpoint();
  try {
    for (const Path* path : {&yes, &no}) {
      state_ = before;
      follow(target, cx_.add_block(*target.node), ir::Kind::Exit, *path);
    }
  } catch (const Unsupported&) {
    // What this call's arguments rule out need not compile, as in `if (verbose > 0) print(x)`.
    if (!ir::is_uniform(condition) || is_exhausted_) throw;
    roll_back();
    state_ = before;
    return taken();
  }
  return join(target, before);
}

std::function<void()> Interpreter::checkpoint() {
  std::vector<std::size_t> counts;
  for (const Target& target : targets_) counts.push_back(target.edges.size());
  return [this, counts] {
    for (std::size_t k = 0; k < counts.size(); ++k) {
      auto& edges = targets_[k].edges;
      edges.erase(edges.begin() + static_cast<std::ptrdiff_t>(counts[k]), edges.end());
    }
  };
}

/// What a loop carries is found by trial: start by carrying nothing, and add whatever an iteration changes.
void Interpreter::loop(Value count, int frame, const std::function<void(Value)>& body) {
  if (count == cx_.integer(0)) return;
  const State before = state_;
  const auto roll_back = checkpoint();
  Join join(cx_, before);
  join.add(before);
  for (;; roll_back()) {
    Values operands = join.operands(before);
    const ir::Types types = ir::types_of(operands);
    if (count != nullptr) operands.insert(operands.begin(), count);
    ir::Node& node = cx_.start(count != nullptr ? ir::Kind::For : ir::Kind::While, operands);
    ir::Block& block = cx_.add_block(node);
    const Open open(targets_, {&node, frame});
    Target& target = targets_.back();
    follow(target, block, ir::Kind::Continue, [&] {
      state_ = join.fill(node.carried());
      body(count != nullptr ? block.parameters[0] : nullptr);
      return RValue{};
    });

    bool changed = false;
    for (const Edge& edge : target.edges) changed |= join.add(edge.state);
    if (changed) continue;
    for (const Edge& edge : target.edges) {
      const ir::Builder::Inside inside(cx_, *edge.block);
      cx_.jump(edge.jump, &node, join.operands(edge.state));
    }
    state_ = join.fill(cx_.place(node, types));
    if (count == nullptr && std::ranges::count(target.edges, ir::Kind::Exit, &Edge::jump) == 0) throw Diverged{};
    return;
  }
}

std::optional<State> Interpreter::evaluate_on_trial(Value count, const std::function<RValue(Value)>& body) {
  const State before = state_;
  const auto roll_back = checkpoint();
  Target target{.node = &cx_.start(ir::Kind::For, {count}), .use = Use::Result};
  ir::Block& block = cx_.add_block(*target.node);
  follow(target, block, ir::Kind::Continue, [&] { return body(block.parameters[0]); });
  roll_back();
  state_ = before;
  return target.edges.empty() ? std::nullopt : std::optional(target.edges[0].state);
}

RValue Interpreter::run_body(const Expr& body, int frame, Use use) {
  if (!returns_early(body, true)) return evaluate(body, frame, use);
  const Open open(targets_, {&cx_.start(ir::Kind::Scope), frame, use});
  Target& target = targets_.back();
  State before = state_;
  before.frames.erase(frame);  // its variables end here, so the paths need not agree on them
  follow(target, cx_.add_block(*target.node), ir::Kind::Exit, [&] { return evaluate(body, frame, use); });
  return join(target, before);
}

void Interpreter::leave_loop(ir::Kind jump, int frame) {
  const auto target =
      std::find_if(targets_.rbegin(), targets_.rend(), [&](const Target& t) { return t.frame == frame; });
  if (target == targets_.rend() || target->node->kind == ir::Kind::Scope) cx_.refuse("there is no loop to leave here");
  this->jump(*target, jump, {});
}

RValue Interpreter::leave_function(RValue value, int frame) {
  const auto target = std::ranges::find(targets_, frame, &Target::frame);
  if (target != targets_.end() && target->node->kind == ir::Kind::Scope)
    jump(*target, ir::Kind::Exit, std::move(value));
  return value;
}

}  // namespace clstats::rlang
