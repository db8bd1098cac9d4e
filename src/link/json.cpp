#include "link/json.hpp"

#include <algorithm>
#include <charconv>
#include <clstats/error.hpp>

#include "link/text.hpp"

namespace clstats::link {
namespace {

class JsonReader {
 public:
  JsonReader(std::string_view text, std::string_view path) : whole_(text), rest_(text), path_(path) {}

  Json read_document() {
    Json value = read_value(0);
    if (!trim(rest_).empty()) fail("the end of the file");
    return value;
  }

 private:
  [[noreturn]] void fail(const std::string& expected) const {
    const std::size_t line = std::count(whole_.data(), rest_.data(), '\n') + 1;
    throw Error(place(path_, line) + ": this is not JSON. Expected " + expected + ".");
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool accept(char c) {
    take(rest_.find_first_not_of(" \t\r\n"));
    return rest_.starts_with(c) && !take(1).empty();
  }

  void expect(char c) {
    if (!accept(c)) fail(std::string(1, c));
  }

  Json read_value(int depth) {
    if (depth > 64) fail("less nesting");
    Json value;
    if (const bool is_object = accept('{'); is_object || accept('[')) {
      const char closing = is_object ? '}' : ']';
      while (!accept(closing)) {
        if (!value.items.empty()) expect(',');
        std::string key = is_object ? read_string() : "";
        if (is_object) expect(':');
        value.items.emplace_back(read_value(depth + 1)).key = std::move(key);
      }
    } else if (rest_.starts_with('"')) {
      value.text = read_string();
    } else {
      value.text = take(rest_.find_first_not_of("+-.0123456789Eaeflnrstu"));
      if (value.text.empty()) fail("a value");
    }
    return value;
  }

  std::string read_string() {
    expect('"');
    std::string text(take(rest_.find_first_of("\"\\")));
    while (accept('\\')) {
      text += read_escape();
      text += take(rest_.find_first_of("\"\\"));
    }
    expect('"');
    return text;
  }

  unsigned read_code_unit() {
    const std::string_view digits = take(4);
    unsigned unit = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr - digits.data() != 4)
      fail("four hexadecimal digits");
    return unit;
  }

  std::string read_escape() {
    constexpr std::string_view kLetters = "\"\\/bfnrt", kMeanings = "\"\\/\b\f\n\r\t";
    const std::string_view letter = take(1);
    if (letter != "u") {
      if (letter.empty() || kLetters.find(letter) == std::string_view::npos) fail("an escape such as \\n");
      return std::string(kMeanings.substr(kLetters.find(letter), 1));
    }
    unsigned code = read_code_unit();
    if (code >> 10 == 0x36 && take(2) == "\\u") code = 0x10000 + ((code & 0x3FF) << 10 | (read_code_unit() & 0x3FF));
    if (code < 0x80) return {static_cast<char>(code)};
    const int tail = 1 + (code >= 0x800) + (code >= 0x10000);
    std::string bytes = {static_cast<char>(0xFF80 >> tail | code >> 6 * tail)};
    for (int i = tail - 1; i >= 0; --i) bytes += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
    return bytes;
  }

  std::string_view whole_, rest_, path_;
};

}  // namespace

Json Json::parse(std::string_view text, std::string_view path) { return JsonReader(text, path).read_document(); }

const Json& Json::operator[](std::string_view name) const {
  static const Json none;
  const auto member = std::find_if(items.begin(), items.end(), [&](const Json& item) { return item.key == name; });
  return member == items.end() ? none : *member;
}

}  // namespace clstats::link
