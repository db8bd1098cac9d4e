#include "link/prototypes.hpp"

namespace clstats::link {

std::vector<HeaderFunction> header_functions(const Workspace& workspace, const Strings& headers) {
  const Library& library = workspace.library();
  const Workspace::Member& member = workspace.members().back();
  const auto stem_of = [&](std::optional<std::size_t> shard) {
    return shard ? member.folder.shards()[*shard].stem : "";
  };
  std::vector<HeaderFunction> functions;
  for (const Library::Entry& entry : library.entries()) {
    const std::string header = stem_of(member.shard_of(entry.file));
    if (!contains(headers, header)) continue;
    for (const Prototype& prototype : entry.declaration.prototypes) {
      const auto macro = library.macros().find(prototype.name);
      const std::string_view alias = macro == library.macros().end() ? "" : macro->second.alias;
      auto shard = member.shard_defining(prototype.name, library);
      if (!shard) shard = member.shard_defining(alias, library);
      functions.push_back(
          {header, stem_of(shard), std::string(prototype.name), std::string(prototype.text), std::string(alias)});
    }
  }
  return functions;
}

}  // namespace clstats::link
