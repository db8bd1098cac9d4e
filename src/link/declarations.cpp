#include "link/declarations.hpp"

#include <algorithm>
#include <initializer_list>

namespace clstats::link {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), text) != choices.end();
}

bool is_identifier(const Token& token) { return token.kind == TokenKind::Identifier; }
bool is_tag_keyword(std::string_view text) { return is_one_of(text, {"struct", "union", "enum"}); }
int nesting_change(const Token& token) {
  return is_one_of(token.text, {"(", "[", "{"}) - is_one_of(token.text, {")", "]", "}"});
}

/// The name that the directive starting at tokens[i] defines, or "".
std::string_view macro_defined_at(std::span<const Token> tokens, std::size_t i) {
  return tokens[i].kind == TokenKind::Directive && tokens[i].keyword() == "define" ? tokens[i + 1].text : "";
}

std::vector<Mention> find_mentions(std::span<const Token> tokens, const Names& macros) {
  std::vector<Mention> mentions;
  Names locals;
  bool in_directive = false;
  std::vector<bool> in_macro_call = {false};  // for each open parenthesis
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const std::string_view before = i > 0 ? tokens[i - 1].text : "";
    if (token.kind == TokenKind::Directive) in_directive = true;
    if (token.kind == TokenKind::DirectiveEnd) in_directive = false;
    if (token.text == "(") in_macro_call.push_back(macros.contains(before));
    if (token.text == ")" && in_macro_call.size() > 1) in_macro_call.pop_back();
    if (!is_identifier(token) || before == "." || before == "->") continue;
    const bool called = i + 1 < tokens.size() && tokens[i + 1].text == "(";
    if (!called && !in_directive && i > 0 && is_identifier(tokens[i - 1])) locals.insert(token.text);
    // A macro can call a function that it is merely given the name of.
    const bool passed = (in_directive || in_macro_call.back()) && !locals.contains(token.text);
    mentions.push_back({token.text, called || passed});
  }
  return mentions;
}

class Splitter {
 public:
  Splitter(std::span<const Token> tokens, const Names& macros) : tokens_(tokens), macros_(macros) {}

  std::vector<Declaration> run() {
    std::vector<Declaration> declarations;
    while (!done()) {
      const std::size_t start = position_;
      current_ = {};
      do {
        if (at_directive()) {
          read_directive();
        } else {
          read_code();
        }
      } while (open_conditionals_ > 0 && !done());
      const auto tokens = tokens_.subspan(start, position_ - start);
      current_.text = {tokens.front().text.data(), tokens.back().text.data() + tokens.back().text.size()};
      current_.line = tokens.front().line;
      current_.complete &= open_conditionals_ == 0;
      current_.mentions = find_mentions(tokens, macros_);
      declarations.push_back(std::move(current_));
    }
    return declarations;
  }

 private:
  bool done() const { return position_ == tokens_.size(); }
  bool at_directive() const { return !done() && tokens_[position_].kind == TokenKind::Directive; }

  void read_directive() {
    if (const auto macro = macro_defined_at(tokens_, position_); !macro.empty()) current_.macros.push_back(macro);
    const std::string_view keyword = tokens_[position_].keyword();
    open_conditionals_ += keyword.starts_with("if") - (keyword == "endif");
    const bool is_condition = keyword.starts_with("if") || keyword == "elif";
    for (; tokens_[position_].kind != TokenKind::DirectiveEnd; ++position_)
      if (is_condition && is_identifier(tokens_[position_])) current_.conditions.push_back(tokens_[position_].text);
    ++position_;
  }

  /// The next token of code, after any directives; null at the end of the source.
  const Token* peek() {
    while (at_directive()) read_directive();
    return done() ? nullptr : &tokens_[position_];
  }

  /// Reads past the bracket that is next and all that it holds.
  void read_brackets(bool holds_enumerators = false) {
    int depth = 0;
    std::string_view before;
    while (const Token* token = peek()) {
      ++position_;
      if (holds_enumerators && depth == 1 && is_identifier(*token) && is_one_of(before, {"{", ","}))
        current_.others.push_back(token->text);
      depth += nesting_change(*token);
      if (depth == 0) return;
      before = token->text;
    }
    current_.complete = false;
  }

  /// Reads to the end of one C declaration. Outside brackets, initialisers and attributes, a declared name is an
  /// identifier that punctuation follows.
  void read_code() {
    std::string_view name;  // the last token, if it was an identifier
    std::string_view tag;   // "struct", "union" or "enum", if a brace here would open one
    bool in_initialiser = false;
    while (const Token* token = peek()) {
      const std::string_view text = token->text;
      if (text == "__attribute__" || macros_.contains(text)) {
        ++position_;
        if (peek() && peek()->text == "(") read_brackets();
        continue;
      }
      if (!name.empty() && !in_initialiser && is_one_of(text, {"(", "[", "{", "=", ",", ";"}))
        (text == "(" ? current_.functions : current_.others).push_back(name);
      if (nesting_change(*token) > 0) {
        read_brackets(text == "{" && tag == "enum");
        if (text == "{" && tag.empty() && !in_initialiser) return;
      } else {
        ++position_;
        if (text == ";") return;
      }
      if (text == "=" || text == ",") in_initialiser = text == "=";
      if (is_tag_keyword(text)) {
        tag = text;
      } else if (!is_identifier(*token)) {
        tag = {};
      }
      name = is_identifier(*token) && !is_tag_keyword(text) ? text : "";
    }
    current_.complete = false;
  }

  std::span<const Token> tokens_;
  const Names& macros_;
  std::size_t position_ = 0;
  int open_conditionals_ = 0;
  Declaration current_;
};

}  // namespace

void collect_macros(std::span<const Token> tokens, Names& macros) {
  for (std::size_t i = 0; i < tokens.size(); ++i)
    if (const auto macro = macro_defined_at(tokens, i); !macro.empty()) macros.insert(macro);
}

std::vector<Declaration> split_declarations(std::span<const Token> tokens, const Names& macros) {
  return Splitter(tokens, macros).run();
}

}  // namespace clstats::link
