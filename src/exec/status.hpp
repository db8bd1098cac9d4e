#pragma once

#include <array>
#include <cstdint>

#include "ir/ir.hpp"

namespace clstats::exec {

/// What a launch reports: `task_status` in inst/cl/kernel/task.cl.
struct Status {
  static constexpr std::int32_t kNone = ir::kIntMax;

  std::array<double, ir::kMaxCheckDetails> details{};
  std::int32_t site = 0;
  std::int32_t first_failed = kNone;
  std::int32_t first_unfinished = kNone;
  std::int32_t first_paused = kNone;
  std::int32_t out_of_iterations = 0;
  std::uint32_t tasks_taken = 0;
  std::uint32_t log_length = 0;
  std::int32_t first_length_needed = 0;  ///< on the device, one follows for each further slot
};

}  // namespace clstats::exec
