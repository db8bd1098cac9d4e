#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

namespace clstats::link {

/// A directive's tokens lie between a Directive token, whose text runs from the # to the end of its keyword, and an
/// empty DirectiveEnd.
enum class TokenKind { Identifier, Literal, Punctuation, Directive, DirectiveEnd };

struct Token {
  TokenKind kind;
  std::string_view text;  ///< A view into the source.
  int line;

  /// "define" for a Directive token such as "#  define".
  std::string_view keyword() const;
  bool is_identifier() const { return kind == TokenKind::Identifier; }
  /// Whether it is #if, #ifdef, #ifndef or #elif.
  bool is_condition() const;
  /// 1 for an opening bracket of any shape, and -1 for a closing one.
  int nesting_change() const;
};

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices);

/// Splits OpenCL C into tokens, without its comments. It accepts any text: faults are the compiler's to report.
std::vector<Token> tokenize(std::string_view source);

}  // namespace clstats::link
