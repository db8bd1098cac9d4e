#include "tensor/anomaly.hpp"

#include <algorithm>
#include <clstats/tensor/functions.hpp>

#include "tensor/fusion.hpp"

namespace clstats::tensor {
namespace {

std::int64_t count_nan(const Source& source) {
  if (!is_float(source.array.dtype)) return 0;
  const WithModes inside;
  const Tensor x = wrap(Value{source});
  return fused([&] { return sum(isnan(x)); }).to_host<std::int64_t>()[0];
}

std::string share_of(std::int64_t count, const Array& array) {
  return "NaN in " + std::to_string(count) + " of " + std::to_string(array.size()) + " elements";
}

}  // namespace

void check_result(const std::string& op, const Array& result, const std::vector<Source>& operands) {
  const std::int64_t count = count_nan({result});
  if (count == 0) return;
  const bool inherited = std::ranges::any_of(operands, count_nan);
  throw AnomalyError("detect_anomaly: `" + op + "` gave " + share_of(count, result) + " of its result. " +
                     (inherited ? "An operand already held NaN, from data or from an op that was not checked."
                                : "Its operands held none, so check that they are in its domain."));
}

void check_gradient(const std::string& op, const Array& gradient, const Array& given) {
  const std::int64_t count = count_nan({gradient});
  if (count == 0) return;
  throw AnomalyError("detect_anomaly: the backward pass of `" + op + "` gave " + share_of(count, gradient) +
                     " of a gradient. The gradient that it was given held " +
                     (count_nan({given}) > 0 ? "some." : "none."));
}

}  // namespace clstats::tensor
