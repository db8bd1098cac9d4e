// What to do about each fault of an installation, in sentences, and in the terms of the user's own system.
#pragma once

#include <string>

#include "runtime/drivers.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime {

/// How to get a device with double precision on any machine, as a clause: "install PoCL (...)".
std::string cpu_remedy(const Host& host);

std::string loader_remedy(const Host& host);
std::string driver_remedy(const Host& host);
std::string remedy_for(const Problem& problem, const Driver& driver, const Host& host);

/// For a device that has a fault or lacks fp64.
std::string remedy_for(const DeviceInfo& device, const Host& host);

/// For a GPU that no driver offers.
std::string remedy_for(const Gpu& gpu, const Host& host);

}  // namespace clstats::runtime
