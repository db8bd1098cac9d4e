// Lists of kernels and stems that are known not to work on some devices. docs/kernels.md gives the format.
#pragma once

#include "link/folder.hpp"

namespace clstats::link {

/// The library's own lists: in its folder, and in the extdata folder of its package.
std::vector<Path> known_failure_files(const Folder& folder);

/// One warning for all the entries that match a launcher or a stem, and one for each file that cannot be used.
Strings check_known_failures(std::span<const Path> files, const Strings& launchers, const Strings& stems);

}  // namespace clstats::link
