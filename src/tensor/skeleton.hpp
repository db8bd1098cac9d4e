#pragma once

#include "tensor/layout.hpp"

namespace clstats::tensor {

constexpr const char* kSweepKernel = "sweep";

/// The whole program for a sweep. Its kernel's arguments are, in order:
///   the inner axis's size, the number of cells, and each axis's extent;
///   if it reduces: the turns, the members, the splits, how many values go into a total, the tickets and the partials;
///   for each source and then each target: a number, or else any buffer, the offset, and each axis's stride,
///   but for the inner axis's when the spacing tells it.
std::string sweep_source(const Chain& chain, const Sweep& sweep, const Layout& layout, std::int64_t group_size);

/// All that sweep_source() depends on.
std::string sweep_key(const Chain& chain, const Sweep& sweep, const Layout& layout, std::int64_t group_size);

}  // namespace clstats::tensor
