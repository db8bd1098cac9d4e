// Where the kernels in inst/cl/glm run: an OpenCL device, or the host's threads with the same source compiled as C++.
#pragma once

#include <clstats/glm.hpp>
#include <memory>
#include <span>
#include <variant>

#include "glm/families.hpp"
#include "runtime/device.hpp"

namespace clstats::glm {

/// Each kind of machine uses one of the two.
struct Memory {
  runtime::Buffer on_device;
  std::unique_ptr<std::byte[]> on_host;
};

using Argument = std::variant<const Memory*, std::int32_t, std::int64_t, double>;

struct Kernel {
  const char* name;
  /// What it is compiled for, if it uses GLM_LOSS and GLM_WIDTH.
  const Family* family = nullptr;
  int width = 0;
  int team = 1;  ///< GLM_TEAM
};

struct Task {
  Kernel kernel;
  std::int64_t first, end;
  std::vector<Argument> arguments;  ///< Those after `first` and `end`.
  double item_cost;                 ///< Roughly, in multiplications.
  std::int64_t longest_step = INT64_MAX;
  bool is_awaited = true;
};

class Machine {
 public:
  /// As Execution::device.
  static std::unique_ptr<Machine> open(const Execution& execution);
  virtual ~Machine() = default;

  struct Traits {
    int lanes;                    ///< GLM_LANES
    int width_multiple;           ///< Padding the design lets similar models share a program.
    int team;                     ///< GLM_TEAM, for a model with many observations.
    std::int64_t parallel_items;  ///< Fewer than this leave it partly idle.
    std::size_t memory;           ///< The most that one allocation should take.
    bool has_matrix_units = false;
  };

  const Traits& traits() const { return traits_; }
  void limit_team(int size) { traits_.team = size; }
  const Run& report() const { return report_; }

  virtual Memory allocate(std::size_t bytes) = 0;
  template <class T>
  void write(const Memory& memory, const std::vector<T>& values) {
    write_bytes(memory, std::as_bytes(std::span(values)));
  }
  void read(const Memory& memory, std::size_t first, std::span<double> to);
  std::vector<double> read(const Memory& memory, std::size_t first, std::size_t count);
  Matrix read_matrix(const Memory& memory, std::size_t rows, std::size_t columns);
  /// Gives the int in `memory`, and puts 0 in its place.
  int take_count(const Memory& memory);

  template <class T>
  Memory copy_of(const std::vector<T>& values) {
    Memory memory = allocate(values.size() * sizeof(T));
    write(memory, values);
    return memory;
  }

  /// Takes the items done and the seconds that they took, and says whether to go on.
  using AfterStep = std::function<bool(std::int64_t items, double seconds)>;

  /// Runs the items in order, in steps of about 0.1 s, for the sake of watchdogs and interrupts.
  void run(const Task& task, const AfterStep& after_step = {});

  /// The same, but it waits only once enough work is in the queue. A transfer waits for all of it.
  void queue(Task task);

  void set_progress(double fraction_done) { fraction_done_ = fraction_done; }
  /// Tells the caller of the progress, which lets them interrupt.
  void poll() const;

 protected:
  Machine(std::string name, Traits traits) : traits_(traits), report_{.device = std::move(name)} {}

  virtual void upload(const Memory& memory, std::span<const std::byte> from) = 0;
  virtual void download(const Memory& memory, std::size_t offset, std::span<std::byte> to) = 0;
  /// Readies the task's kernel for launch(), and says how many programs that compiled.
  virtual int prepare(const Task& task) = 0;
  virtual void launch(const Task& task, std::int64_t first, std::int64_t end) = 0;

 private:
  void write_bytes(const Memory& memory, std::span<const std::byte> from);

  Traits traits_;
  Run report_;
  std::function<void(double)> on_progress_;
  double fraction_done_ = 0;
  double queued_cost_ = 0;
};

std::unique_ptr<Machine> device_machine(runtime::Device& device);
std::unique_ptr<Machine> host_machine();

}  // namespace clstats::glm
