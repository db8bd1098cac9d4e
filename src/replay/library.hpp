// The library functions that programs call most, compiled as C++, for the interpreter of the IR.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "ir/literal.hpp"

namespace clstats::replay {

/// Takes the operands of a Call. Gives nothing for a function that is not here.
std::optional<ir::Literal> call(const std::string& callee, std::span<const ir::Literal> operands);

}  // namespace clstats::replay
