// What it takes to run an IR function for every element, on one device, and what comes of it.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "codegen/schedule.hpp"
#include "runtime/device.hpp"

namespace clstats::exec {

/// Overrides of the cost model, to test and to time each way of running a function.
struct Overrides {
  std::optional<ir::Schedule::Style> style;
  /// How far to split the function into stages: not at all; hoisting and batching; or fission too.
  enum class Staging : std::uint8_t { Plain, Tuned, Fission };
  std::optional<Staging> staging;
  std::optional<int> group_size{};
  std::optional<bool> has_local_arena{};
  /// The steps of each launch, under which every kernel with a loop is resumable.
  std::optional<std::int64_t> steps_per_launch{};

  auto operator<=>(const Overrides&) const = default;  // NOLINT(modernize-use-nullptr): the check misreads it
};

/// Values to upload, or a buffer that is on the device already.
using Input = std::variant<std::span<const std::byte>, const runtime::Buffer*>;

struct Job {
  ir::Function function;
  std::vector<ir::Literal> parameters;  ///< by slot
  std::vector<Input> inputs;            ///< by slot
  std::int32_t count = 0;
  /// A single element, whose work should be spread over the whole device.
  bool is_expression = false;
  Overrides overrides{};
  /// The count of a larger job of which this is a part. It is planned as that one would be, so that it rounds alike.
  std::optional<std::int32_t> whole_count{};
  /// Then only this element runs, and its log is all that comes back.
  std::optional<std::int32_t> logged_element{};
  /// Whether the check at a site is the guard of a speculation.
  std::function<bool(int)> is_speculation = [](int) { return false; };
};

/// The caller's side of a running job. Either call may throw, which stops the job and leaves the device usable.
class Client {
 public:
  virtual ~Client() = default;
  /// Room for this result of all elements, end to end.
  virtual std::span<std::byte> room_for(std::size_t result, ir::Scalar type, std::size_t values) = 0;
  /// Room for an expression's first result if that should stay on the device, and otherwise null.
  virtual const runtime::Buffer* resident_room(ir::Scalar type, std::size_t values) = 0;
  /// Called before kernels are built.
  virtual void building() = 0;
  /// Called between launches and during long ones.
  virtual void progress(double fraction_done) = 0;
};

/// The failed check of the lowest failing element.
struct Failure {
  std::int32_t element = 0;
  int site = 0;
  std::array<double, ir::kMaxCheckDetails> details{};
};

struct Seconds {
  double compile = 0, build = 0, upload = 0, run = 0, download = 0;
};

struct Report {
  std::optional<Failure> failure;
  /// How many elements raised each warning.
  std::array<std::int32_t, ir::kMaxWarnings> warnings{};
  /// What the Log nodes of a `logged_element` wrote.
  std::vector<std::int64_t> log;
  /// For each result whose length varies, that of every element.
  std::map<std::size_t, std::vector<std::int32_t>> lengths;
  std::vector<std::string> schedules;  ///< one for each stage
  int launches = 0;
  double longest_launch = 0, estimate = 0;  ///< in seconds
  std::size_t device_bytes = 0;             ///< the most that were in use during a launch
  Seconds seconds;
};

inline ir::Target target_of(const runtime::DeviceInfo& device) {
  return {
      device.type == runtime::DeviceType::Cpu,        device.compute_units,   static_cast<int>(device.max_group_size),
      static_cast<std::int64_t>(device.local_memory), device.cuda_capability, device.double_vector_width};
}

}  // namespace clstats::exec
