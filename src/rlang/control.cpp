#include <algorithm>
#include <utility>

#include "rlang/interpreter.hpp"
#include "rlang/leaves.hpp"
#include "rlang/scoped.hpp"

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

/// A function that is the value of a path needs its frames beyond the join, which can keep those that every path has.
State with_captured_frames(State before, const std::vector<Edge>& edges) {
  if (std::ranges::none_of(edges, [](const Edge& edge) { return holds_local_function(edge.state.value); }))
    return before;
  for (const auto& frame : edges[0].state.frames) {
    if (std::ranges::all_of(edges, [&](const Edge& edge) { return edge.state.frames.contains(frame.first); }))
      before.frames.try_emplace(frame.first, std::make_shared<Frame>());
  }
  return before;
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

ir::Node& Interpreter::start(ir::Kind kind, Values operands) {
  ir::Node& node = cx_.start(kind, std::move(operands));
  own_nodes_.insert(&node);
  return node;
}

bool Interpreter::can_jump_out_to(const ir::Block& block) const {
  const ir::Block* inner = &cx_.block();
  while (inner != &block && own_nodes_.contains(inner->owner)) inner = inner->parent;
  return inner == &block;
}

void Interpreter::jump(Target& target, ir::Kind jump, RValue value, bool runs_cleanups) {
  conditions_.deliver_pending();
  const auto position =
      std::ranges::find_if(targets_, [&](const Target& each) { return &each == &target; }) - targets_.begin();
  for (std::size_t k = cleanups_.size();
       runs_cleanups && k-- > 0 && static_cast<std::ptrdiff_t>(cleanups_[k].targets) > position;)
    run_cleanup(k);
  target.edges.push_back({jump, &cx_.block(), state_});
  target.edges.back().state.value = target.use == Use::Result ? std::move(value) : RValue{};
  throw Diverged{true};
}

void Interpreter::follow(Target& target, ir::Block& block, ir::Kind jump, const Path& path) {
  const ir::Builder::Inside inside(cx_, block);
  try {
    RValue value = conditions_.with_own_pending(path);
    target.edges.push_back({jump, &block, state_});
    target.edges.back().state.value = target.use == Use::Result ? std::move(value) : RValue{};
  } catch (const Diverged& diverged) {
    if (!diverged.jumped) cx_.jump(ir::Kind::Unreachable, nullptr);
  }
}

RValue Interpreter::join(Target& target, const State& before) {
  Join join(cx_, with_captured_frames(before, target.edges));
  do {
    for (const Edge& edge : target.edges) join.add(edge.state);
  } while (join.needs_paths_again());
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

RValue Interpreter::branch(Value condition, const Path& yes, const Path& no, bool is_likely) {
  if (const ir::Literal* known = ir::constant_of(condition)) return known->bits != 0 ? yes() : no();
  const auto taken = [&] { return cx_.holds(condition) ? yes() : no(); };
  if (recovery_ != nullptr && ir::is_uniform(condition)) return taken();
  Target target{.node = &start(ir::Kind::If, {condition}), .use = Use::Result};
  target.node->is_likely = is_likely;
  const State before = state_;
  const auto roll_back = checkpoint();
  try {
    for (const Path* path : {&yes, &no}) {
      state_ = before;
      follow(target, cx_.add_block(*target.node), ir::Kind::Exit, [&] {
        narrow(condition, path == &yes);
        return (*path)();
      });
    }
  } catch (const Unsupported& unsupported) {
    // What this call's arguments rule out need not compile, as in `if (verbose > 0) plot(x)`.
    if (!ir::is_uniform(condition) || unsupported.is_final) throw;
    roll_back();
    state_ = before;
    return taken();
  }
  return join(target, before);
}

/// By halves, so that neither the code's depth nor its time grows with the number of paths.
RValue Interpreter::choose(Value position, std::size_t count, const std::function<RValue(std::size_t)>& path) {
  const std::function<RValue(std::size_t, std::size_t)> among = [&](std::size_t first, std::size_t end) {
    if (first + 1 == end) return path(first);
    const std::size_t middle = (first + end) / 2;
    return branch(
        cx_.lt(position, cx_.integer(static_cast<std::int32_t>(middle))), [&] { return among(first, middle); },
        [&] { return among(middle, end); });
  };
  return among(0, count);
}

void Interpreter::diverge_if(Value condition, const std::function<void()>& path) {
  Target target{.node = &start(ir::Kind::If, {condition})};
  const State before = state_;
  follow(target, cx_.add_block(*target.node), ir::Kind::Exit, [&]() -> RValue {
    path();
    throw InternalError("a path that cannot end has ended");
  });
  state_ = before;
  {
    const ir::Builder::Inside inside(cx_, cx_.add_block(*target.node));
    cx_.jump(ir::Kind::Exit, target.node);
  }
  cx_.place(*target.node, {});
}

RValue Interpreter::scope(const std::function<RValue(Target&)>& body) {
  const Open open(targets_, {&start(ir::Kind::Scope), -1, Use::Result});
  Target& target = targets_.back();
  const State before = state_;
  follow(target, cx_.add_block(*target.node), ir::Kind::Exit, [&] { return body(target); });
  return join(target, before);
}

RValue Interpreter::optional_scope(const Path& body) {
  Target target{.node = &cx_.start(ir::Kind::Scope), .use = Use::Result};
  target.node->is_optional = true;
  const State before = state_;
  follow(target, cx_.add_block(*target.node), ir::Kind::Exit, [&] { return conditions_.muffle("warning", body); });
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

/// What a loop carries is a least fixed point: start by carrying nothing, and add whatever an iteration changes. A loop
/// inside another starts from where it ended the time before, so the trials do not multiply with the depth.
void Interpreter::loop(Value count, int frame, const std::function<void(Value)>& body) {
  constexpr int kMaxTrials = 100;
  if (count == cx_.integer(0)) return;
  const State before = state_;
  const auto roll_back = checkpoint();
  LoopMemo outermost;
  LoopMemo* memo = &outermost;
  if (loop_memo_ != nullptr) {
    const int visit = loop_memo_->visits[{cx_.where.expr, cx_.where.user_call}]++;
    auto& inner = loop_memo_->inner[{cx_.where.expr, cx_.where.user_call, visit}];
    memo = (inner != nullptr ? inner : inner = std::make_unique<LoopMemo>()).get();
  }
  const Scoped nested(loop_memo_, memo);
  Join join(cx_, before, true);
  join.add(before);
  if (memo->join) join.anticipate(*memo->join);

  for (int trial = 0;; ++trial, roll_back()) {
    if (trial == kMaxTrials)
      cx_.refuse("the type of a variable keeps changing in this loop, as that of a list nested ever deeper does");
    memo->visits.clear();
    Values operands = join.operands(before);
    const ir::Types types = ir::types_of(operands);
    if (count != nullptr) operands.insert(operands.begin(), count);
    ir::Node& node = start(count != nullptr ? ir::Kind::For : ir::Kind::While, operands);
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
    while (join.needs_paths_again()) {
      join.add(before);
      for (const Edge& edge : target.edges) join.add(edge.state);
    }
    if (changed) continue;
    for (const Edge& edge : target.edges) {
      const ir::Builder::Inside inside(cx_, *edge.block);
      cx_.jump(edge.jump, &node, join.operands(edge.state));
    }
    state_ = join.fill(cx_.place(node, types));
    if (memo != &outermost) memo->join.emplace(join);
    if (count == nullptr && std::ranges::count(target.edges, ir::Kind::Exit, &Edge::jump) == 0) throw Diverged{};
    return;
  }
}

std::optional<State> Interpreter::evaluate_on_trial(Value count, const std::function<RValue(Value)>& body) {
  const State before = state_;
  const auto roll_back = checkpoint();
  Target target{.node = &start(ir::Kind::For, {count}), .use = Use::Result};
  ir::Block& block = cx_.add_block(*target.node);
  follow(target, block, ir::Kind::Continue, [&] { return body(block.parameters[0]); });
  roll_back();
  state_ = before;
  return target.edges.empty() ? std::nullopt : std::optional(target.edges[0].state);
}

RValue Interpreter::run_body(const Expr& body, int frame, Use use) {
  const auto run = [&] { return evaluate(body, frame, use); };
  const bool has_cleanups = !frame_of(frame).in_prelude && mentions(body, "on.exit");
  const Path path = [&] { return has_cleanups ? with_cleanups({}, frame, run) : run(); };
  if (!returns_early(body, true)) return path();
  const Open open(targets_, {&start(ir::Kind::Scope), frame, use});
  Target& target = targets_.back();
  State before = state_;
  before.frames.erase(frame);  // its variables end here, so the paths need not agree on them
  follow(target, cx_.add_block(*target.node), ir::Kind::Exit, path);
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

void Interpreter::run_cleanup(std::size_t position) {
  const Cleanup cleanup = cleanups_[position];
  const Scoped outer(cleanups_,
                     std::vector(cleanups_.begin(), cleanups_.begin() + static_cast<std::ptrdiff_t>(position)));
  conditions_.below(cleanup.handlers, [&] {
    for (const Actual& code : cleanup.code) evaluate(*code.expr, code.frame, Use::Effect);
    return RValue{};
  });
}

RValue Interpreter::with_cleanups(std::vector<Actual> cleanups, int frame, const Path& body) {
  const Open open(cleanups_, {std::move(cleanups), frame, &cx_.block(), targets_.size(), conditions_.handler_count()});
  RValue value = body();
  run_cleanup(cleanups_.size() - 1);
  return value;
}

std::vector<Actual>& Interpreter::cleanups_of(int frame) {
  const auto cleanup = std::ranges::find(cleanups_, frame, &Cleanup::frame);
  if (cleanup == cleanups_.end() || cleanup->block != &cx_.block())
    cx_.refuse("on.exit() must be called outside any branch or loop");
  return cleanup->code;
}

}  // namespace clstats::rlang
