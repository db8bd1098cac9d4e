// Tags are comment lines such as `// @depends: a, b`. docs/kernels.md gives the grammar.
#pragma once

#include <map>
#include <optional>

#include "link/files.hpp"
#include "link/text.hpp"

namespace clstats::link {

class Tags {
 public:
  explicit Tags(std::string_view text = {});

  bool has(std::string_view name) const { return tags_.contains(name); }
  /// The items of all the lines with this name, without repeats or the markers `none` and `(none)`.
  const Strings& items(std::string_view name) const;
  /// The first line with this name, or 0.
  std::size_t line(std::string_view name) const;

 private:
  struct Tag {
    std::size_t line;
    Strings items;
  };

  std::map<std::string, Tag, std::less<>> tags_;
};

struct TagEdit {
  std::string name;
  std::optional<Strings> items;  ///< With none at all, the tag is removed.
};

/// Where tags go in a file that has none of their names yet. With no such place, they go at the top.
enum class TagPosition { AfterOtherTags, BeforeFirstPragma };

/// Puts the edits' lines in place of all the lines with their names, and keeps every other byte.
std::string with_tags(std::string_view text, std::span<const TagEdit> edits, TagPosition position);

/// Applies with_tags() to a file. Returns whether that changes it, or would if `write` is false.
bool edit_tags(const Path& file, std::span<const TagEdit> edits, TagPosition position, bool write = true);

}  // namespace clstats::link
