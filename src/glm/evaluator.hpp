// A model's loss and its derivatives, on a machine whose work-items share the observations.
#pragma once

#include "glm/inputs.hpp"
#include "glm/products.hpp"

namespace clstats::glm {

class Evaluator {
 public:
  /// The linear predictors are offset + design point. Any rows after the data's are a prior's: the linear predictor of
  /// each is standard normal.
  Evaluator(Machine& machine, const Data& data, const Matrix& design, const std::vector<double>& offset);

  /// Whether work on one point repays the launches.
  static bool suits(const Data& data) { return data.x.values.size() >= (1 << 18) && !data.loss; }

  /// The two parts of the loss, with a value for each point.
  struct Parts {
    std::vector<double> likelihood, prior;
  };

  struct Values {
    Matrix gradient;  ///< With a row for each point.
    std::vector<double> likelihood;
  };

  /// At each row of `points`.
  Values at(const Matrix& points);

  /// Says what evaluate()'s scales multiply, if not GLM_SCALES_WEIGHTS.
  void set_scaled(std::int32_t scaled) { scaled_ = scaled; }

  enum class Wanted { Gradient, Loss, Both };

  /// At points on the machine, which have a row for each scale. It waits for the machine only if it gives the loss.
  Parts evaluate(const Memory& points, const std::vector<double>& scales, Wanted wanted);
  /// The last that evaluate() made, in the points' shape.
  const Memory& gradient() const { return gradient_.memory; }

  struct Expansion {
    double loss = 0, magnitude = 0;
    Matrix gradient, hessian;
  };

  /// At one point. With `anchors`, the derivatives are those of each loss's quadratic around its anchor.
  Expansion expand(const std::vector<double>& point, const std::vector<double>& anchors = {});

 private:
  Matrix sum_over_rows(const Scratch& left, std::int64_t height, const Factor& right);
  void evaluate_terms(const std::vector<double>& scales, bool wants_values);

  Machine& machine_;
  const Data& data_;
  const std::int64_t rows_, width_;
  std::int32_t scaled_ = GLM_SCALES_WEIGHTS;
  Memory design_, offset_, y_, weights_;
  /// Two columns, which mark the observations and the prior's rows.
  Memory parts_;
  /// An upload waits for the launches before it, so the scales go up only when they change.
  Memory scales_;
  std::vector<double> last_scales_;
  Scratch values_, derivatives_, gradient_, sums_;
};

}  // namespace clstats::glm
