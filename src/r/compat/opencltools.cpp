// What R/opencltools_*.R needs of the linker.
#include <cpp11/integers.hpp>

#include "link/known_failures.hpp"
#include "link/launcher_tags.hpp"
#include "link/library_tags.hpp"
#include "link/prototypes.hpp"
#include "link/subset.hpp"
#include "r/entry_points.hpp"
#include "r/link_values.hpp"
#include "r/lists.hpp"

namespace clstats::r {
namespace {

using cpp11::literals::operator""_nm;
using link::Strings;

SEXP index_to_r(const link::Index& index) {
  Strings stems;
  for (const link::IndexRow& row : index) stems.push_back(row.stem);
  return List({"stems_ordered"_nm = stems, "all_depends"_nm = list_of_each(index, [](const link::IndexRow& row) {
                                             return cpp11::as_sexp(row.all_depends);
                                           })});
}

link::Manifest manifest_from(SEXP table) {
  const cpp11::list columns(table);
  const cpp11::integers ranks(columns["rank"]);
  const Strings kinds = strings_from(columns["kind"]), paths = strings_from(columns["rel_path"]);
  link::Manifest manifest;
  for (R_xlen_t i = 0; i < ranks.size(); ++i) manifest.push_back({ranks[i], kinds.at(i), paths.at(i)});
  return link::checked_manifest(std::move(manifest), "The manifest");
}

SEXP manifest_to_r(const link::Manifest& manifest) {
  std::vector<int> ranks;
  Strings kinds, paths;
  for (const link::PreloadEntry& entry : manifest) {
    ranks.push_back(entry.rank);
    kinds.push_back(entry.kind);
    paths.push_back(entry.path);
  }
  return List({"rank"_nm = ranks, "kind"_nm = kinds, "rel_path"_nm = paths});
}

}  // namespace

SEXP read_cl_text(SEXP path) { return cpp11::as_sexp(link::read_text(string_from(path))); }

/// NULL if the file has no such tag.
SEXP read_cl_tag(SEXP path, SEXP name) {
  const link::Tags tags(link::read_text(string_from(path)));
  return tags.has(string_from(name)) ? cpp11::as_sexp(tags.items(string_from(name))) : R_NilValue;
}

SEXP read_whole_library(SEXP path) {
  const link::Folder folder = link::Folder::read(string_from(path));
  return List({"text"_nm = folder.whole_text(), "stems"_nm = folder.stems(folder.whole_order())});
}

/// Each shard's stem, pass and tags, in load order, and the first few faults.
SEXP describe_library(SEXP path) {
  const link::Folder folder = link::Folder::read(string_from(path));
  std::vector<int> passes;
  for (const link::Shard& shard : folder.shards()) passes.push_back(shard.pass);
  Strings faults;
  for (const link::Folder::Fault& fault : folder.faults())
    if (faults.size() < link::kMostShown) faults.push_back(folder.describe(fault));
  NamedList fields{"stem"_nm = folder.stems(link::all_nodes(passes.size())), "pass"_nm = passes, "faults"_nm = faults};
  for (const char* tag : {"source_origin", "source_type", "includes", "depends", "provides"}) {
    const auto items_of = [&](const link::Shard& shard) { return cpp11::as_sexp(shard.tags.items(tag)); };
    fields.add(tag, list_of_each(folder.shards(), items_of));
  }
  return fields.finish();
}

/// Five strings for each: its header, the stem that defines it, its name, its text and its alias.
SEXP list_prototypes(SEXP path, SEXP header_stems) {
  const link::Workspace workspace(link::Folder::read(string_from(path)), std::nullopt);
  Strings cells;
  for (const link::HeaderFunction& function : link::header_functions(workspace, strings_from(header_stems)))
    cells.insert(cells.end(), {function.header, function.defined_in, function.name, function.text, function.alias});
  return cpp11::as_sexp(cells);
}

SEXP compute_index(SEXP path) { return index_to_r(link::make_index(link::Folder::read(string_from(path)))); }

SEXP read_index(SEXP path) {
  return index_to_r(link::parse_index(link::read_text(string_from(path)), string_from(path)));
}

SEXP write_index(SEXP path, SEXP stems, SEXP all_depends) {
  link::Index index;
  for (const std::string& stem : strings_from(stems))
    index.push_back({stem, strings_from(cpp11::list(all_depends).at(index.size()))});
  link::write_atomically(string_from(path), link::format_index(index));
  return R_NilValue;
}

SEXP read_manifest(SEXP path) {
  return manifest_to_r(link::parse_manifest(link::read_text(string_from(path)), string_from(path)));
}

SEXP check_manifest(SEXP table) { return manifest_to_r(manifest_from(table)); }

SEXP write_manifest(SEXP path, SEXP table) {
  link::write_atomically(string_from(path), link::format_manifest(manifest_from(table)));
  return R_NilValue;
}

SEXP read_preload(SEXP table, SEXP root) {
  return cpp11::as_sexp(link::preload_text(manifest_from(table), string_from(root)));
}

/// A NULL `known_failures` checks no list, not even the library's own.
SEXP find_subset(SEXP launcher_paths, SEXP library, SEXP tag, SEXP order, SEXP known_failures) {
  const link::Workspace workspace(link::Folder::read(string_from(library)), std::nullopt);
  const link::Folder& folder = workspace.members().back().folder;
  std::vector<link::Shard> launchers;
  for (const link::Path& path : paths_from(launcher_paths)) launchers.push_back(link::Shard::read(path));
  link::Subset subset = link::find_subset(workspace, launchers, string_from(tag), strings_from(order));
  if (known_failures != R_NilValue) {
    std::vector<link::Path> lists = link::known_failure_files(folder);
    lists.emplace_back(string_from(known_failures));
    Strings stems = folder.stems(subset.shards);
    stems.insert(stems.end(), subset.requested.begin(), subset.requested.end());
    for (std::string& warning : link::check_known_failures(lists, strings_from(launcher_paths), stems))
      subset.warnings.push_back(std::move(warning));
  }
  return List({"requested"_nm = subset.requested, "stems"_nm = folder.stems(subset.shards),
               "missing"_nm = subset.missing, "warnings"_nm = subset.warnings});
}

// The writers of tags say for each file whether it changes, or would if `write` is FALSE.

SEXP write_order_tags(SEXP library, SEXP write) {
  const link::Folder folder = link::Folder::read(string_from(library));
  const link::Index index = link::make_index(folder);
  std::vector<int> changed;
  for (const link::Shard& shard : folder.shards())
    changed.push_back(link::edit_tags(shard.path, link::order_tags(index, changed.size()),
                                      link::TagPosition::AfterOtherTags, cpp11::as_cpp<bool>(write)));
  return cpp11::as_sexp(changed);
}

SEXP write_call_tags(SEXP launcher_paths, SEXP library, SEXP library_label, SEXP write) {
  const link::Workspace workspace(link::Folder::read(string_from(library)), std::nullopt);
  const std::string label = string_from(library_label);
  return list_of_each(paths_from(launcher_paths), [&](const link::Path& path) -> SEXP {
    const link::Shard launcher = link::Shard::read(path);
    const link::LauncherNeeds needs = link::scan_launcher(workspace, workspace.members().back(), launcher);
    std::vector<link::TagEdit> edits = link::call_tags(launcher, label, needs);
    for (const link::TagEdit& outdated : link::closure_tags("depends_" + label, {}))
      edits.push_back({outdated.name, std::nullopt});
    const bool changed = link::edit_tags(path, edits, link::TagPosition::BeforeFirstPragma, cpp11::as_cpp<bool>(write));
    return List({"calls"_nm = link::join(needs.calls), "depends"_nm = link::join(needs.depends),
                 "opencl_builtins"_nm = link::join(needs.builtins), "changed"_nm = changed});
  });
}

SEXP write_closure_tags(SEXP path, SEXP tag, SEXP stems, SEXP write) {
  return cpp11::as_sexp(link::edit_tags(string_from(path), link::closure_tags(string_from(tag), strings_from(stems)),
                                        link::TagPosition::AfterOtherTags, cpp11::as_cpp<bool>(write)));
}

CLSTATS_ENTRY_POINT(read_cl_text);
CLSTATS_ENTRY_POINT(read_cl_tag);
CLSTATS_ENTRY_POINT(read_whole_library);
CLSTATS_ENTRY_POINT(describe_library);
CLSTATS_ENTRY_POINT(list_prototypes);
CLSTATS_ENTRY_POINT(compute_index);
CLSTATS_ENTRY_POINT(read_index);
CLSTATS_ENTRY_POINT(write_index);
CLSTATS_ENTRY_POINT(read_manifest);
CLSTATS_ENTRY_POINT(check_manifest);
CLSTATS_ENTRY_POINT(write_manifest);
CLSTATS_ENTRY_POINT(read_preload);
CLSTATS_ENTRY_POINT(find_subset);
CLSTATS_ENTRY_POINT(write_order_tags);
CLSTATS_ENTRY_POINT(write_call_tags);
CLSTATS_ENTRY_POINT(write_closure_tags);

}  // namespace clstats::r
