#include "driver/shape_history.hpp"

#include <cmath>

#include "passes/shapes.hpp"

namespace clstats::driver {

ShapeHistory::ShapeHistory(const ir::Function& function) : parameters_(ir::shape_parameters(function)) {}

ShapeHistory::Shapes ShapeHistory::note(const std::vector<ir::Literal>& parameters, bool is_long_job) {
  constexpr double kShort = 16;
  constexpr std::size_t kMostShortValues = 6;
  constexpr int kBitsInASizeClass = 5;
  Shapes shapes;
  for (ir::Value parameter : parameters_) {
    const ir::Literal literal = parameters.at(parameter->node->number);
    const double size = literal.type == ir::Scalar::Double ? literal.real() : static_cast<double>(literal.bits);
    const bool is_short = size >= 0 && size <= kShort && size == std::floor(size);
    std::set<std::int64_t>& seen = seen_[parameter];
    if (seen.size() <= kMostShortValues && (is_short || is_long_job)) seen.insert(literal.bits);
    const bool is_fixed = is_short ? seen.size() <= kMostShortValues : is_long_job && seen.size() == 1;
    if (is_fixed) shapes.compiled_in.fixed.emplace_back(parameter, literal);
    shapes.key.push_back(is_fixed ? 1 : 0);
    shapes.key.push_back(is_fixed ? literal.bits : size >= 1 ? std::ilogb(size) / kBitsInASizeClass : 0);
  }
  return shapes;
}

}  // namespace clstats::driver
