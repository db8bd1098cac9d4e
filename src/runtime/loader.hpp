#pragma once

#include <string>
#include <vector>

#include "runtime/drivers.hpp"
#include "runtime/opencl.hpp"

namespace clstats::runtime {

/// The system's ICD loader. Opening it starts no driver.
struct Loader {
  cl::Api api;
  std::string path;                   ///< Empty when there is none.
  std::string level;                  ///< The latest version of OpenCL whose functions it exports, such as "3.0".
  bool is_preloaded = false;          ///< Another library, such as a tracer, stands in front of the system's.
  bool is_driver = false;             ///< It has devices of its own and loads no others, as under the oclgrind command.
  std::string fault;                  ///< Empty when `api` may be called.
  std::vector<std::string> rejected;  ///< What is wrong with each that was found and passed over.
};

/// The first complete one among the system's names for it.
const Loader& loader();

/// Loads the admitted drivers and no others, makes cl::api() callable, and gives their platforms. Call it once.
std::vector<cl::Platform> start_drivers(const std::vector<Driver>& drivers);

}  // namespace clstats::runtime
