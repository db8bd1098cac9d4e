// Runs an IR function for every element of a job, and keeps what it has compiled for the next.
#pragma once

#include "exec/job.hpp"

namespace clstats::driver {

/// Times and launches are added to those in `report`, so that it can cover several attempts.
void run_job(runtime::Device& device, const exec::Job& job, exec::Client& client, exec::Report& report);

struct StageText {
  std::string role, ir, schedule, memory, source;
};

struct Explanation {
  std::vector<StageText> stages{};
  double seconds = 0;  ///< by the cost model
  /// A speculation that these sizes are sure to break. Then there are no stages.
  std::optional<int> failed_site{};
};

/// How the job would run on this target. Builds nothing.
Explanation explain_job(const ir::Target& target, const exec::Job& job);

}  // namespace clstats::driver
