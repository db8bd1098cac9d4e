#include "link/library_tags.hpp"

#include <algorithm>

#include "link/launcher_tags.hpp"

namespace clstats::link {
namespace {

Reach reach_all(const Workspace& workspace) {
  Client client(workspace.library());
  client.whole_files = all_nodes(workspace.library().files().size());
  return reach(workspace.library(), client);
}

std::span<const Library::Entry> entries_of(const Workspace& workspace, std::size_t shard) {
  const Library::File& file = workspace.library().files()[workspace.members().back().first_file + shard];
  return std::span(workspace.library().entries()).subspan(file.begin, file.end - file.begin);
}

Strings functions_of(const Workspace& workspace, std::size_t shard) {
  std::set<std::string> names;
  for (const Library::Entry& entry : entries_of(workspace, shard))
    for (const std::string_view name : entry.declaration.functions) names.emplace(name);
  return {names.begin(), names.end()};
}

/// The items of @provides that the code still has. Any use counts, as ports list prototypes and aliases too.
Strings still_provided(const Workspace& workspace, std::size_t shard) {
  const Shard& file = workspace.members().back().folder.shards()[shard];
  Strings names = file.tags.items("provides");
  for (const Library::Entry& entry : entries_of(workspace, shard))
    if (entry.declaration.is_generated) return names;
  Names present;
  for (const Token& token : tokenize(file.text)) present.insert(token.text);
  std::erase_if(names, [&](const std::string& name) { return !present.contains(name); });
  return names;
}

/// For each shard, the edits of @depends and @provides.
std::vector<std::vector<TagEdit>> mendings(const Workspace& workspace) {
  const Workspace::Member& member = workspace.members().back();
  const std::vector<Shard>& shards = member.folder.shards();
  std::vector<Strings> additions(shards.size());
  for (const Reach::Undeclared& undeclared : reach_all(workspace).undeclared)
    if (const auto edge = member.missing_edge(undeclared)) additions[edge->first].push_back(shards[edge->second].stem);
  const bool lists_names = std::any_of(shards.begin(), shards.end(), [](auto& s) { return s.tags.has("provides"); });

  std::vector<std::vector<TagEdit>> edits(shards.size());
  for (std::size_t shard = 0; shard < shards.size(); ++shard) {
    if (!additions[shard].empty()) {
      Strings depends = shards[shard].tags.items("depends");
      std::sort(additions[shard].begin(), additions[shard].end());
      depends.insert(depends.end(), additions[shard].begin(), additions[shard].end());
      edits[shard].push_back({"depends", depends});
    }
    const Strings provides = lists_names ? still_provided(workspace, shard) : functions_of(workspace, shard);
    if (provides != shards[shard].tags.items("provides")) edits[shard].push_back({"provides", provides});
  }
  return edits;
}

/// Whether it holds the same needs as `fresh`. Its order may differ, since opencltools' depends on the locale.
bool agrees(Index stored, Index fresh) {
  for (Index* index : {&stored, &fresh}) {
    for (IndexRow& row : *index) std::sort(row.all_depends.begin(), row.all_depends.end());
    std::sort(index->begin(), index->end(), [](const IndexRow& a, const IndexRow& b) { return a.stem < b.stem; });
  }
  return stored == fresh;
}

}  // namespace

std::vector<TagEdit> order_tags(const Index& index, std::size_t row) {
  std::vector<TagEdit> edits = closure_tags("depends", index[row].all_depends);
  edits.push_back({"load_order", Strings{std::to_string(row + 1)}});
  return edits;
}

std::vector<Rewrite> retagged_library(const Workspace& workspace) {
  const Folder& folder = workspace.members().back().folder;
  const std::vector<std::vector<TagEdit>> edits = mendings(workspace);
  std::vector<Shard> shards;
  for (const Shard& shard : folder.shards()) {
    std::string bytes = read_bytes(shard.path);
    for (const TagEdit& edit : edits[shards.size()]) bytes = with_tags(bytes, {&edit, 1}, TagPosition::AfterOtherTags);
    shards.emplace_back(shard.path, std::move(bytes));
  }
  const Folder mended(folder.name(), folder.path(), std::move(shards));
  const Index index = make_index(mended);
  std::vector<Rewrite> rewrites;
  for (std::size_t row = 0; row < index.size(); ++row) {
    const Shard& shard = mended.shards()[row];
    std::string bytes = with_tags(shard.text, order_tags(index, row), TagPosition::AfterOtherTags);
    if (bytes != read_bytes(shard.path)) rewrites.push_back({shard.path, std::move(bytes)});
  }
  return rewrites;
}

Strings stale_library_tags(const Workspace& workspace) {
  const Workspace::Member& member = workspace.members().back();
  const Index index = make_index(member.folder);
  Strings sentences = member.describe_missing_edges(reach_all(workspace));
  for (std::size_t row = 0; row < index.size(); ++row) {
    // Not @load_order, which no program reads.
    std::vector<TagEdit> fresh = closure_tags("depends", index[row].all_depends);
    fresh.push_back({"provides", still_provided(workspace, row)});
    for (const TagEdit& tag : fresh)
      if (const auto sentence = describe_stale_tag(member.folder.shards()[row], tag)) sentences.push_back(*sentence);
  }
  const Path stored = member.folder.path() / kIndexName;
  if (!member.folder.path().empty() && std::filesystem::exists(stored) &&
      !agrees(parse_index(read_text(stored), stored.string()), index))
    sentences.push_back(stored.string() + " is stale: it does not match the @depends tags.");
  return sentences;
}

}  // namespace clstats::link
