// Short forms of the simplest distribution functions, for arguments away from their edges.
#pragma once

#include "ir/builder.hpp"
#include "ir/log_sums.hpp"

namespace clstats::ir {

struct Shortcut {
  Value value = nullptr;
  Value holds = nullptr;  ///< then the value is not NaN
  Factor factor{};        ///< if its rule has a `power`
};

struct ShortcutRule {
  Shortcut (*make)(Builder&, const Values& arguments) = nullptr;
  int sign = 0;   ///< of the function wherever it is defined, if it has only one
  int power = 0;  ///< 1 or -1 if the value is the logarithm of that power of a factor
};

/// Null unless the node is a library call that has one.
const ShortcutRule* formula_for(const Node& node);
/// For Op::Log, where only its factor is wanted.
const ShortcutRule& logarithm_formula();

}  // namespace clstats::ir
