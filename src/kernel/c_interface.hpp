// The functions behind <clstats/kernel.h>.
#pragma once

#include <clstats/kernel.h>

#include <functional>
#include <vector>

#include "link/files.hpp"

namespace clstats::kernel {

/// What a language's binding knows and the core does not. It sets these when it loads.
struct Defaults {
  std::function<std::string()> device_request;
  std::function<std::vector<link::Path>()> package_trees;
};

Defaults& defaults();

/// Runs `action`. If that throws, returns false and keeps the message for this thread's last_error().
bool attempt(const std::function<void()>& action) noexcept;

}  // namespace clstats::kernel
