#include "link/tags.hpp"

#include <algorithm>
#include <set>

namespace clstats::link {
namespace {

struct TagLine {
  std::string_view name, list;  ///< No name: the line is not a tag.
};

TagLine parse_tag(std::string_view line) {
  for (const std::string_view opening : {"//", "@"}) {
    line = trim(line);
    if (!line.starts_with(opening)) return {};
    line.remove_prefix(opening.size());
  }
  const std::size_t end = std::min(line.find_first_of(": \t\xC2"), line.size());
  const std::string_view list = trim(line.substr(end));
  return {line.substr(0, end), list.substr(list.starts_with(':'))};
}

/// Tells our tags from those of documentation tools, which may stand anywhere in the code.
bool describes_file(std::string_view name) {
  for (const std::string_view family : {"source_", "includes", "depends", "provides", "library_deps", "calls_",
                                        "local_macros", "used", "builtin", "to_shim"})
    if (name.starts_with(family)) return true;
  return false;
}

bool is_pragma(std::string_view line) {
  line = trim(line);
  return line.starts_with('#') && trim(line.substr(1)).starts_with("pragma");
}

bool is_ended(std::string_view line) { return line.ends_with('\n') || line.ends_with('\r'); }

std::size_t first_position(std::span<const std::string_view> lines, TagPosition position) {
  if (position == TagPosition::BeforeFirstPragma) {
    const auto pragma = std::find_if(lines.begin(), lines.end(), is_pragma);
    return pragma == lines.end() ? 0 : pragma - lines.begin();
  }
  std::size_t after = lines.size();
  while (after > 0 && !describes_file(parse_tag(lines[after - 1]).name)) --after;
  return after;
}

}  // namespace

Tags::Tags(std::string_view text) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  std::size_t number = 0;
  for (const std::string_view line : lines_of(without_byte_order_mark(text))) {
    ++number;
    const TagLine tag = parse_tag(line);
    if (tag.name.empty()) continue;
    Strings& items = tags_.try_emplace(std::string(tag.name), Tag{number, {}}).first->second.items;
    for (const std::string_view item : split(tag.list, ','))
      if (!item.empty() && item != "none" && item != "(none)" && seen.emplace(tag.name, item).second)
        items.emplace_back(item);
  }
}

const Strings& Tags::items(std::string_view name) const {
  static const Strings none;
  return has(name) ? tags_.find(name)->second.items : none;
}

std::size_t Tags::line(std::string_view name) const { return has(name) ? tags_.find(name)->second.line : 0; }

std::string with_tags(std::string_view text, std::span<const TagEdit> edits, TagPosition position) {
  const std::string_view body = without_byte_order_mark(text);
  const std::vector<std::string_view> lines = lines_of(body);
  const auto is_edited = [&](std::string_view line) {
    const std::string_view name = parse_tag(line).name;
    return std::any_of(edits.begin(), edits.end(), [&](const TagEdit& edit) { return edit.name == name; });
  };
  std::size_t at = std::find_if(lines.begin(), lines.end(), is_edited) - lines.begin();
  const bool is_new = at == lines.size();
  if (is_new) at = first_position(lines, position);

  // Never a lone CR, which would join with an LF on the next line.
  const std::string_view newline = !lines.empty() && lines[0].ends_with("\r\n") ? "\r\n" : "\n";
  std::string block;
  for (const TagEdit& edit : edits)
    if (edit.items)
      block.append("// @" + edit.name + ":").append(edit.items->empty() ? "" : " " + join(*edit.items)).append(newline);
  if (is_new && !block.empty() && position == TagPosition::BeforeFirstPragma) block += newline;

  std::string before(text.substr(0, text.size() - body.size())), after;
  for (std::size_t i = 0; i < lines.size(); ++i)
    if (!is_edited(lines[i])) (i < at ? before : after) += lines[i];
  if (at > 0 && !block.empty() && !is_ended(lines[at - 1])) before += newline;
  return before + block + after;
}

bool edit_tags(const Path& file, std::span<const TagEdit> edits, TagPosition position, bool write) {
  const std::string before = read_bytes(file);
  const std::string after = with_tags(before, edits, position);
  if (write && after != before) write_atomically(file, after);
  return after != before;
}

}  // namespace clstats::link
