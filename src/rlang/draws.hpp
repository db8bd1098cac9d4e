// A draw depends on the call's seed and on its element's index in the whole of X, of which a job may be only a part.
#pragma once

#include "rlang/lower.hpp"

namespace clstats::rlang {

class Context;

/// The parameter, numbered as in `Dependence`, that the caller fills with the number of elements before the job's own.
inline constexpr int kElementsBeforeSlot = 1;

/// For a program that has a `seed_slot`.
void place_draws(Program& program, std::uint64_t seed, std::int32_t elements_before);

/// One random call of an element.
struct LoggedDraw {
  std::string generator;
  Handle call = nullptr;  ///< the user's
  std::uint64_t key = 0;
  std::int32_t element = 0;
  std::int64_t number = 0;
};

void log_draw(Context& cx, const std::string& generator, const ir::Values& place);
std::vector<LoggedDraw> read_draws(const Program& program, std::span<const std::int64_t> log);

}  // namespace clstats::rlang
