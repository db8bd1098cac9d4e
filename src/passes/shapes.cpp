#include "passes/shapes.hpp"

#include <algorithm>

namespace clstats::ir {
namespace {

Values parameters_of_counts(const Function& function, bool with_sequential_loops) {
  Values pending;
  walk(function, [&](const Node& node) {
    if (is_parallel_loop(node.kind) || node.kind == Kind::Run || (node.kind == Kind::For && with_sequential_loops))
      pending.push_back(node.operands[0]);
    if (node.kind == Kind::Product) pending.insert(pending.end(), node.operands.begin() + 2, node.operands.end());
    if (node.kind == Kind::Input) pending.push_back(node.operands[0]);
  });
  Values parameters;
  std::vector<bool> is_seen(function.value_count());
  while (!pending.empty()) {
    Value count = pending.back();
    pending.pop_back();
    if (is_seen[count->id]) continue;
    is_seen[count->id] = true;
    if (defined_by(count, Kind::Parameter) != nullptr) parameters.push_back(count);
    // A length that is up to the data may still be a multiple of a uniform one.
    const Node* op = defined_by(count, Kind::Apply);
    if (op != nullptr && (is_uniform(count) || op->op == Op::Mul || op->op == Op::Max))
      pending.insert(pending.end(), op->operands.begin(), op->operands.end());
  }
  std::ranges::sort(parameters, {}, &Definition::id);
  return parameters;
}

}  // namespace

Values shape_parameters(const Function& function) { return parameters_of_counts(function, false); }
Values size_parameters(const Function& function) { return parameters_of_counts(function, true); }

}  // namespace clstats::ir
