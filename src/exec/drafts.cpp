#include "exec/drafts.hpp"

#include <algorithm>

#include "link/link.hpp"

namespace clstats::exec {
namespace {

/// What a driver takes to optimise the kernel.
double optimizing_seconds(const ir::KernelSource& source) {
  constexpr double kSecondsPerLine = 7e-4;
  return kSecondsPerLine * static_cast<double>(std::ranges::count(source.kernel, '\n'));
}

}  // namespace

bool is_worth_a_draft(const ir::KernelSource& source, const runtime::DeviceInfo& device, double estimate) {
  constexpr double kLeastSeconds = 0.7;
  // The model is far too high for loops of unknown length, so it rules out only the longest jobs.
  constexpr double kLongJobSeconds = 5, kLongJobBuilds = 4;
  // A draft keeps every variable on the stack.
  constexpr std::size_t kLongestSource = 2 << 20;
  return device.platform == "Portable Computing Language" && device.type == runtime::DeviceType::Cpu &&
         optimizing_seconds(source) > kLeastSeconds && source.kernel.size() < kLongestSource &&
         estimate < std::max(kLongJobSeconds, kLongJobBuilds * optimizing_seconds(source));
}

bool is_worth_optimizing(const Buildable& kernel, double fraction_done) {
  if (!kernel.draft_seconds) return false;
  const double seconds_left = *kernel.draft_seconds * (fraction_done > 0 ? 1 / fraction_done - 1 : 1);
  return seconds_left > optimizing_seconds(kernel.source);
}

bool is_worth_optimizing_for_reuse(const Buildable& kernel) {
  constexpr double kUnnoticedSeconds = 0.1;
  return kernel.draft_seconds > kUnnoticedSeconds;
}

std::string text_of(const ir::KernelSource& source, bool as_draft) {
  return link::assemble(source.kernel, source.macros + (as_draft ? "#define IS_DRAFT\n" : ""));
}

}  // namespace clstats::exec
