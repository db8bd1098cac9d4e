// The whole shards that a launcher needs, for those who paste files together as opencltools does.
#pragma once

#include "link/workspace.hpp"

namespace clstats::link {

struct Subset {
  Strings requested;  ///< The stems in the launchers' tags.
  Nodes shards;       ///< Those, what they depend on, and what the code needs besides, in load order.
  Strings missing;    ///< A sentence for each stem that is asked for and has no file.
  Strings warnings;
};

/// From the workspace's last member. `tag` names the launchers' list of stems. `order`, from an index, is kept where
/// the code allows. A launcher without the tag asks for nothing, unless it leaves all to the linker with @library_deps.
/// With no `tag`, the code alone decides.
Subset find_subset(const Workspace& workspace, std::span<const Shard> launchers, const std::optional<std::string>& tag,
                   const Strings& order = {});

}  // namespace clstats::link
