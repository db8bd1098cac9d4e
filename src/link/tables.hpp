// The two tab-separated files of opencltools. docs/kernels.md gives their formats.
#pragma once

#include "link/folder.hpp"

namespace clstats::link {

inline constexpr std::string_view kIndexName = "kernel_dependency_index.tsv";
inline constexpr std::string_view kManifestName = "program_preload_manifest.tsv";

struct IndexRow {
  std::string stem;
  Strings all_depends;

  bool operator==(const IndexRow&) const = default;
};

/// A row for each shard, in load order.
using Index = std::vector<IndexRow>;

Index make_index(const Folder& folder);
/// `path` is for messages.
Index parse_index(std::string_view text, std::string_view path);
std::string format_index(const Index& index);

struct PreloadEntry {
  int rank;
  std::string kind, path;  ///< "file" or "library", and where it is from the manifest's folder.
};

/// What comes before the library in a program, by rising rank.
using Manifest = std::vector<PreloadEntry>;

Manifest parse_manifest(std::string_view text, std::string_view path);
/// Checks and sorts entries that come from elsewhere.
Manifest checked_manifest(Manifest entries, std::string_view source);
std::string format_manifest(const Manifest& manifest);

/// The entries' texts, with a newline between them.
std::string preload_text(const Manifest& manifest, const Path& root);
/// Their files, in an order that suits their tags.
std::vector<Shard> preload_shards(const Manifest& manifest, const Path& root);

}  // namespace clstats::link
