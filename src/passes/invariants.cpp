#include "passes/invariants.hpp"

#include <algorithm>
#include <unordered_set>

#include "ir/rewriter.hpp"

#include "passes/stages.hpp"

namespace clstats::ir {
namespace {

/// None, unless some of them are costly.
std::vector<const Node*> invariant_statements_of(const Node& loop) {
  std::vector<const Node*> statements;
  std::unordered_set<const Node*> seen;
  bool is_worth_it = false;
  const auto is_invariant = [&](Value x) { return !is_inside(x->block, loop) || seen.contains(x->node); };
  for (const Node* node : loop.body().nodes) {
    if (is_terminator(node->kind) || jumps_out(*node)) break;
    // These arrays are there to be updated.
    const bool is_fresh = (node->kind == Kind::Run && node->routine == Routine::Blank) ||
                          (node->kind == Kind::Generate && node->body().nodes.size() == 1);
    const Effects effects = effects_of(*node);
    if (!is_fresh && std::ranges::all_of(free_values(*node), is_invariant)) {
      statements.push_back(node);
      seen.insert(node);
      is_worth_it |= !node->blocks.empty() ? is_costly(*node) : node->kind == Kind::Run;
    } else if (effects.any()) {
      break;
    }
  }
  return is_worth_it ? statements : std::vector<const Node*>{};
}

class LoopHoister : public Rewriter {
 public:
  using Rewriter::Rewriter;

  void visit(const Node& node) override {
    if (hoisted_.contains(&node)) return;
    const auto statements = is_sequential_loop(node.kind) ? invariant_statements_of(node) : std::vector<const Node*>{};
    if (statements.empty()) return copy(node);
    Builder& b = builder();
    Value runs = node.kind == Kind::While ? b.boolean(true) : b.lt(b.integer(0), copy_of(node.operands[0]));
    const auto hoist_and_run = [&] {
      for (const Node* statement : statements) visit(*statement);
      hoisted_.insert(statements.begin(), statements.end());
      copy(node);
      for (const Node* statement : statements) hoisted_.erase(statement);
      return copies_of(node.results);
    };
    bind(node.results, b.branch(runs, hoist_and_run, [&] { return copies_of(node.initial()); }));
  }

 private:
  std::unordered_set<const Node*> hoisted_;
};

}  // namespace

Function hoist_from_loops(const Function& function) { return LoopHoister(function).run(); }

}  // namespace clstats::ir
