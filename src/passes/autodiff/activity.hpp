#pragma once

#include "ir/ir.hpp"

namespace clstats::ir {

/// Which values lie on a path from `x` to `y`. Only those have adjoints, and only their nodes need derivatives.
class Activity {
 public:
  Activity(const Function& function, Value x, Value y);

  bool varies(Value value) const { return varied_[value->id]; }
  bool has(Value value) const { return varied_[value->id] && useful_[value->id]; }
  bool has(const Node& node) const;

 private:
  std::vector<bool> varied_, useful_;
};

/// How one total of a Reduce depends on its items.
enum class Total : std::uint8_t { Sum, Least, Greatest, Other };

Total kind_of_total(Value total);

}  // namespace clstats::ir
