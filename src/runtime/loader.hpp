#pragma once

#include <string>

#include "runtime/opencl.hpp"

namespace clstats::runtime {

/// The system's ICD loader. Opening it starts no driver.
struct Loader {
  cl::Api api;
  std::string fault;  ///< Empty when `api` may be called.
};

const Loader& loader();

}  // namespace clstats::runtime
