#include "rlang/recursion.hpp"

#include <algorithm>

#include "rlang/heap.hpp"
#include "rlang/interpreter.hpp"
#include "rlang/scoped.hpp"
#include "rlang/vectors.hpp"

namespace clstats::rlang {
namespace {

/// Recursion on a list's fields or on a small constant ends within this many calls, and keeps its static types.
constexpr int kMaxInlinedEntries = 12;
constexpr int kMaxInlinedReentries = 200;

Speculation claim_of(const Closure& closure, const std::string& claim) {
  return {closure.function->head->source, nullptr, claim};
}

Value number_in(const RValue& list, std::size_t position) {
  return std::get<Vector>(std::get<List>(list).fields[position]).data;
}

}  // namespace

std::optional<RValue> Recursions::call(const Closure& closure, const std::vector<Actual>& actuals, int entries) {
  Context& cx = interpreter_.context();
  const auto running = std::ranges::find_if(running_, [&](const Running* each) { return each->closure == closure; });
  if (entries > 0 && running != running_.end()) return call_again(**running, actuals);
  const Speculation ends = claim_of(closure, "does not recur");
  const bool has_stack = !interpreter_.effort().is_conservative && !cx.is_differentiating;
  if (has_stack && entries == 0 && cx.is_demanded(ends)) return run(closure, actuals);
  const bool is_wide = has_stack && entries > 0 && ++reentries_[closure.function] > kMaxInlinedReentries;
  if (entries < kMaxInlinedEntries && (!is_wide || cx.is_demanded(ends))) return std::nullopt;
  if (has_stack && !cx.is_demanded(ends)) throw Demanded{{ends}};
  cx.refuse(cx.is_differentiating ? "a gradient cannot pass through recursion; write it as a loop"
                                  : "this recursion makes a new function at each level; write it as a loop");
}

Instance Recursions::heap(const Running& running, const std::string& name) {
  return std::get<Instance>(interpreter_.find_variable(name, running.frame));
}

Value Recursions::count(const Running& running, const std::string& name) {
  return std::get<Vector>(interpreter_.find_variable(name, running.frame)).data;
}

void Recursions::set_count(const Running& running, const std::string& name, Value value) {
  interpreter_.assign(name, scalar(interpreter_.context(), Mode::Integer, value), running.frame);
}

List Recursions::with_state(const Running& running, RValue value) {
  Context& cx = interpreter_.context();
  List saved{{}, {std::move(value), scalar(cx, Mode::Double, cx.apply(Op::ToDouble, {interpreter_.state().draws}))}};
  for (const auto& [frame, name] : running.outer_variables)
    saved.fields.push_back(interpreter_.find_variable(name, frame));
  saved.names.resize(saved.fields.size());
  return saved;
}

RValue Recursions::restore_state(const Running& running, const RValue& saved) {
  Context& cx = interpreter_.context();
  const auto& fields = std::get<List>(saved).fields;
  interpreter_.state().draws = cx.apply(Op::ToLong, {cx.apply(Op::ToInt, {number_in(saved, 1)})});
  for (std::size_t k = 2; const auto& [frame, name] : running.outer_variables)
    interpreter_.assign(name, fields[k++], frame);
  return fields[0];
}

/// An entry of the calls is the arguments, where the caller's entry starts, and where its own results will.
void Recursions::push_call(const Running& running, const std::vector<Actual>& actuals) {
  Context& cx = interpreter_.context();
  List arguments;
  for (const Actual& actual : actuals) {
    arguments.names.push_back(actual.name);
    arguments.fields.push_back(actual.value);
  }
  Instance calls = heap(running, "calls");
  const List entry{{"", "", ""},
                   {with_state(running, arguments), scalar(cx, Mode::Integer, count(running, "top")),
                    scalar(cx, Mode::Integer, heap_size(heap(running, "results")))}};
  set_count(running, "top", heap_size(calls));
  set_count(running, "depth", cx.add(count(running, "depth"), 1));
  store(cx, calls, entry);
  interpreter_.assign("calls", calls, running.frame);
}

RValue Recursions::call_again(const Running& running, std::vector<Actual> actuals) {
  Context& cx = interpreter_.context();
  if (interpreter_.conditions().has_handlers_since(running.handlers) ||
      !interpreter_.can_jump_out_to(running.loop->node->body()))
    cx.refuse("a function cannot call itself inside tryCatch() or another handler; put that around the first call");
  interpreter_.force_early(actuals, claim_of(running.closure, "has silent arguments"));
  const Instance results = heap(running, "results");
  Value cursor = count(running, "cursor");
  const auto replay = [&] {
    const RValue result = load(interpreter_, results, cursor);
    set_count(running, "cursor", next_entry(cx, results, cursor));
    return restore_state(running, result);
  };
  return interpreter_.branch(cx.lt(cursor, heap_size(results)), replay, [&]() -> RValue {
    cx.limit(cx.lt(count(running, "depth"), cx.integer(kMaxDepth)),
             "evaluation nested too deeply: infinite recursion? A function can be 5000 calls deep");
    push_call(running, actuals);
    interpreter_.jump(*running.loop, ir::Kind::Continue, {}, false);
  });
}

void Recursions::step(const Running& running) {
  Context& cx = interpreter_.context();
  Value top = count(running, "top");
  const RValue entry = load(interpreter_, heap(running, "calls"), top);
  Value first_result = number_in(entry, 2);
  set_count(running, "cursor", first_result);
  const RValue value =
      interpreter_.split(restore_state(running, std::get<List>(entry).fields[0]), [&](const RValue& given) {
        const auto& arguments = std::get<List>(given);
        std::vector<Actual> actuals;
        for (std::size_t k = 0; k < arguments.fields.size(); ++k)
          actuals.push_back({.name = arguments.names[k], .value = arguments.fields[k]});
        return interpreter_.inline_call(running.closure, actuals, Use::Result);
      });

  Instance calls = heap(running, "calls");
  Instance results = heap(running, "results");
  truncate(cx, calls, top);
  truncate(cx, results, first_result);
  store(cx, results, with_state(running, value));
  interpreter_.assign("calls", calls, running.frame);
  interpreter_.assign("results", results, running.frame);
  set_count(running, "top", number_in(entry, 1));
  set_count(running, "depth", cx.add(count(running, "depth"), -1));
  interpreter_.diverge_if(cx.eq(top, 0), [&] { interpreter_.jump(*running.loop, ir::Kind::Exit, {}); });
}

RValue Recursions::run(const Closure& closure, std::vector<Actual> actuals) {
  Context& cx = interpreter_.context();
  if (cx.is_demanded(claim_of(closure, "has silent arguments")))
    cx.refuse(
        "an argument of a recursive call raised a condition, which R would do only once it is used; compute it in a "
        "statement of its own");
  for (Actual& actual : actuals) {
    if (actual.is_empty()) cx.refuse("an argument of a recursive function is empty");
  }
  interpreter_.force_early(actuals, claim_of(closure, "has silent arguments"));
  interpreter_.effort().has_generalized = true;
  Running running{closure, interpreter_.add_frame({}), nullptr, interpreter_.conditions().handler_count(), {}};
  for (const std::string& name : interpreter_.assigned_names(*closure.function, true)) {
    int frame = closure.frame;
    while (frame >= 0 && !interpreter_.frame_of(frame).variables.contains(name))
      frame = interpreter_.frame_of(frame).closure.frame;
    if (frame >= 0) running.outer_variables.emplace_back(frame, name);
  }
  for (const char* name : {"calls", "results"}) interpreter_.assign(name, empty_heap(cx), running.frame);
  for (const char* name : {"top", "depth", "cursor"}) set_count(running, name, cx.integer(0));
  push_call(running, actuals);

  auto all = running_;
  all.insert(all.begin(), &running);
  const Scoped entered(running_, all);
  const std::size_t earlier_assignments = interpreter_.outer_assignments().size();
  Value stream = interpreter_.state().stream;
  interpreter_.loop(nullptr, -1, [&](Value) {
    running.loop = &interpreter_.innermost_target();
    step(running);
  });
  for (const auto& variable : std::span(interpreter_.outer_assignments()).subspan(earlier_assignments)) {
    if (variable.first < running.frame && std::ranges::count(running.outer_variables, variable) == 0)
      cx.refuse("`" + variable.second +
                "` is assigned to during a recursion, but not by the recursive function itself");
  }
  if (interpreter_.state().stream != stream) cx.refuse("set.seed() cannot be called during a recursion");
  RValue result = restore_state(running, load(interpreter_, heap(running, "results"), cx.integer(0)));
  interpreter_.state().frames.erase(running.frame);
  return result;
}

}  // namespace clstats::rlang
