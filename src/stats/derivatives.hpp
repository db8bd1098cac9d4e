#pragma once

#include <clstats/error.hpp>

#include "ir/real.hpp"

namespace clstats::ir {

/// A gradient needs a derivative for which there is no rule.
class NoDerivative : public Error {
 public:
  NoDerivative(const std::string& function, const std::string& argument)
      : Error("`" + function + "()` has no derivative in its argument `" + argument + "`") {}
};

/// The derivative of a Call of the statistical library in operand `k`. Throws NoDerivative if there is no rule.
Real library_derivative(const Node& call, const Values& operands, Real result, std::size_t k);

}  // namespace clstats::ir
