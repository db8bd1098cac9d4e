// Files and strings, as people save and type them.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clstats::link {

using Path = std::filesystem::path;
using Strings = std::vector<std::string>;

/// How many faults of one kind a message lists.
inline constexpr std::size_t kMostShown = 10;

/// Every byte of a text file. UTF-16 is refused, as no OpenCL compiler reads it.
std::string read_bytes(const Path& path);
/// The same without a byte-order mark, which would be a syntax error in the middle of a program.
std::string read_text(const Path& path);
/// Replaces the file by a rename, so that it is never seen half written. Links and permissions stay.
void write_atomically(const Path& path, std::string_view bytes);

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
