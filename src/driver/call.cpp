#include "driver/call.hpp"

#include "driver/specialization_cache.hpp"
#include "rlang/draws.hpp"
#include "runtime/stopwatch.hpp"

namespace clstats::driver {
namespace {

/// Never destroyed, since it holds the host's objects.
SpecializationCache& specializations() {
  static auto& known = *new SpecializationCache;
  return known;
}

}  // namespace

Program run_call(Host& host, Request request, std::int32_t elements_before, Binding& binding, exec::Report& report) {
  std::optional<std::uint64_t> seed;
  for (bool is_first = true;; is_first = false) {
    const runtime::Stopwatch stopwatch;
    auto earlier =
        is_first && request.failed_speculations.empty() ? specializations().find(host, request) : std::nullopt;
    if (!earlier) binding.lowering();
    const bool is_reused = earlier.has_value();
    Program program = is_reused ? std::move(*earlier) : specializations().lower(host, request);
    report.seconds.compile += stopwatch.seconds();
    if (program.seed_slot) {
      if (!seed) seed = binding.seed();
      place_draws(program, *seed, elements_before);
    }
    binding.run(program, report);
    const auto speculation = report.failure ? program.site(report.failure->site).speculation : std::nullopt;
    if (!speculation) return program;
    if (!is_reused && !request.failed_speculations.insert(*speculation).second)
      throw InternalError("a failed speculation was made again");
  }
}

Request request_for_draws(Host& host, Request request) {
  if (const auto ran = specializations().find(host, request)) request.failed_speculations = ran->failed_speculations;
  request.goal = rlang::Goal::Draws;
  return request;
}

void check_call(Host& host, const Request& request) {
  if (!specializations().find(host, request)) specializations().lower(host, request);
}

}  // namespace clstats::driver
