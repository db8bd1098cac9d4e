// Cuts OpenCL C into top-level declarations, and finds the names that each declares and mentions. Macros are not
// expanded, so a name made by ## or declared by a macro call is not seen.
#pragma once

#include <span>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "link/lexer.hpp"

namespace clstats::link {

using Names = std::unordered_set<std::string_view>;

struct Mention {
  std::string_view name;
  bool may_be_call;  ///< OpenCL C has no function pointers, so any other use of a function's name means a local.
};

/// A function, a prototype, a type, a constant, a directive, or a whole #if ... #endif group of those.
struct Declaration {
  std::string_view text;
  int line = 0;
  bool complete = true;  ///< False when the source ends inside it.
  std::vector<std::string_view> functions, macros, others;
  std::vector<std::string_view> conditions;  ///< The names that its #if lines test.
  std::vector<Mention> mentions;
};

/// Adds the names that `tokens` #define.
void collect_macros(std::span<const Token> tokens, Names& macros);

/// `macros` holds every macro in scope, which tells `GROUP(64) void f()` from a function named GROUP.
std::vector<Declaration> split_declarations(std::span<const Token> tokens, const Names& macros);

}  // namespace clstats::link
