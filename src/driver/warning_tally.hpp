// Counts the elements that raise each warning. An element may raise one in several stages, and in several tasks of
// each.
#pragma once

#include <bit>

#include "exec/job.hpp"

namespace clstats::driver {

class WarningTally {
 public:
  /// Takes a stage's log. It has no `tasks_per_element` if it runs once for all elements.
  void add(std::span<const std::int64_t> log, std::optional<std::int64_t> tasks_per_element) {
    for (const std::int64_t word : log) {
      const auto bits = static_cast<std::uint32_t>(word);
      if (!tasks_per_element) {
        shared_ |= bits;
        continue;
      }
      const auto element = static_cast<std::size_t>((word >> 32) / *tasks_per_element);
      if (element >= batch_.size()) batch_.resize(element + 1);
      batch_[element] |= bits;
    }
  }

  void start_batch() { batch_.clear(); }

  void count_batch() {
    for (std::uint32_t bits : batch_) {
      for (; bits != 0; bits &= bits - 1) ++counts_[std::countr_zero(bits)];
    }
  }

  void add_to(exec::Report& report, std::int32_t elements) const {
    for (std::size_t k = 0; k < counts_.size(); ++k)
      report.warnings[k] += (shared_ >> k & 1) != 0 ? elements : counts_[k];
  }

 private:
  std::uint32_t shared_ = 0;
  std::vector<std::uint32_t> batch_;  ///< by element
  decltype(exec::Report::warnings) counts_{};
};

}  // namespace clstats::driver
