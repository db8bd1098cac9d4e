#include "passes/pipeline.hpp"

#include "passes/common_loops.hpp"
#include "passes/dead_code.hpp"
#include "passes/divisions.hpp"
#include "passes/fast_paths.hpp"
#include "passes/filters.hpp"
#include "passes/fission.hpp"
#include "passes/fuse.hpp"
#include "passes/gram.hpp"
#include "passes/inline.hpp"
#include "passes/invariants.hpp"
#include "passes/jam.hpp"
#include "passes/products.hpp"
#include "passes/scatters.hpp"
#include "passes/small_matrices.hpp"
#include "passes/sorts.hpp"
#include "passes/steady_state.hpp"
#include "passes/subset_sums.hpp"
#include "passes/tables.hpp"
#include "passes/unroll.hpp"

namespace clstats::ir {
namespace {

/// More columns would take a CPU's driver long to build, which a small job would not repay either. A larger block's
/// totals would not fit its registers.
constexpr GramShape kSmallGrams{.most_written_out = 4, .block = 3};
constexpr GramShape kLargeGrams{.most_written_out = 14, .block = 4};

Function expand_matrices(const Function& function, GramShape grams) {
  return eliminate_dead_code(expand_small_matrices(expand_grams(expand_products(function), grams)));
}

int count_loops(const Function& function) {
  int loops = 0;
  walk(function, [&](const Node& node) { loops += is_loop(node.kind) ? 1 : 0; });
  return loops;
}

/// Each of these passes uncovers work for the others. Only the `chosen` Generates are fused.
Function optimize_loops(Function function, Evaluator& sizes, const Target& target, const Chooser& chosen) {
  constexpr int kMostRounds = 5;
  function = fuse(expand_matrices(tile_products(share_common_loops(function), sizes, target.cpu),
                                  target.cpu ? kSmallGrams : kLargeGrams),
                  is_view, &sizes, target.cpu);
  for (int round = 0, before = -1; round < kMostRounds && (round < 2 || count_loops(function) != before); ++round) {
    before = count_loops(function);
    function = unroll_short_loops(share_common_loops(function), sizes);
    if (round == 0) function = hoist_filters(function);
    function = parallelize_stores(fuse_filters(function), &sizes);
    function = fuse_filters(fuse(function, chosen, &sizes, target.cpu));
    // Jamming waits a round, since it hides which array or filter each loop was for.
    function = round == 0 ? hoist_from_loops(function) : jam_reductions(function);
  }
  return shorten_sorts(eliminate_dead_code(function));
}

}  // namespace

Function canonicalize(const Function& draft, const Assumptions& assumptions, std::vector<int>& parameters,
                      std::vector<int>& inputs) {
  Function function = substitute(draft, assumptions);
  function = inline_subroutines(function);
  function = commit_optional_scopes(function);
  return compact_slots(function, parameters, inputs);
}

Plan stage(const Function& function, const Tuning& tuning) {
  Plan plan(fold_steady_states(substitute(function, tuning.shapes)));
  if (tuning.hoists) plan.hoist_invariants();
  plan.batch_products(tuning.is_large_product);
  return plan;
}

Plan optimize_plainly(Plan plan) {
  plan.transform([](const Function& function, bool) {
    return shorten_sorts(fuse(parallelize_stores(expand_matrices(function, kSmallGrams), nullptr)));
  });
  return plan;
}

Plan optimize(Plan plan, Evaluator& sizes, const Target& target) {
  plan.transform([&](const Function& function, bool) {
    return serialize_short_loops(optimize_loops(function, sizes, target, {}), sizes);
  });
  return plan;
}

Plan optimize_with_fission(Plan plan, Evaluator& sizes, const Target& target) {
  plan.transform([&](const Function& function, bool is_last) {
    return optimize_loops(function, sizes, target, is_last ? may_fuse_before_fission(sizes) : Chooser{});
  });
  plan = split_loops(std::move(plan), sizes, target);
  plan.transform([&](const Function& function, bool) { return serialize_short_loops(function, sizes); });
  return plan;
}

Plan optimize_with_subset_products(Plan plan, Evaluator& sizes, const Target& target) {
  plan.transform([&](const Function& function, bool) { return optimize_loops(function, sizes, target, {}); });
  plan = batch_subset_sums(std::move(plan), sizes);
  plan.transform([&](const Function& function, bool is_last) {
    return is_last ? function : serialize_short_loops(function, sizes);
  });
  return plan;
}

Plan finish(Plan plan, bool tabulates) {
  plan.expand([&](Stage& stage) {
    std::vector<Stage> tables;
    const bool shares = tabulates && !stage.runs_once;
    if (shares) stage.function = tabulate(stage.function, plan, tables);
    stage.finished = take_fast_paths(stage.function, shares);
    if (shares) stage.finished = hoist_reciprocals(tabulate(stage.finished, plan, tables));
    for (Stage& table : tables) table.finished = table.function;
    return tables;
  });
  return plan;
}

}  // namespace clstats::ir
