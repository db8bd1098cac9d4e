// The checks of detect_anomaly. Each waits for the device, and throws an AnomalyError if it finds NaN.
#pragma once

#include "tensor/sweep.hpp"

namespace clstats::tensor {

void check_result(const std::string& op, const Array& result, const std::vector<Source>& operands);
void check_gradient(const std::string& op, const Array& gradient, const Array& given);

}  // namespace clstats::tensor
