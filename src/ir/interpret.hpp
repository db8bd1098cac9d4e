// An interpreter of the IR, to look at the start of a job before paying for its build. It is slow, and may give up.
#pragma once

#include <optional>
#include <span>

#include "ir/ir.hpp"

namespace clstats::ir {

/// What a function takes from outside.
struct Surroundings {
  std::span<const Literal> parameters;             ///< by slot
  std::vector<std::span<const std::byte>> inputs;  ///< by slot; empty for one that is not at hand
  /// The result of a library function, or nothing if it is not known.
  std::function<std::optional<Literal>(const std::string& callee, std::span<const Literal>)> call;
  /// The first results of Routine::Shuffle, from its operands.
  std::function<std::vector<int>(std::span<const Literal>)> shuffle;
};

struct Ending {
  enum class Kind : std::uint8_t { Finished, FailedCheck, GaveUp };
  Kind kind = Kind::Finished;
  int site = 0;  ///< of the check
};

/// Runs one task, and takes the work that it did from `steps`. It gives up when those run out, and at what it cannot
/// do: a factorisation, a product, or a call or an input that the `surroundings` lack.
Ending interpret(const Function& function, std::int32_t task, const Surroundings& surroundings, std::int64_t& steps);

}  // namespace clstats::ir
