// A rough model of run time, good enough to rank schedules and plans. Its unit is the *step*, about an instruction.
#pragma once

#include <set>

#include "codegen/schedule.hpp"
#include "ir/evaluate.hpp"

namespace clstats::ir {

/// How long a launch should last: short enough for Ctrl-C and for a display's watchdog.
constexpr double kLaunchTargetSeconds = 0.1;

/// What a loop is taken to make if the host cannot tell.
constexpr int kUnknownIterations = 100;

/// Steps for the node itself, without its blocks.
int cost_of(const Node& node);
/// Steps for the node and its blocks, in each of the lanes that share it.
double estimate_steps(const Node& node, Evaluator& sizes, int lanes = 1);
/// The same for one iteration of a metered loop, without the loops in it that count for it.
double estimate_iteration_steps(const Node& loop, Evaluator& sizes, int lanes);
/// What a lane does in `kLaunchTargetSeconds`.
double steps_per_launch(const Target& target);

/// The parallel loops that are faster as vector code than with vector code inside them, or none. It goes by the
/// lengths that are compiled in, since a kernel serves many sizes.
std::set<const Node*> choose_vector_loops(const Function& function, int width);

struct Estimate {
  double seconds;
  double wave_seconds;  ///< of the tasks that run at once. No launch is shorter, unless it pauses.
};

struct Load {
  double tasks;
  bool shares_elements;      ///< each element has several tasks, which read the same results of earlier stages
  std::int64_t arena_share;  ///< in bytes for each work-group
  bool is_least = false;     ///< metered loops of unknown length are taken to be short
};

Estimate estimate_time(const Function& function, const Load& load, const Schedule& schedule, const Target& target,
                       Evaluator& sizes);
/// The time of the library's matrix product.
double estimate_product_seconds(double multiplications, const Target& target);
/// The time of a routine for some elements, when the whole device shares its steps.
double estimate_routine_seconds(Routine routine, const RoutineInfo::Sizes& sizes, double elements,
                                const Target& target);

}  // namespace clstats::ir
