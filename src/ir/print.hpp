#pragma once

#include <string>
#include <string_view>

#include "ir/ir.hpp"

namespace clstats::ir {

/// The whole function as text. Two functions that print alike behave alike.
std::string print(const Function& function);
/// The shortest text that gives the literal back, NaN payloads included.
std::string print(Literal literal);
/// One of the op table's patterns, filled in.
std::string spell(std::string_view pattern, const std::vector<std::string>& operands, const std::string& width);
/// The type's name, which is also its name in OpenCL C.
std::string name_of(Scalar type);
std::string_view name_of(Kind kind);

}  // namespace clstats::ir
