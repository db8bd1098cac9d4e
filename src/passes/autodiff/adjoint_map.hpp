// The adjoints that have been gathered so far. An array's adjoint is kept as a list of terms until it is needed, so
// that reading one item of a long array costs one addition on the way back, and reading them all makes one loop.
#pragma once

#include <map>

#include "passes/autodiff/patterns.hpp"
#include "passes/autodiff/replay.hpp"

namespace clstats::ir {

/// What has an adjoint: a scalar, a whole array, or the item of an array at an index. Both are values of the source.
struct AdjointKey {
  Value value = nullptr;
  Value index = nullptr;

  bool is_whole_array() const { return value->type.array && index == nullptr; }
  /// Not by address, so that the same source always gives the same code.
  bool operator<(const AdjointKey& other) const { return key() < other.key(); }
  std::pair<int, int> key() const { return {value->id, index != nullptr ? index->id : -1}; }
};

using AdjointKeys = std::vector<AdjointKey>;

class AdjointMap {
 public:
  /// A map that is used in every iteration of a sequential loop updates arrays instead of building new ones.
  AdjointMap(Replayer& forward, bool is_in_loop) : forward_(&forward), is_in_loop_(is_in_loop) {}

  bool is_in_loop() const { return is_in_loop_; }
  /// A null term adds nothing.
  void add(const AdjointKey& key, Value term);
  /// Indices outside the array are skipped, here and above.
  void add(Value array, const Run& run) { runs_[array].push_back(run); }

  /// Removes what was added to this very key, or null.
  Value withdraw(const AdjointKey& key);
  /// Removes the whole adjoint of a value, with all that was added to its items, or null.
  Value materialize(Value value);
  /// `adjoint`, or zero if that is null.
  Value or_zero(const AdjointKey& key, Value adjoint) const;

 private:
  using Item = std::pair<Value, Value>;  ///< an index and a term

  bool is_dense(const Run& run) const;
  Value term_at(const Run& run, Value index) const;
  Value add_in_place(Value array, Value length, const Item& item) const;
  Value add_in_place(Value array, Value length, const Run& run) const;

  Replayer* forward_;
  bool is_in_loop_;
  std::map<AdjointKey, Value> sums_;
  std::map<Value, std::vector<Run>> runs_;
};

}  // namespace clstats::ir
