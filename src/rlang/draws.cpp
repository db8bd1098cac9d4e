#include "rlang/draws.hpp"

#include <algorithm>

#include "rlang/context.hpp"

namespace clstats::rlang {

void place_draws(Program& program, std::uint64_t seed, std::int32_t elements_before) {
  program.parameters[program.seed_slot.value()] = ir::Literal::of(static_cast<std::int64_t>(seed));
  const std::vector<int>& slots = program.dependence->used_parameters;
  if (const auto slot = std::ranges::find(slots, kElementsBeforeSlot); slot != slots.end())
    program.parameters[slot - slots.begin()] = ir::Literal::of(elements_before);
}

// The first word is the site's complement, which no task's word of warnings can be taken for.
void log_draw(Context& cx, const std::string& generator, const ir::Values& place) {
  Value site = cx.constant(ir::Literal::of(~std::int64_t{cx.add_site({generator})}));
  cx.log({site, place[0], cx.apply(Op::ToLong, {place[1]}), place[2]});
}

std::vector<LoggedDraw> read_draws(const Program& program, std::span<const std::int64_t> log) {
  std::vector<LoggedDraw> draws;
  for (; !log.empty() && log[0] < 0; log = log.subspan(4)) {
    const Site& site = program.site(static_cast<int>(~log[0]));
    draws.push_back({std::get<std::string>(site.message.at(0)), site.source.code, static_cast<std::uint64_t>(log[1]),
                     static_cast<std::int32_t>(log[2]), log[3]});
  }
  return draws;
}

}  // namespace clstats::rlang
