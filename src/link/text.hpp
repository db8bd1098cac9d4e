// Strings, as people type them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clstats::link {

using Strings = std::vector<std::string>;

/// How many faults of one kind a message lists.
inline constexpr std::size_t kMostShown = 10;

std::string_view without_byte_order_mark(std::string_view text);
/// Each line with its ending, which is LF, CRLF or CR.
std::vector<std::string_view> lines_of(std::string_view text);
/// Without blanks, line endings and no-break spaces at either end.
std::string_view trim(std::string_view text);
/// The trimmed fields, including empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> items, std::string_view separator = ", ");
std::string lower_case(std::string_view text);
/// "path:line".
std::string place(std::string_view path, std::size_t line);

/// " Did you mean x?" for the candidate nearest to `name`, or "" if none is near.
std::string did_you_mean(std::string_view name, std::span<const std::string_view> candidates);

template <class Range, class Item>
bool contains(const Range& range, const Item& item) {
  for (const auto& candidate : range)
    if (candidate == item) return true;
  return false;
}

}  // namespace clstats::link
