#include "link/lexer.hpp"

#include <algorithm>

namespace clstats::link {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v'; }

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) {}

  std::vector<Token> run() {
    while (!done()) {
      if (skip_space()) continue;
      if (at_line_end()) {
        end_directive();
        advance();
        continue;
      }
      const std::size_t start = position_;
      const int line = line_;
      const TokenKind kind = scan_token();
      tokens_.push_back({kind, source_.substr(start, position_ - start), line});
    }
    end_directive();
    return std::move(tokens_);
  }

 private:
  bool done() const { return position_ == source_.size(); }
  char peek() const { return done() ? '\0' : source_[position_]; }

  /// A lone CR ends a line too.
  bool at_line_end() const { return peek() == '\n' || (peek() == '\r' && source_.substr(position_ + 1, 1) != "\n"); }

  bool at_blank() const { return is_blank(peek()) && !at_line_end(); }

  void advance() {
    line_ += at_line_end();
    position_ += !done();
  }

  bool accept(std::string_view text) {
    if (peek() != text.front() || !source_.substr(position_).starts_with(text)) return false;
    position_ += text.size();
    return true;
  }

  /// Compilers allow blanks between the backslash and the end of the line.
  bool accept_continuation() {
    const std::size_t start = position_;
    if (!accept("\\")) return false;
    while (at_blank()) advance();
    const bool continues = at_line_end();
    if (continues) {
      advance();
    } else {
      position_ = start;
    }
    return continues;
  }

  /// Skips one blank, comment or line continuation.
  bool skip_space() {
    if (at_blank()) {
      advance();
    } else if (accept("//")) {
      while (!done() && !at_line_end())
        if (!accept_continuation()) advance();
    } else if (accept("/*")) {
      while (!done() && !accept("*/")) advance();
    } else {
      return accept_continuation();
    }
    return true;
  }

  void end_directive() {
    if (in_directive_) tokens_.push_back({TokenKind::DirectiveEnd, source_.substr(position_, 0), line_});
    in_directive_ = false;
  }

  TokenKind scan_token() {
    const char first = peek();
    if (accept("->") || (in_directive_ && accept("##"))) return TokenKind::Punctuation;
    advance();
    if (first == '#' && !in_directive_) {
      in_directive_ = true;
      while (at_blank()) advance();
      while (is_word(peek())) advance();
      return TokenKind::Directive;
    }
    if (first == '"' || first == '\'') {
      while (!done() && peek() != first && !at_line_end()) {
        if (accept_continuation()) continue;
        accept("\\");
        advance();
      }
      if (peek() == first) advance();
      return TokenKind::Literal;
    }
    if (is_digit(first)) {
      while (is_word(peek()) || peek() == '.') advance();
      return TokenKind::Literal;
    }
    if (!is_word(first)) return TokenKind::Punctuation;
    while (is_word(peek())) advance();
    return TokenKind::Identifier;
  }

  std::string_view source_;
  std::size_t position_ = 0;
  int line_ = 1;
  bool in_directive_ = false;
  std::vector<Token> tokens_;
};

}  // namespace

std::string_view Token::keyword() const { return text.substr(text.find_last_of("# \t\f\v") + 1); }

bool Token::is_condition() const {
  return kind == TokenKind::Directive && (keyword().starts_with("if") || keyword() == "elif");
}

int Token::nesting_change() const {
  if (kind != TokenKind::Punctuation) return 0;
  const char c = text.front();
  return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), text) != choices.end();
}

std::vector<Token> tokenize(std::string_view source) { return Lexer(source).run(); }

}  // namespace clstats::link
