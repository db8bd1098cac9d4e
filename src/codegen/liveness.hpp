#pragma once

#include <set>
#include <unordered_map>

#include "ir/ir.hpp"

namespace clstats::ir {

/// Which arrays may still be read, at each point of a function.
class LiveArrays {
 public:
  using Set = std::set<Value>;

  explicit LiveArrays(const Function& function);

  const Set& before(const Node& node) const { return before_.at(&node); }
  /// Those that must survive the node: read after it or, for a loop, in a later iteration. Not its own results.
  const Set& across(const Node& node) const { return across_.at(&node); }

 private:
  Set analyse(const Block& block);

  std::unordered_map<const Node*, Set> before_;
  std::unordered_map<const Node*, Set> across_;
};

}  // namespace clstats::ir
