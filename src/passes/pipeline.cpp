#include "passes/pipeline.hpp"

#include "passes/dead_code.hpp"
#include "passes/fast_paths.hpp"
#include "passes/fission.hpp"
#include "passes/fuse.hpp"
#include "passes/inline.hpp"
#include "passes/products.hpp"
#include "passes/sorts.hpp"

namespace clstats::ir {

Function canonicalize(const Function& draft, const Assumptions& assumptions, std::vector<int>& parameters,
                      std::vector<int>& inputs) {
  Function function = substitute(draft, assumptions);
  function = inline_subroutines(function);
  function = commit_optional_scopes(function);
  return compact_slots(function, parameters, inputs);
}

Plan stage(const Function& function, const Tuning& tuning) {
  Plan plan(substitute(function, tuning.small_dimensions));
  if (tuning.hoists) plan.hoist_invariants();
  plan.batch_products(tuning.is_large_product);
  return plan;
}

Plan optimize(Plan plan, const Chooser& chosen) {
  plan.transform([&](Function function, bool is_last) {
    function = eliminate_dead_code(expand_products(function));
    function = fuse(function, is_last ? chosen : Chooser{});
    return shorten_sorts(function);
  });
  return plan;
}

Plan optimize_with_fission(Plan plan, Evaluator& sizes, const Target& target) {
  return split_loops(optimize(std::move(plan), may_fuse_before_fission(sizes)), sizes, target);
}

Function prepare_for_emission(const Function& function) { return take_fast_paths(function); }

}  // namespace clstats::ir
