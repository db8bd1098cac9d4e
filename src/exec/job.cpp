// A job runs in batches of elements, each through all the stages and then home. Batches are sized from the time the
// last one took, so that launches stay short enough for a display's watchdog and for Ctrl-C.
#include "exec/job.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "exec/launcher.hpp"
#include "exec/stopwatch.hpp"
#include "ir/print.hpp"

namespace clstats::exec {
namespace {

using Role = ir::Stage::Role;

constexpr double kBatchSeconds = 0.1;
constexpr double kMaxBatchGrowth = 16;
const char* const kProductSchedule = "the library's matrix product";

class Execution {
 public:
  Execution(runtime::Device& device, Planner& planner, const Job& job, Client& client, Report& report)
      : device_(device),
        planner_(planner),
        job_(job),
        client_(client),
        report_(report),
        launcher_(device, job, report, [this] { client_.progress(done_); }) {}

  /// False if a stage other than the only one fails, which leaves open which failure comes first.
  bool run(const Strategy& strategy) {
    prepare(strategy);
    double batch = first_batch(planner_.estimate_seconds(strategy, job_));
    while (done_ < job_.count) {
      const std::int32_t count = fit_batch(batch);
      const double before = report_.seconds.run;
      const auto results = run_stages(count);
      if (status_.first_failed != Status::kNone) return stages_->size() == 1 && diagnose();
      if (!make_room()) continue;
      deliver(results, count);
      client_.progress(done_);
      batch = count * std::min(kMaxBatchGrowth, kBatchSeconds / (report_.seconds.run - before));
    }
    return true;
  }

 private:
  void prepare(const Strategy& strategy) {
    const Timer timer(report_.seconds.compile);
    stages_ = &strategy.plan->stages();
    report_.schedules.clear();
    report_.warnings = 0;
    report_.failure.reset();
    for (std::size_t k = 0; k < stages_->size(); ++k) {
      const ir::Stage& stage = (*stages_)[k];
      kernels_.push_back(stage.role == Role::Product ? nullptr : &planner_.kernel(stage, strategy.schedules[k]));
      report_.schedules.push_back(stage.role == Role::Product ? kProductSchedule : describe(strategy.schedules[k]));
    }
  }

  std::int64_t tasks_per_element(std::size_t stage) const { return sizes_of((*stages_)[stage], job_)[0]; }

  /// The fewest elements that fill the device in the stage with the most tasks.
  double wave() const {
    double elements = job_.count;
    for (std::size_t k = 0; k < kernels_.size(); ++k) {
      if ((*stages_)[k].role != Role::Tasks) continue;
      const auto workers = planner_.target().cpu ? planner_.target().compute_units
                                                 : ir::resident_workers(planner_.target(), kernels_[k]->schedule);
      elements =
          std::min(elements, static_cast<double>(workers) / std::max(1.0, static_cast<double>(tasks_per_element(k))));
    }
    return std::max(elements, 1.0);
  }

  /// The model knows nothing of how long While loops run, so it is trusted only so far.
  double first_batch(double estimated_seconds) const {
    return std::min(job_.count * kBatchSeconds / estimated_seconds, wave() * kMaxBatchGrowth);
  }

  std::int32_t fit_batch(double wanted) {
    const std::int32_t left = job_.count - done_;
    wanted = std::max(wanted, wave());
    std::int64_t count = wanted * 1.5 >= left ? left : static_cast<std::int64_t>(wanted);
    for (std::size_t k = 0; k < kernels_.size(); ++k) {
      if ((*stages_)[k].role == Role::Setup) continue;
      const auto sizes = sizes_of((*stages_)[k], job_);
      std::int64_t values = kernels_[k] == nullptr ? sizes[0] * sizes[2] : 0;
      for (const int slot : kernels_[k] != nullptr ? kernels_[k]->memory.outputs : std::vector<int>{}) {
        values += sizes[0] * launcher_.capacity(*kernels_[k], slot);
      }
      count = std::min(count, launcher_.memory_budget() / 8 / std::max<std::int64_t>(values, 1));
    }
    return static_cast<std::int32_t>(std::max<std::int64_t>(count, 1));
  }

