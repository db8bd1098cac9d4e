#pragma once

#include <functional>

#include "runtime/device_info.hpp"

namespace clstats::runtime {

/// Runs a kernel with known answers, which tries the rules of IEEE 754 arithmetic that our results rely on. It throws
/// an Error with a clause about "it" unless all are right. `announce` is told of each step beforehand.
void run_trial(cl::Context context, const ListedDevice& device, const std::function<void(const char*)>& announce);

}  // namespace clstats::runtime
