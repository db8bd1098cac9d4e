// A failed speculation costs a build, which takes seconds, and most of those that fail do so in the first few elements.
// So the host interprets those first, for a small part of the time that the build would take.
#pragma once

#include "exec/job.hpp"

namespace clstats::driver {

/// The failure of a speculation, if it meets one before any other failure.
std::optional<exec::Failure> dry_run(const exec::Job& job);

}  // namespace clstats::driver
