#include "link/program.hpp"

#include <algorithm>
#include <clstats/error.hpp>

#include "link/builtins.hpp"
#include "link/known_failures.hpp"
#include "link/launcher_tags.hpp"

namespace clstats::link {
namespace {

void extend(Strings& list, const Strings& more) { list.insert(list.end(), more.begin(), more.end()); }

std::string remedy_for_unknown(std::string_view name, const Library& library, const Client& client) {
  const Workspace nmath(builtin_nmath(), std::nullopt);
  if (!nmath.library().definitions(name).empty())
    return " It is in clstats' own library: add the line `// @library_deps: nmath`.";
  std::vector<std::string_view> names = library.names();
  names.insert(names.end(), client.own.begin(), client.own.end());
  names.insert(names.end(), builtin_functions().begin(), builtin_functions().end());
  const std::string nearest = did_you_mean(name, names);
  if (!nearest.empty()) return nearest;
  return " Define it, name its library in @library_deps, or give it a prototype if your driver provides it.";
}

void refuse_unknown_calls(const Library& library, const Client& client, const Reach& reached, std::string_view path) {
  Strings lines;
  Names named;
  for (const auto& [file, mention] : reached.unknown_calls)
    if (named.insert(mention.name).second && lines.size() < kMostShown)
      lines.push_back(place(file ? library.files()[*file].path : path, mention.line) + ": unknown function " +
                      std::string(mention.name) + "." + remedy_for_unknown(mention.name, library, client));
  if (!lines.empty()) throw Error(join(lines, "\n"));
}

/// The program cache would not see the included file change.
void refuse_include(const Declaration& declaration, std::string_view path) {
  if (declaration.includes_file)
    throw Error(place(path, declaration.line) +
                ": #include is not supported. Put that code in a library, and name it in @library_deps.");
}

/// Whether library code is pasted above the source's @library_deps, by us or by a loader, and leaves no call unknown.
bool is_assembled(const Shard& source) {
  const std::size_t request = source.tags.line("library_deps"), shard = source.tags.line("provides");
  if (request == 0 || !(Library::is_program(source.text) || (shard != 0 && shard < request))) return false;
  const Library nothing({}, {});
  Client client(nothing);
  client.add(source.text);
  return reach(nothing, client).unknown_calls.empty();
}

}  // namespace

Strings Linked::warnings() const {
  Strings all = stale;
  extend(all, failures);
  return all;
}

Shard source_or_file(const std::string& source) {
  const bool has_brackets = source.find_first_of("()") != std::string::npos;
  const bool is_path = source.find_first_of("\n{;") == std::string::npos && !source.empty() &&
                       (!has_brackets || source.ends_with(".cl") || std::filesystem::exists(source));
  if (is_path) return Shard::read(source);
  return {"<source>", std::string(without_byte_order_mark(source))};
}

Linked link_program(const Shard& source, const Search& search, std::vector<Path> known_failures) {
  const Workspace workspace(is_assembled(source) ? Shard(source.path, "") : source, search);
  const Library& library = workspace.library();
  Client client(library);
  client.add(source.text);
  const Reach reached = reach(library, client);

  Linked linked;
  Strings stems;
  for (const Workspace::Member& member : workspace.members()) {
    for (const Folder::Fault& fault : member.folder.faults()) {
      if (std::binary_search(reached.files.begin(), reached.files.end(), member.first_file + fault.shard))
        throw Error(member.folder.describe(fault));
      if (linked.stale.size() < kMostShown) linked.stale.push_back(member.folder.describe(fault));
    }
    extend(linked.stale, member.describe_missing_edges(reached));
    for (const std::size_t entry : reached.entries)
      if (const auto shard = member.shard_of(library.entries()[entry].file))
        stems.push_back(member.folder.shards()[*shard].stem);
    for (const Path& file : known_failure_files(member.folder)) known_failures.push_back(file);
  }
  for (const Declaration& declaration : client.declarations) refuse_include(declaration, source.path);
  for (const std::size_t entry : reached.entries)
    refuse_include(library.entries()[entry].declaration, library.files()[library.entries()[entry].file].path);
  refuse_unknown_calls(library, client, reached, source.path);

  extend(linked.stale, stale_launcher_tags(workspace, source));
  linked.failures = check_known_failures(known_failures, {source.path}, stems);
  linked.text = library.program({}, reached.entries, {source.path, source.text});
  return linked;
}

std::string link_whole_library(const Workspace& workspace) {
  const Library& library = workspace.library();
  const Workspace::Member& member = workspace.members().back();
  Client client(library);
  client.whole_files = all_nodes(member.folder.shards().size());
  for (std::size_t& file : *client.whole_files) file += member.first_file;
  const Reach reached = reach(library, client);
  refuse_unknown_calls(library, client, reached, {});
  return library.program({}, reached.entries, {});
}

}  // namespace clstats::link
