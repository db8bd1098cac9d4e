#pragma once

#include <utility>
#include <vector>

#include "ir/ir.hpp"

namespace clstats::ir {

/// Facts that hold for the arguments of one call.
struct Assumptions {
  std::vector<std::pair<Value, Value>> equal;    ///< pairs of uniform values
  std::vector<std::pair<Value, Literal>> fixed;  ///< uniform values and what they are
};

/// The function specialised to calls for which the assumptions hold.
Function substitute(const Function& function, const Assumptions& assumptions);

/// Renumbers the parameters and inputs that a function uses from zero, so that unused ones leave no trace.
/// The lists receive the old slot of each new one.
Function compact_slots(const Function& function, std::vector<int>& parameters, std::vector<int>& inputs);

}  // namespace clstats::ir
