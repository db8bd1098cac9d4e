// A driver need not know the parameters of a program that it loaded as a binary, so they are cached as text.
#pragma once

#include <string>
#include <vector>

#include "runtime/device.hpp"

namespace clstats::runtime {

/// Describes every kernel of a program that was just compiled with kKeepSignatures.
std::string write_signatures(cl::Program program);

std::vector<KernelSignature> read_signatures(const std::string& text);

}  // namespace clstats::runtime
