// Tries drivers in child processes, so that one that crashes or hangs is named and takes nothing with it.
#pragma once

#include <span>

#include "runtime/disk_cache.hpp"
#include "runtime/drivers.hpp"
#include "runtime/system.hpp"

namespace clstats::runtime {

/// Fills in a driver from an earlier pass, provided that none of the files that it loaded then has changed.
void recall_pass(Driver& driver, const DiskCache& passes);

/// Probes, all at once, the drivers that are not left out and of which nothing is known yet. Only passes are
/// remembered, since a failure may come from a GPU that was busy. The children get `variables`.
void probe_drivers(std::span<Driver> drivers, const DiskCache& passes, const Variables& variables = {});

/// The program in src/probe, as the build has embedded it.
std::span<const unsigned char> probe_image();

}  // namespace clstats::runtime