  std::vector<runtime::Buffer> run_stages(std::int32_t count) {
    std::vector<runtime::Buffer> results;
    for (std::size_t k = 0; k < kernels_.size(); ++k) {
      const ir::Stage& stage = (*stages_)[k];
      if (stage.role == Role::Setup && done_ > 0) continue;
      if (stage.role == Role::Product) {
        launcher_.provide(stage.outputs[0], launcher_.multiply(stage, count));
        continue;
      }
      results =
          launcher_.run(*kernels_[k], done_, stage.role == Role::Setup ? 1 : count * tasks_per_element(k), status_);
      if (status_.first_failed != Status::kNone) break;
      report_.warnings |= status_.warnings;
      for (std::size_t j = 0; j < stage.outputs.size(); ++j) launcher_.provide(stage.outputs[j], std::move(results[j]));
    }
    return results;
  }

  bool diagnose() {
    const std::int32_t element = done_ + status_.first_failed;
    launcher_.run(*kernels_.back(), element, 1, status_);
    if (status_.first_failed != 0) throw InternalError("an element failed in a batch but not alone");
    report_.failure = Failure{element, status_.site, status_.details};
    return true;
  }

  /// Asks the client for room at the present widths. False if that lost results, and the job has started over.
  bool make_room() {
    const Timer timer(report_.seconds.download);
    const Kernel& kernel = *kernels_.back();
    const std::int32_t delivered = done_;
    rooms_.resize(kernel.memory.outputs.size());
    for (std::size_t k = 0; k < rooms_.size(); ++k) {
      const int slot = kernel.memory.outputs[k];
      const auto width = static_cast<std::size_t>(launcher_.capacity(kernel, slot));
      if (rooms_[k].width == width) continue;
      rooms_[k] = {width, client_.room_for(k, kernel.memory.slots[slot].type, width)};
      done_ = 0;
    }
    return done_ == delivered;
  }

  void deliver(const std::vector<runtime::Buffer>& results, std::int32_t count) {
    const Timer timer(report_.seconds.download);
    for (std::size_t k = 0; k < rooms_.size(); ++k) {
      const std::size_t bytes_each = rooms_[k].bytes.size() / job_.count;
      device_.download(results[k], 0, rooms_[k].bytes.subspan(done_ * bytes_each, count * bytes_each));
    }
    done_ += count;
  }

  struct Room {
    std::optional<std::size_t> width;
    std::span<std::byte> bytes;
  };

  runtime::Device& device_;
  Planner& planner_;
  const Job& job_;
  Client& client_;
  Report& report_;
  Launcher launcher_;
  const std::vector<ir::Stage>* stages_ = nullptr;
  std::vector<Kernel*> kernels_;  ///< by stage; null for a product
  std::vector<Room> rooms_;
  Status status_;
  std::int32_t done_ = 0;
};

}  // namespace

ir::Target target_of(const runtime::DeviceInfo& device) {
  return {device.type == runtime::DeviceType::Cpu, device.compute_units, static_cast<int>(device.max_group_size)};
}

void run(runtime::Device& device, const Job& job, Client& client, Report& report) {
  // Recursive, since a client's progress handler may itself start a job.
  static std::recursive_mutex mutex;
  static std::map<const runtime::Device*, std::unordered_map<std::string, Planner>> planners;
  const std::scoped_lock lock(mutex);

  const Stopwatch planning;
  Planner& planner =
      planners[&device].try_emplace(print(job.function), job.function, target_of(device.info())).first->second;
  const Strategy strategy = planner.choose(job);
  report.seconds.compile += planning.seconds();

  if (!job.overrides.style && !job.overrides.staging) planner.remember(strategy);
  if (!Execution(device, planner, job, client, report).run(strategy)) {
    Execution(device, planner, job, client, report).run(planner.choose_plain(job));
  }
}

std::vector<StageText> explain(const ir::Target& target, const Job& job) {
  Planner planner(job.function, target);
  const Strategy strategy = planner.choose(job);
  std::vector<StageText> texts;
  for (const ir::Stage& stage : strategy.plan->stages()) {
    if (stage.role == Role::Product) {
      texts.push_back({"one product for all elements", "", kProductSchedule, "", ""});
      continue;
    }
    const Kernel& kernel = planner.kernel(stage, strategy.schedules[texts.size()]);
    const std::int64_t tasks = stage.role == Role::Setup ? 0 : sizes_of(stage, job)[0];
    std::string role = tasks == 1 ? "a task per element" : std::to_string(tasks) + " tasks per element";
    if (stage.role == Role::Setup) role = "once for all elements";
    texts.push_back({role, print(stage.function), describe(kernel.schedule), describe(kernel.memory),
                     kernel.source.macros + kernel.source.kernel});
  }
  return texts;
}

}  // namespace clstats::exec
