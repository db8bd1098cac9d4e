// Once a function has been refused, it is evaluated again to find everything else that is wrong with it. A refused
// expression then has a value that stands for anything, and refusals that come only from using it are left out.
#pragma once

#include <unordered_set>

#include "rlang/value.hpp"

namespace clstats::rlang {

struct Recovery {
  static Unusable refused_value() { return {"<refused>"}; }

  void add(const Unsupported& unsupported);

  std::vector<Refusal> refusals;
  std::unordered_set<const Expr*> visited;
};

}  // namespace clstats::rlang
