#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clstats::link {

/// As much of a JSON value as a list of known failures needs.
struct Json {
  /// Throws an Error that names the line.
  static Json parse(std::string_view text, std::string_view path);

  /// A member, or an empty value if there is none.
  const Json& operator[](std::string_view name) const;

  std::string key;          ///< If it is a member.
  std::string text;         ///< A string's contents, or the spelling of a number, true, false or null.
  std::vector<Json> items;  ///< Of an array or an object.
};

}  // namespace clstats::link
