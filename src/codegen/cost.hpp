// A rough model of run time, good enough to rank schedules and plans.
#pragma once

#include "codegen/schedule.hpp"
#include "ir/evaluate.hpp"

namespace clstats::ir {

/// Instructions for the node itself, without its blocks.
int cost_of(const Node& node);
/// Instructions for the node and its blocks, run by one lane.
double estimate_steps(const Node& node, Evaluator& sizes);
double estimate_seconds(const Function& function, double tasks, const Schedule& schedule, const Target& target,
                        Evaluator& sizes);
/// The time of the library's matrix product.
double estimate_product_seconds(double multiplications, const Target& target);

}  // namespace clstats::ir
