// What to do about each fault of an installation, in sentences. Debian and Ubuntu name three roles that several
// packages can fill: the loader is libopencl1, a driver is opencl-icd, and the development files are opencl-dev.
#pragma once

#include <string>

#include "runtime/drivers.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime {

std::string loader_remedy();
std::string driver_remedy();
std::string remedy_for(const Problem& problem, const Driver& driver);

/// For a device that has a fault or lacks fp64.
std::string remedy_for(const DeviceInfo& device);

/// For a GPU that no driver offers.
std::string remedy_for(const Gpu& gpu, const Host& host);

}  // namespace clstats::runtime
