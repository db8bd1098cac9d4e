#include "link/lexer.hpp"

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
      if (peek() == '\n') {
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

  void advance() {
    if (!done() && source_[position_++] == '\n') ++line_;
  }

  bool accept(std::string_view text) {
    if (!source_.substr(position_).starts_with(text)) return false;
    position_ += text.size();
    line_ += text.back() == '\n';
    return true;
  }

  bool accept_continuation() { return accept("\\\n") || accept("\\\r\n"); }

  /// Skips one blank, comment or line continuation.
  bool skip_space() {
    if (is_blank(peek())) {
      advance();
    } else if (accept("//")) {
      while (!done() && peek() != '\n')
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
    if (accept("->")) return TokenKind::Punctuation;
    advance();
    if (first == '#' && !in_directive_) {
      in_directive_ = true;
      while (is_blank(peek())) advance();
      while (is_word(peek())) advance();
      return TokenKind::Directive;
    }
    if (first == '"' || first == '\'') {
      while (!done() && peek() != first && peek() != '\n') {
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

std::string_view Token::keyword() const { return text.substr(text.find_last_of("# \t") + 1); }

std::vector<Token> tokenize(std::string_view source) { return Lexer(source).run(); }

}  // namespace clstats::link
