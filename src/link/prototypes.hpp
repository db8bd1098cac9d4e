// The functions that a library's headers promise, for opencltools' report on them.
#pragma once

#include "link/workspace.hpp"

namespace clstats::link {

struct HeaderFunction {
  std::string header, defined_in;  ///< Stems. The second is empty if no shard has the body.
  std::string name, text;
  std::string alias;  ///< What a macro renames it to, if one does.
};

/// Those of the shards with these stems, in the workspace's last member.
std::vector<HeaderFunction> header_functions(const Workspace& workspace, const Strings& headers);

}  // namespace clstats::link
