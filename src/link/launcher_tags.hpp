// The tags by which opencltools knows what a launcher, a file of kernels, needs from a library.
#pragma once

#include "link/workspace.hpp"

namespace clstats::link {

struct LauncherNeeds {
  Strings calls, depends, builtins;  ///< Sorted.
  Strings all_depends;               ///< In load order.
};

LauncherNeeds scan_launcher(const Workspace& workspace, const Workspace::Member& member, const Shard& launcher);

/// @library_deps, @calls_<label>, @depends_<label> and @calls_opencl_builtin.
std::vector<TagEdit> call_tags(const Shard& launcher, const std::string& label, const LauncherNeeds& needs);

/// @all_<tag>_count, and @all_<tag> unless it would be empty.
std::vector<TagEdit> closure_tags(const std::string& tag, const Strings& stems);

/// Whether it has any tag that is written from its code for this library.
bool has_generated_tags(const Shard& launcher, const std::string& label);

/// The launcher's text with the tags for each library that it asks for.
std::string retagged_launcher(const Path& file, const Search& search);

/// A sentence if the shard has the tag, with items other than those of `fresh`.
std::optional<std::string> describe_stale_tag(const Shard& shard, const TagEdit& fresh);

/// A sentence for each of its tags that the code contradicts.
Strings stale_launcher_tags(const Workspace& workspace, const Shard& launcher);

}  // namespace clstats::link
