// A job runs in batches of elements, each through all the stages and then home. Batches are sized from the time the
// last one took, so that launches stay short enough for a display's watchdog and for Ctrl-C.
#pragma once

#include "driver/planner.hpp"
#include "driver/warning_tally.hpp"
#include "exec/delivery.hpp"

namespace clstats::driver {

using exec::Client;
using exec::Report;

class Execution {
 public:
  /// If `resident` is given, the job's only result, a scalar, goes there and not to the client.
  Execution(runtime::Device& device, Planner& planner, const Job& job, Client& client, Report& report,
            const runtime::Buffer* resident = nullptr);

  void run(const Strategy& strategy);

 private:
  void prepare(const Strategy& strategy);
  // These stop at the first batch in which a task fails, and then give false or nothing.
  bool run_batches(const Strategy& strategy);
  /// Gives a batch to each schedule that the model cannot tell from this one, and goes on with the fastest.
  bool compare_rivals(const Strategy& strategy, double seconds_each);
  /// Gives the seconds for each element.
  std::optional<double> run_batch();

  std::vector<runtime::Buffer> run_stages(std::int32_t count);
  bool fails_alone(std::int32_t element);

  /// The fewest elements that fill the device: in some stage, and in every stage.
  struct Waves {
    double least, most;
  };
  Waves waves() const;
  std::int32_t fit_batch(double wanted);

  Planner& planner_;
  const Job& job_;
  Client& client_;
  Report& report_;
  const runtime::Buffer* resident_;
  exec::Launcher launcher_;
  exec::Delivery delivery_;
  const std::vector<ir::Stage>* stages_ = nullptr;
  std::vector<Kernel*> kernels_;                  ///< by stage; null unless it has tasks
  std::vector<exec::Buildable*> programs_;        ///< by stage; null for a product
  std::vector<std::vector<std::int64_t>> sizes_;  ///< by stage

  double wanted_ = 0;  ///< elements for the next batch

  bool has_compared_ = false;
  exec::Status status_;
  WarningTally warnings_;
  std::int32_t done_ = 0;
};

}  // namespace clstats::driver
