#include "link/text.hpp"

#include <algorithm>
#include <numeric>

namespace clstats::link {
namespace {

/// Levenshtein's distance, with a swap of two neighbours as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1), last(row), before_last(row);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], before_last[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  std::size_t start = 0;
  for (std::size_t end = 1; end <= text.size(); ++end) {
    const char last = text[end - 1];
    if (end < text.size() && last != '\n' && (last != '\r' || text[end] == '\n')) continue;
    lines.push_back(text.substr(start, end - start));
    start = end;
  }
  return lines;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && (is_space(text.front()) || text.starts_with(kNoBreakSpace)))
    text.remove_prefix(is_space(text.front()) ? 1 : kNoBreakSpace.size());
  while (!text.empty() && (is_space(text.back()) || text.ends_with(kNoBreakSpace)))
    text.remove_suffix(is_space(text.back()) ? 1 : kNoBreakSpace.size());
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    fields.push_back(trim(text.substr(start, end - start)));
    start = end + 1;
  }
  return fields;
}

std::string join(std::span<const std::string> items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) text.append(&item == items.data() ? "" : separator).append(item);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower)
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  return lower;
}

std::string place(std::string_view path, std::size_t line) { return std::string(path) + ":" + std::to_string(line); }

std::string did_you_mean(std::string_view name, std::span<const std::string_view> candidates) {
  const std::size_t limit = std::clamp<std::size_t>(name.size() / 3, 1, 4);
  const std::string wanted = lower_case(name);
  std::pair<std::size_t, std::string_view> best(limit + 1, "");
  for (const std::string_view candidate : candidates)
    if (candidate.size() <= name.size() + limit && name.size() <= candidate.size() + limit)
      best = std::min(best, {edit_distance(wanted, lower_case(candidate)), candidate});
  return best.first > limit ? "" : " Did you mean " + std::string(best.second) + "?";
}

}  // namespace clstats::link
