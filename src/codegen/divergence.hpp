// Divergence analysis for vector code, which runs several *instances* of a block at once, one in each lane (Pharr and
// Mark, 2012, "ispc: a SPMD compiler for high-performance CPU programming"). The instances are the iterations of a
// parallel loop, or whole tasks.
//
// A value *varies* if it may differ among the instances that compute it together; any other stays a scalar. A *join* is
// a place that jumps go to. At a *masked* join, instances wait while others run. So a jump can go no further than the
// nearest masked join, which it is said to *pass* if it was meant for one beyond. That one is then masked too.
#pragma once

#include <set>
#include <unordered_set>

#include "ir/ir.hpp"

namespace clstats::ir {

struct Join {
  /// The second block of an If, the end of an iteration, and the end of the node.
  enum class Place : std::uint8_t { Else, Next, Exit };

  const Node* node;
  Place place;

  static Join of(const Node& jump) { return {jump.target, jump.kind == Kind::Continue ? Place::Next : Place::Exit}; }
  auto operator<=>(const Join&) const = default;  // NOLINT(modernize-use-nullptr): the check misreads it
};

/// The value that holds an array's length, which may be the array itself. A scalar stands for itself.
inline Value scalar_part(Value x) { return x->length != nullptr ? x->length : x; }

class Divergence {
 public:
  /// Among the iterations of a parallel loop.
  explicit Divergence(const Node& loop);
  /// Among tasks.
  explicit Divergence(const Function& function);

  /// For an array, this is about the length that it holds.
  bool varies(Value x) const { return varying_.contains(x); }
  /// Whether each instance has its own copy of an array.
  bool has_copies(Value array) const { return is_of_tasks_ && !is_static(array); }
  bool is_masked(Join join) const { return masked_.contains(join); }
  bool is_passed(Join join) const { return passed_.contains(join); }
  /// The value that goes up by one from lane to lane.
  Value counter() const { return counter_; }

 private:
  void solve(const Block& block);
  void visit(const Block& block);
  void visit(const Node& node);
  void visit_within(const std::vector<Join>& joins, const Block& block);
  void visit_jump(const Node& jump);
  void visit_sequential_loop(const Node& loop);
  void vary_totals(const Node& node);
  void flow(std::span<const Value> from, std::span<const Value> to, bool is_masked);

  bool is_of_tasks_ = false;
  Value counter_;
  std::unordered_set<Value> varying_;
  std::set<Join> masked_, passed_;
  std::vector<Join> joins_;  ///< that enclose the node being visited, the nearest last
};

}  // namespace clstats::ir
