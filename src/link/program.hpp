// Makes a whole program of an author's source, which says only `// @library_deps: nmath`.
#pragma once

#include "link/workspace.hpp"

namespace clstats::link {

struct Linked {
  std::string text;
  Strings stale;     ///< Tags that the code contradicts. The program is whole all the same.
  Strings failures;  ///< What the lists of known failures say.

  Strings warnings() const;
};

/// A string of OpenCL C, or the name of a file of it: one line with no brace or semicolon. A line with a
/// parenthesis is code, unless it ends in ".cl" or the file exists.
Shard source_or_file(const std::string& source);

/// Throws an Error for an unknown function, and for a cycle or a missing stem among the files that are needed.
/// `known_failures` are lists to check besides the libraries' own.
Linked link_program(const Shard& source, const Search& search = {}, std::vector<Path> known_failures = {});

/// A program of all the shards of the workspace's last member.
std::string link_whole_library(const Workspace& workspace);

}  // namespace clstats::link
