#include "link/tables.hpp"

#include <algorithm>
#include <clstats/error.hpp>
#include <cmath>
#include <limits>
#include <sstream>
#include <unordered_set>

namespace clstats::link {
namespace {

struct Row {
  std::string place;
  std::vector<std::string_view> fields;
};

std::string_view unquoted(std::string_view field) {
  const bool is_quoted = field.size() >= 2 && field.front() == '"' && field.back() == '"';
  return is_quoted ? trim(field.substr(1, field.size() - 2)) : field;
}

/// The rows under the header, with their fields in the order of `columns`. The header is checked, since a table without
/// one would silently lose its first row.
std::vector<Row> read_table(std::string_view text, std::string_view path, const Strings& columns) {
  std::vector<Row> rows;
  Nodes positions;
  std::size_t number = 0;
  for (const std::string_view line : lines_of(without_byte_order_mark(text))) {
    ++number;
    if (trim(line).empty()) continue;
    std::vector<std::string_view> fields = split(line, '\t');
    for (std::string_view& field : fields) field = unquoted(field);
    if (!positions.empty()) {
      Row& row = rows.emplace_back(Row{place(path, number), {}});
      for (const std::size_t position : positions)
        row.fields.push_back(position < fields.size() ? fields[position] : "");
      continue;
    }
    for (const std::string& column : columns) {
      const auto is_column = [&](std::string_view field) { return lower_case(field) == column; };
      positions.push_back(std::find_if(fields.begin(), fields.end(), is_column) - fields.begin());
      if (positions.back() == fields.size())
        throw Error(place(path, number) + ": the header must have the columns " + join(columns) +
                    ", separated by tabs, but it is \"" + std::string(trim(line).substr(0, 80)) + "\".");
    }
  }
  if (rows.empty()) throw Error(std::string(path) + " has no rows.");
  return rows;
}

/// Spreadsheets write 1.0, and R writes 1e+05.
int rank_in(const Row& row) {
  std::istringstream text{std::string(row.fields[0])};
  double rank = 0;
  if (text >> rank && text.eof() && rank == std::trunc(rank) && std::abs(rank) <= std::numeric_limits<int>::max())
    return static_cast<int>(rank);
  throw Error(row.place + ": a rank is a whole number from 1, not \"" + text.str() + "\".");
}

void check_entry(const PreloadEntry& entry, std::unordered_set<int>& ranks, const std::string& where) {
  const std::string rank = std::to_string(entry.rank);
  if (entry.rank < 1) throw Error(where + ": a rank is a whole number from 1, not " + rank + ".");
  if (!ranks.insert(entry.rank).second) throw Error(where + ": the rank " + rank + " is repeated.");
  if (entry.kind != "file" && entry.kind != "library")
    throw Error(where + ": a kind is file or library, not \"" + entry.kind + "\".");
  if (entry.path.empty() || entry.path.find_first_of("\t\r\n") != std::string::npos)
    throw Error(where + ": rel_path must be a path, with no tab or newline.");
}

}  // namespace

Index make_index(const Folder& folder) {
  folder.require_order();
  const Closure closure(folder.depends());
  Index index;
  for (const Shard& shard : folder.shards()) index.push_back({shard.stem, folder.stems(closure.of(index.size()))});
  return index;
}

Index parse_index(std::string_view text, std::string_view path) {
  Index index;
  std::unordered_set<std::string_view> stems;
  for (const Row& row : read_table(text, path, {"stem", "all_depends"})) {
    IndexRow& parsed = index.emplace_back(IndexRow{std::string(row.fields[0]), {}});
    if (parsed.stem.empty()) throw Error(row.place + ": this row has no stem.");
    if (!stems.insert(row.fields[0]).second) throw Error(row.place + ": the stem " + parsed.stem + " is repeated.");
    for (const std::string_view need : split(row.fields[1], ',')) {
      if (need.empty()) continue;
      if (!stems.contains(need))
        throw Error(row.place + ": " + parsed.stem + " needs \"" + std::string(need) +
                    "\", which is not in an earlier row. Rows are in load order: write the index again.");
      parsed.all_depends.emplace_back(need);
    }
  }
  return index;
}

std::string format_index(const Index& index) {
  std::string text = "stem\tall_depends\n";
  for (const IndexRow& row : index) text += row.stem + "\t" + join(row.all_depends) + "\n";
  return text;
}

Manifest parse_manifest(std::string_view text, std::string_view path) {
  Manifest manifest;
  std::unordered_set<int> ranks;
  for (const Row& row : read_table(text, path, {"rank", "kind", "rel_path"})) {
    if (contains(row.fields, ""))
      throw Error(row.place + ": a row needs three fields, separated by tabs: rank, kind and rel_path.");
    manifest.push_back({rank_in(row), std::string(row.fields[1]), std::string(row.fields[2])});
    check_entry(manifest.back(), ranks, row.place);
  }
  return checked_manifest(std::move(manifest), path);
}

Manifest checked_manifest(Manifest entries, std::string_view source) {
  if (entries.empty()) throw Error(std::string(source) + " has no rows.");
  std::unordered_set<int> ranks;
  for (const PreloadEntry& entry : entries)
    check_entry(entry, ranks, std::string(source) + ", row " + std::to_string(ranks.size() + 1));
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.rank < b.rank; });
  return entries;
}

std::string format_manifest(const Manifest& manifest) {
  std::string text = "rank\tkind\trel_path\n";
  for (const PreloadEntry& entry : manifest)
    text += std::to_string(entry.rank) + "\t" + entry.kind + "\t" + entry.path + "\n";
  return text;
}

std::string preload_text(const Manifest& manifest, const Path& root) {
  Strings texts;
  for (const PreloadEntry& entry : manifest) {
    const Path path = root / entry.path;
    texts.push_back(entry.kind == "file" ? read_text(path) : Folder::read(path).whole_text());
    if (texts.back().empty()) throw Error("The preload entry " + path.string() + " has no text.");
  }
  return join(texts, "\n");
}

std::vector<Shard> preload_shards(const Manifest& manifest, const Path& root) {
  std::vector<Shard> shards;
  for (const PreloadEntry& entry : manifest) {
    if (entry.kind == "file") {
      shards.push_back(Shard::read(root / entry.path));
      continue;
    }
    const Folder folder = Folder::read(root / entry.path);
    for (const std::size_t shard : folder.whole_order()) shards.push_back(folder.shards()[shard]);
  }
  return shards;
}

}  // namespace clstats::link
