// Which of a function's shapes to compile in. At first, all that are worth it; one that turns out to change from job
// to job is then left as an argument, so that it does not cause a build each time.
#pragma once

#include <map>
#include <set>

#include "passes/substitute.hpp"

namespace clstats::driver {

class ShapeHistory {
 public:
  explicit ShapeHistory(const ir::Function& function);

  struct Shapes {
    ir::Assumptions compiled_in;
    /// Equal for jobs that one plan serves: the values compiled in, and the rough sizes of the others.
    std::vector<std::int64_t> key;
  };

  /// Short dimensions are always worth it, and long ones only for a `long_job`.
  Shapes note(const std::vector<ir::Literal>& parameters, bool is_long_job);

 private:
  ir::Values parameters_;
  std::map<ir::Value, std::set<std::int64_t>> seen_;
};

}  // namespace clstats::driver
