// Cuts a launch into work-groups. A kernel runs on exactly the work-items asked for, so it needs no bounds test.
#pragma once

#include "kernel/built_kernel.hpp"

namespace clstats::kernel {

/// A count for each of one to three dimensions.
using Sizes = std::vector<std::size_t>;

struct Range {
  Sizes items, group, offset;
};

/// One range, or two where a remainder can run apart unobserved. None if there are no items. `group` may be empty.
std::vector<Range> plan_ranges(const BuiltKernel& kernel, const Sizes& items, Sizes group);

/// Throws if it overflows.
std::size_t product(const Sizes& sizes);

}  // namespace clstats::kernel
