// What vector code can do, and what it costs.
#pragma once

#include "codegen/divergence.hpp"

namespace clstats::ir {

/// Whether the node is in the unlikely arm of a branch.
bool seldom_runs(const Node& node);

/// Twice the lanes take longer to build, and leave too few registers for a loop with many totals.
bool repays_widest_vectors(const Function& function);

/// Whether the iterations of this parallel loop can be the lanes of vector code.
bool can_vectorize(const Node& loop);
/// The same for a function's tasks.
bool can_vectorize(const Function& function);

/// How much of a library function its vector form serves, in inst/cl/kernel/vector*.cl.
enum class VectorForm : std::uint8_t {
  None,
  Partial,  ///< it gives NaN in the lanes that it leaves to the scalar function
  Total,
};

VectorForm vector_form(const Node& call, const Divergence& divergence);
/// Whether it is a paired draw whose lanes are neighbouring positions of one stream.
bool draws_in_order(const Node& call, const Divergence& divergence);

/// How a lone work-item of the vector schedule runs a routine.
enum class RoutineForm : std::uint8_t {
  Plain,
  InVectors,  ///< by the function with `_in_vectors` after its name
  Blocked,    ///< in the steps that a group would take
};

RoutineForm routine_form(const Node& run);

/// How an index changes from lane to lane.
struct Stride {
  std::optional<int> step;  ///< 0 or 1, or else unknown
  bool is_certain = false;  ///< and not just what it does in most vectors, as the row of a cell does
};

Stride stride_of(Value index, const Divergence& divergence);

/// Steps for `kWideVector` lanes of a node that has no blocks.
double vector_cost_of(const Node& node, const Divergence& divergence);

}  // namespace clstats::ir
