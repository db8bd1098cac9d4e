// The names that a stretch of OpenCL C uses, and how.
#pragma once

#include <unordered_set>

#include "link/macros.hpp"

namespace clstats::link {

using Names = std::unordered_set<std::string_view>;

struct Mention {
  enum class Role {
    Value,
    Local,      ///< A parameter, a local variable or a member.
    Call,       ///< The compiler will surely look for a function of this name.
    MacroText,  ///< In a macro's body or arguments, where anything may become of it.
    Condition,  ///< Tested by #if or its like.
  };

  std::string_view name;
  bool may_be_call;  ///< OpenCL C has no function pointers, so any other use of a function's name means a local.
  Role role = Role::Value;
  int line = 0;
};

/// Leaves out the bodies of #defines, which need nothing until they are used.
std::vector<Mention> find_mentions(std::span<const Token> tokens, const Macros& macros);

std::vector<Mention> find_mentions(const Define& define);

}  // namespace clstats::link
