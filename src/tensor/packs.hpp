// A formula as OpenCL C on packs: each value is a vector, and a Bool is a mask as wide as the reals.
#pragma once

#include <set>

#include "tensor/formula.hpp"

namespace clstats::tensor {

class Packs {
 public:
  Packs(Code& code, const Formula& formula, std::int64_t width, bool fast_math)
      : code_(code), in_double_(formula.in_double), width_(std::to_string(width)), fast_math_(fast_math) {}

  const std::string& width() const { return width_; }
  /// The type of one lane.
  std::string type_of(ir::Scalar scalar) const;
  /// `pack` converted to lanes of this type.
  std::string converted(std::string_view type, const std::string& pack) const;
  /// The lane that each_lane() is at.
  static std::string lane_of(std::string_view type, const std::string& pack);
  void each_lane(const std::string& statement, bool unrolled = true);

  /// Defines `value` and what it needs, and gives its name. Parameter k must be in the variable p<k>.
  std::string emit(ir::Value value);

 private:
  std::string scalar(ir::Literal literal) const;
  std::string applied(const ir::Node& node);
  void emit_call(const ir::Node& node, const std::string& callee, const std::string& name);

  Code& code_;
  bool in_double_;
  std::string width_;
  bool fast_math_;
  std::set<ir::Value> defined_;
};

}  // namespace clstats::tensor
