#include "passes/split_iterations.hpp"

#include <algorithm>

#include "codegen/cost.hpp"
#include "passes/bounds.hpp"
#include "passes/dead_code.hpp"
#include "passes/fuse.hpp"

namespace clstats::ir {
namespace {

/// Copies a loop's body into a Scope, whose last result says whether the loop goes on.
class IterationCopier : public Rewriter {
 public:
  IterationCopier(const Function& source, const Node& loop) : Rewriter(source), loop_(loop) {}

  void visit(const Node& node) override {
    if (!is_jump(node.kind) || node.target != &loop_) return copy(node);
    Values values = copies_of(node.operands);
    values.push_back(builder().boolean(node.kind == Kind::Continue));
    builder().jump(Kind::Exit, scope_, values);
  }

  Values iterate(Value index, const Values& carried) {
    Builder& b = builder();
    if (loop_.kind == Kind::For) bind(loop_.body().parameters[0], index);
    bind({loop_.carried().begin(), loop_.carried().end()}, carried);
    scope_ = &b.start(Kind::Scope);
    {
      const Builder::Inside inside(b, b.add_block(*scope_));
      visit_until(loop_.body(), nullptr);
    }
    Types types = types_of(loop_.results);
    types.push_back({Scalar::Bool});
    return b.place(*scope_, types);
  }

 private:
  const Node& loop_;
  Node* scope_ = nullptr;
};

}  // namespace

bool can_split_iterations(const Node& loop) {
  return is_sequential_loop(loop.kind) && !jumps_out(loop) && std::ranges::all_of(loop.results, has_bounded_size);
}

void split_iterations(Plan& plan, const Function& source, const Node& loop, const std::function<Plan(Plan)>& split) {
  std::vector<Spill> spills;
  std::vector<int> slots;
  for (Value result : loop.results)
    std::ranges::copy(spills.emplace_back(plan, result).slots(), std::back_inserter(slots));
  const int index_slot = slots.emplace_back(plan.new_slot());
  const int running_slot = slots.emplace_back(plan.new_slot());
  const auto load = [&](Rewriter& r) {
    Values values;
    for (const Spill& spill : spills) values.push_back(spill.load(r));
    return values;
  };
  const auto store = [&](Rewriter& r, const Values& carried, Value index, Value goes_on) {
    Builder& b = r.builder();
    Values values;
    for (std::size_t k = 0; k < spills.size(); ++k)
      std::ranges::copy(spills[k].store(r, carried[k]), std::back_inserter(values));
    if (loop.kind == Kind::For) goes_on = b.both(goes_on, b.lt(index, r.copy_of(loop.operands[0])));
    values.insert(values.end(), {index, b.select(goes_on, b.integer(1), b.integer(0))});
    return values;
  };

  Stage start{.sizes = one_task_each(source), .outputs = slots};
  start.function = fuse(tasks_for(
      source, loop, [](Rewriter& r) { return r.builder().integer(1); },
      [&](Rewriter& r, Value) {
        return store(r, r.copies_of(loop.initial()), r.builder().integer(0), r.builder().boolean(true));
      }));

  IterationCopier r(source, loop);
  Builder& b = r.builder();
  r.visit_until(source.preamble(), nullptr);
  for (const Node* node : statements_for(loop)) r.visit(*node);
  const auto own = [&](int slot) { return read_own(b, slot, Scalar::Int, b.integer(1), b.integer(0)); };
  const bool all_take_every_iteration =
      is_counted_loop(loop) && is_uniform(loop.operands[0]) && loop.operands[0]->range.low > 0;
  const Values carried = load(r);
  Value index = b.max(own(index_slot), b.integer(0));
  const Values next = b.branch(
      all_take_every_iteration ? b.boolean(true) : b.ne(own(running_slot), 0),
      [&] { return r.iterate(index, carried); },
      [&] {
        Values unchanged = carried;
        unchanged.push_back(b.boolean(false));
        return unchanged;
      });
  const Function iteration = eliminate_dead_code(r.finish(store(r, next, b.add(index, 1), next.back())));

  std::vector<Stage> stages = plan.stages_of(fuse(iteration, is_view), split);
  stages.front().opens_loop = stages.back().closes_loop = true;
  stages.back().outputs = slots;
  const Function iterations = derive(source, [&](Rewriter& sizes) {
    const bool is_bounded = loop.kind == Kind::For && has_uniform_bound(loop.operands[0]);
    return Values{is_bounded ? uniform_bound(sizes, loop.operands[0]) : sizes.builder().integer(kUnknownIterations)};
  });
  for (Stage& stage : stages) stage.iterations = iterations;
  stages.insert(stages.begin(), start);
  const Function rest = replace_nodes(
      source, [&](const Node& node) { return &node == &loop; },
      [&](Rewriter& later, const Node&) { return load(later); });
  plan.split_off(stages, fuse(rest, is_view));
}

}  // namespace clstats::ir
