#include "glm/machine.hpp"

#include <algorithm>

#include "runtime/choice.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/system.hpp"

namespace clstats::glm {

std::unique_ptr<Machine> Machine::open(const Execution& execution) {
  const std::string request = execution.device.empty() ? runtime::variable("CLSTATS_DEVICE") : execution.device;
  runtime::Device* device = runtime::lower_case(request) == "host" ? nullptr : runtime::choose_device(request);
  auto machine = device != nullptr ? device_machine(*device) : host_machine();
  machine->on_progress_ = execution.progress;
  return machine;
}

void Machine::write_bytes(const Memory& memory, std::span<const std::byte> from) {
  const runtime::Timer timer(report_.upload_seconds);
  upload(memory, from);
}

void Machine::read(const Memory& memory, std::size_t first, std::span<double> to) {
  const runtime::Timer timer(report_.download_seconds);
  download(memory, first * sizeof(double), std::as_writable_bytes(to));
  queued_cost_ = 0;
}

std::vector<double> Machine::read(const Memory& memory, std::size_t first, std::size_t count) {
  std::vector<double> values(count);
  read(memory, first, values);
  return values;
}

Matrix Machine::read_matrix(const Memory& memory, std::size_t rows, std::size_t columns) {
  Matrix matrix(rows, columns);
  read(memory, 0, matrix.values);
  return matrix;
}

int Machine::take_count(const Memory& memory) {
  const runtime::Timer timer(report_.download_seconds);
  const std::int32_t zero = 0;
  std::int32_t count = 0;
  download(memory, 0, std::as_writable_bytes(std::span(&count, 1)));
  upload(memory, std::as_bytes(std::span(&zero, 1)));
  return count;
}

void Machine::poll() const {
  if (on_progress_) on_progress_(fraction_done_);
}

void Machine::queue(Task task) {
  // At most about a tenth of a second, on a modest device of each kind.
  const double most_queued = traits_.lanes == 1 ? 1e10 : 1e9;
  queued_cost_ += static_cast<double>(task.end - task.first) * task.item_cost;
  task.is_awaited = queued_cost_ > most_queued;
  if (task.is_awaited) queued_cost_ = 0;
  run(task);
}

void Machine::run(const Task& task, const AfterStep& after_step) {
  constexpr double kStepSeconds = 0.1;
  constexpr double kFirstStepCost = 2e6;  // for each item in parallel
  {
    const runtime::Timer timer(report_.build_seconds);
    report_.compiled += prepare(task);
  }
  const std::int64_t parallel_items = std::max<std::int64_t>(traits_.parallel_items / task.kernel.team, 1);
  double turns = kFirstStepCost * task.kernel.team / task.item_cost;
  for (std::int64_t first = task.first; first < task.end;) {
    const std::int64_t items =
        std::min({(static_cast<std::int64_t>(turns) + 1) * parallel_items, task.longest_step, task.end - first});
    const runtime::Stopwatch stopwatch;
    launch(task, first, first + items);
    const double seconds = stopwatch.seconds();
    report_.run_seconds += seconds;
    ++report_.launches;
    first += items;
    if (after_step && !after_step(items, seconds)) return;
    poll();
    turns = static_cast<double>(items) / static_cast<double>(parallel_items) * std::min(kStepSeconds / seconds, 8.0);
  }
}

}  // namespace clstats::glm
