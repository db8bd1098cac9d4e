#include "rlang/draws.hpp"

#include <algorithm>

namespace clstats::rlang {

void place_draws(Program& program, std::uint64_t seed, std::int32_t elements_before) {
  program.parameters[program.seed_slot.value()] = ir::Literal::of(static_cast<std::int64_t>(seed));
  const std::vector<int>& slots = program.dependence->used_parameters;
  if (const auto slot = std::ranges::find(slots, kElementsBeforeSlot); slot != slots.end())
    program.parameters[slot - slots.begin()] = ir::Literal::of(elements_before);
}

}  // namespace clstats::rlang
