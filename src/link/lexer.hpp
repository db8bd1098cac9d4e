#pragma once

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
};

/// Splits OpenCL C into tokens, without its comments. It accepts any text: faults are the compiler's to report.
std::vector<Token> tokenize(std::string_view source);

}  // namespace clstats::link
