// What discovery offers beyond device.hpp.
#pragma once

#include <string>

#include "runtime/opencl.hpp"

namespace clstats::runtime {

/// The drivers and devices that discovery left out for a fault, in sentences. Empty when there are none.
std::string what_was_left_out();

/// Device::probed_options(), in a context that another library has made.
std::string probed_options(cl::Context context, cl::Device device);

}  // namespace clstats::runtime
