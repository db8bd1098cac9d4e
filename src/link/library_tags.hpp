// Keeps the tags and the index of a library true to its code. The library is the workspace's last member.
#pragma once

#include "link/tables.hpp"
#include "link/workspace.hpp"

namespace clstats::link {

/// @all_depends_count, @all_depends and @load_order, for the shard in this row.
std::vector<TagEdit> order_tags(const Index& index, std::size_t row);

struct Rewrite {
  Path path;
  std::string bytes;
};

/// The shards that change when @depends gains what the code uses, @provides loses what the code does not declare, and
/// the order tags are written. A library with no @provides at all gets them. Throws if there is no load order.
std::vector<Rewrite> retagged_library(const Workspace& workspace);

/// A sentence for each tag or index that the code contradicts. One that is absent is not stale.
Strings stale_library_tags(const Workspace& workspace);

}  // namespace clstats::link
