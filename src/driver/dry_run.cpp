#include "driver/dry_run.hpp"

#include "ir/interpret.hpp"
#include "replay/generators.hpp"
#include "replay/library.hpp"

namespace clstats::driver {
namespace {

ir::Surroundings surroundings_of(const exec::Job& job) {
  const auto shuffle = [](std::span<const ir::Literal> x) {
    const auto count = [&](std::size_t k) { return static_cast<int>(x[k].bits); };
    return replay::shuffle({static_cast<std::uint64_t>(x[3].bits), x[5].bits, x[4].bits}, count(0), count(1), count(2));
  };
  ir::Surroundings surroundings{job.parameters, {}, replay::call, shuffle};
  for (const exec::Input& input : job.inputs) {
    const auto* bytes = std::get_if<std::span<const std::byte>>(&input);
    surroundings.inputs.push_back(bytes != nullptr ? *bytes : std::span<const std::byte>());
  }
  return surroundings;
}

}  // namespace

std::optional<exec::Failure> dry_run(const exec::Job& job) {
  // A build takes many thousand times as long for each value as a step does.
  constexpr std::int64_t kStepsPerValue = 500, kMostSteps = 5e6;
  constexpr std::int32_t kMostElements = 32;
  const ir::Surroundings surroundings = surroundings_of(job);
  std::int64_t steps = std::min(kStepsPerValue * static_cast<std::int64_t>(job.function.value_count()), kMostSteps);
  for (std::int32_t element = 0; element < std::min(job.count, kMostElements); ++element) {
    const ir::Ending ending = interpret(job.function, element, surroundings, steps);
    if (ending.kind != ir::Ending::Kind::FailedCheck) continue;
    return job.is_speculation(ending.site) ? std::optional(exec::Failure{element, ending.site}) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace clstats::driver
