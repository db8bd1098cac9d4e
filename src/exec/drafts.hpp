// Tiered compilation. A CPU's driver takes seconds to optimise a large kernel, and many jobs are over before that would
// pay, or fail a speculation at once. So such a kernel starts as a *draft*, which the driver does not optimise. That
// builds several times as fast, runs several times as slowly, and gives the same bits.
#pragma once

#include "exec/kernel.hpp"

namespace clstats::exec {

/// Whether to start with a draft, for a job that the cost model expects to take this long.
bool is_worth_a_draft(const ir::KernelSource& source, const runtime::DeviceInfo& device, double estimate);
/// Whether a draft should give way, once it has done this part of its job.
bool is_worth_optimizing(const Buildable& kernel, double fraction_done);
/// The same at the start of a later job.
bool is_worth_optimizing_for_reuse(const Buildable& kernel);

/// The whole text of its program.
std::string text_of(const ir::KernelSource& source, bool as_draft);

}  // namespace clstats::exec
