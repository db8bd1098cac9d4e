// The libraries that a kernel asks for, with those that they ask for and their preloads, as one Library.
#pragma once

#include <deque>
#include <set>

#include "link/folder.hpp"
#include "link/reach.hpp"

namespace clstats::link {

/// Where the items of @library_deps are looked for. After these come the asking file's folder and its parent, and last
/// the built-in nmath.
struct Search {
  std::vector<Path> folders;        ///< Libraries, or folders of libraries.
  std::vector<Path> package_trees;  ///< Folders of installed R packages, for an item such as `package::name`.
};

/// Those that R_LIBS, R_LIBS_USER and R_LIBS_SITE name, for use outside R.
std::vector<Path> package_trees_in_environment();

/// The name in a launcher's tags of an item of @library_deps: "nmath" for "package::nmath" or "../nmath".
std::string label_of(std::string_view item);

Folder builtin_nmath();

class Workspace {
 public:
  struct Member {
    Folder folder;
    std::size_t first_file;  ///< Where its shards start among the Library's files.

    std::optional<std::size_t> shard_of(std::size_t file) const;
    /// The first that has this function's body.
    std::optional<std::size_t> shard_defining(std::string_view function, const Library& library) const;
    /// The two shards, user first, of a use that the user's @depends should lead to and does not.
    std::optional<std::pair<std::size_t, std::size_t>> missing_edge(const Reach::Undeclared& undeclared) const;
    /// A sentence for each such use. A library with no @depends anywhere has made no claim, and gets none.
    Strings describe_missing_edges(const Reach& reached) const;
  };

  /// For a launcher: what its @library_deps asks for.
  Workspace(const Shard& launcher, Search search);
  /// For one library, which is then the last member. With no `search`, it stands alone but for its preload.
  Workspace(Folder folder, std::optional<Search> search);

  const Library& library() const { return *library_; }
  const std::deque<Member>& members() const { return members_; }

 private:
  void add_requested_by(const Shard& asker);
  Path locate(const std::string& item, const Shard& asker) const;
  void add(Folder folder);
  void add_preload(const Folder& folder);
  void build();

  std::optional<Search> search_;
  std::set<Path> added_;
  std::deque<Shard> preload_;
  std::deque<Member> members_;
  std::vector<SourceFile> files_;
  std::vector<Placement> placements_;
  std::optional<Library> library_;
};

}  // namespace clstats::link
