#include "passes/stages.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "passes/fuse.hpp"

#include "ir/rewriter.hpp"
#include "passes/dead_code.hpp"

namespace clstats::ir {
namespace {

class Replacer : public Rewriter {
 public:
  Replacer(const Function& function, const Chooser& chosen, const Replacement& replace)
      : Rewriter(function), chosen_(chosen), replace_(replace) {}

  void visit(const Node& node) override { chosen_(node) ? bind(node.results, replace_(*this, node)) : copy(node); }

 private:
  const Chooser& chosen_;
  const Replacement& replace_;
};

/// The statements of the body that do not depend on the element.
std::vector<const Node*> invariant_statements(const Function& function) {
  std::vector<const Node*> statements;
  std::unordered_set<const Node*> seen;
  const auto is_invariant = [&](Value x) { return x->block == &function.preamble() || seen.contains(x->node); };
  for (const Node* node : function.body().nodes) {
    if (is_terminator(node->kind) || !std::ranges::all_of(free_values(*node), is_invariant)) continue;
    statements.push_back(node);
    seen.insert(node);
  }
  return statements;
}

bool is_worth_hoisting(const Node& node, const Function& function) {
  const auto has_known_size = [](Value x) { return !x->type.array || (x->length != nullptr && is_uniform(x->length)); };
  if (!std::ranges::all_of(node.results, has_known_size)) return false;
  if (node.kind == Kind::Generate && is_view(node)) {
    return std::ranges::any_of(function.body().nodes, [&](const Node* use) {
      return use->kind == Kind::Product && use->operands[0] == node.result();
    });
  }
  return is_costly(node);
}

}  // namespace

Function replace_nodes(const Function& function, const Chooser& chosen, const Replacement& replace) {
  return eliminate_dead_code(Replacer(function, chosen, replace).run());
}

Function one_task_each(const Function& source) {
  return derive(source, [](Rewriter& r) { return Values{r.builder().integer(1)}; });
}

Value read_own(Builder& b, int slot, Scalar type, Value count, Value index) {
  return b.read(b.input(slot, type, b.integer(kIntMax)), b.add(b.mul(b.function().task(), count), index));
}

bool is_costly(const Node& node) {
  bool costly = false;
  walk(node, [&](const Node& inner) {
    costly |= is_loop(inner.kind) || inner.kind == Kind::Call ||
              (inner.kind == Kind::Run && inner.routine != Routine::Blank) || inner.kind == Kind::Product ||
              inner.kind == Kind::Invoke;
  });
  return costly;
}

Plan::Plan(const Function& function) : stages_{{.function = function, .sizes = one_task_each(function)}} {
  for (const Node* node : function.preamble().nodes) {
    if (node->kind == Kind::Input) next_slot_ = std::max(next_slot_, node->number + 1);
  }
}

void Plan::split_off(std::vector<Stage> earlier, const Function& rest) {
  stages_.back().function = rest;
  stages_.insert(stages_.end() - 1, earlier.begin(), earlier.end());
}

void Plan::hoist_invariants() {
  const Function source = last();
  const auto invariant = invariant_statements(source);
  std::unordered_set<const Node*> hoisted;
  for (const Node* node : invariant) {
    if (is_worth_hoisting(*node, source)) hoisted.insert(node);
  }
  if (hoisted.empty()) return;

  std::map<int, Value> stored;
  const auto read_stored = [&](Rewriter& r, const Node& node) {
    Builder& b = r.builder();
    Values values;
    for (Value result : node.results) {
      stored[next_slot_] = result;
      Value length = result->type.array ? r.copy_of(result->length) : b.integer(1);
      Value array = b.input(next_slot_++, result->type.scalar, length);
      values.push_back(result->type.array ? array : b.read(array, b.integer(0)));
    }
    return values;
  };
  const auto is_hoisted = [&](const Node& node) { return hoisted.contains(&node); };
  const Function rest = replace_nodes(source, is_hoisted, read_stored);

  Stage setup{.sizes = one_task_each(source), .runs_once = true};
  setup.function = derive(source, [&](Rewriter& r) {
    for (const Node* node : invariant) r.visit(*node);
    Values results;
    for (const Node* node : rest.preamble().nodes) {
      if (node->kind != Kind::Input || !stored.contains(node->number)) continue;
      setup.outputs.push_back(node->number);
      results.push_back(r.copy_of(stored[node->number]));
    }
    return results;
  });
  split_off({setup}, rest);
}

std::vector<Stage> Plan::stages_of(const Function& function, const std::function<Plan(Plan)>& split) {
  Plan part(function);
  part.next_slot_ = next_slot_;
  part = split(part);
  next_slot_ = part.next_slot_;
  return part.stages_;
}

void Plan::split_setup(const std::function<Plan(Plan)>& split) {
  std::vector<Stage> setup = stages_of(stages_.front().function, split);
  setup.back().outputs = stages_.front().outputs;
  for (Stage& stage : setup) stage.runs_once = true;
  stages_.insert(stages_.erase(stages_.begin()), setup.begin(), setup.end());
}

void Plan::batch_products(const Chooser& is_large) {
  const auto can_batch = [&](const Node* node) {
    return node->kind == Kind::Product && defined_by(node->operands[0], Kind::Input) != nullptr && is_large(*node);
  };
  for (;;) {
    const Function source = last();
    const auto product = std::ranges::find_if(source.body().nodes, can_batch);
    if (product == source.body().nodes.end()) return;
    batch_product(**product);
  }
}

void Plan::batch_product(const Node& product) {
  const Function source = last();
  const Values& x = product.operands;
  const int operand_slot = next_slot_++;
  const int result_slot = next_slot_++;

  Stage gather{.sizes = one_task_each(source), .outputs = {operand_slot}};
  gather.function = derive(source, [&](Rewriter& r) {
    Builder& b = r.builder();
    r.visit_until(source.body(), &product);
    return Values{
        b.generate(b.mul(r.copy_of(x[3]), r.copy_of(x[4])), [&](Value i) { return b.read(r.copy_of(x[1]), i); })};
  });
  const Stage multiply{.role = Stage::Role::Product,
                       .sizes = derive(source, [&](Rewriter& r) { return r.copies_of(std::span(x).subspan(2)); }),
                       .operands = {x[0]->node->number, operand_slot},
                       .outputs = {result_slot}};
  const auto read_result = [&](Rewriter& r, const Node&) {
    Builder& b = r.builder();
    Value count = r.copy_of(product.result()->length);
    return Values{b.generate(count, [&](Value i) { return read_own(b, result_slot, Scalar::Double, count, i); })};
  };
  const auto is_product = [&](const Node& node) { return &node == &product; };
  split_off({gather, multiply}, replace_nodes(source, is_product, read_result));
}

void Plan::expand(const std::function<std::vector<Stage>(Stage&)>& pass) {
  std::vector<Stage> stages;
  for (Stage& stage : stages_) {
    if (stage.role == Stage::Role::Tasks) std::ranges::move(pass(stage), std::back_inserter(stages));
    stages.push_back(stage);
  }
  stages_ = std::move(stages);
}

void Plan::transform(const std::function<Function(const Function&, bool)>& pass) {
  for (Stage& stage : stages_) {
    if (stage.role == Stage::Role::Tasks) stage.function = pass(stage.function, &stage == &stages_.back());
  }
}

}  // namespace clstats::ir
