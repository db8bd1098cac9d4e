// Passes that move part of a function into an earlier launch. Each leaves a function that reads the earlier stage's
// results as inputs. An earlier stage may meet a failure out of its turn, so a caller that sees one runs the unsplit
// function to learn which comes first.
#pragma once

#include <vector>

#include "ir/ir.hpp"

namespace clstats::ir {

struct Stage {
  enum class Role : std::uint8_t {
    Setup,    ///< one task for the whole job
    Tasks,    ///< `sizes` gives the number of tasks per element
    Product,  ///< multiplies two inputs; `sizes` gives rows, inner dimension and columns per element
  };
  Role role = Role::Tasks;
  Function function{};
  Function sizes{};             ///< has only uniform results
  std::vector<int> operands{};  ///< the input slots that a Product multiplies
  std::vector<int> outputs{};   ///< the input slots by which later stages know the results; none in the last stage
};

/// Stages in the order they run. The last gives the job's results, one task per element.
class Plan {
 public:
  explicit Plan(const Function& function);

  const std::vector<Stage>& stages() const { return stages_; }
  const Function& last() const { return stages_.back().function; }

  /// Computes once whatever is costly and the same for every element.
  void hoist_invariants();
  /// Makes one large matrix product out of the products of a shared matrix with each element's own operand.
  /// Only those that `is_large` accepts, by their rows and inner dimension.
  void batch_products(const std::function<bool(Value, Value)>& is_large);
  /// Expands products and fuses every stage.
  void fuse_stages();
  /// Gives the turns of a loop in the last stage tasks of their own, for jobs with too few elements to fill a device.
  void spread(const Node& loop);
  static bool can_spread(const Node& node);

 private:
  void batch_product(const Node& product);
  void split_off(std::vector<Stage> earlier, const Function& rest);

  std::vector<Stage> stages_;
  int next_slot_ = 0;
};

}  // namespace clstats::ir
