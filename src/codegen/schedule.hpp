#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/ir.hpp"

namespace clstats::ir {

/// What the compiler needs to know of a device.
struct Target {
  bool cpu = false;
  int compute_units = 1;
  int max_group_size = 1;
  std::int64_t local_memory = 0;
  int cuda_capability = 0;  ///< see inst/cl/kernel/warp.cl
  int vector_width = 8;     ///< the doubles in a vector register
};

/// How tasks are laid on a device. A *worker* runs tasks one after another.
struct Schedule {
  enum class Style : std::uint8_t {
    Item,    ///< a worker is a work-item
    Group,   ///< a worker is a work-group: all lanes compute the scalars, and share each parallel loop
    Vector,  ///< a worker is a lone work-item, which runs parallel loops on vector types
    Gang,    ///< a worker is a lane of the vectors of a lone work-item, whose tasks run in step
  };
  /// The widths that inst/cl/kernel/lanes.cl serves.
  static constexpr int kNarrowVector = 4, kWideVector = 8, kWidestVector = 16;
  static constexpr int kWarp = 32;

  Style style = Style::Item;
  int group_size = 1;
  int vector_width = kWideVector;
  /// Then arrays are quicker to reach, but fewer workers run at once.
  bool has_local_arena = false;
  bool has_shuffles = false, has_matrix_units = false;
  /// The local memory that a group may take in all, where only some of its arrays are there.
  std::int64_t local_slot_bytes = 0;

  /// Its long loops pause when a launch has lasted long enough.
  bool is_resumable = false;
  /// A resumable work-item whose task has ended takes another, while the others of its warp go on with theirs.
  bool refills = false;

  int lanes_per_task() const { return style == Style::Group ? group_size : 1; }
  int workers_per_group() const { return style == Style::Gang ? vector_width : group_size / lanes_per_task(); }
  bool has_vectors() const { return style == Style::Vector || style == Style::Gang; }
  auto operator<=>(const Schedule&) const = default;  // NOLINT(modernize-use-nullptr): the check misreads it
};

/// Arrays that never outgrow this live in private memory, a copy in each lane.
constexpr int kMaxPrivateLength = 16;

/// The schedules worth considering, the plainest first; or only those of one style.
std::vector<Schedule> schedules_for(const Target& target, std::optional<Schedule::Style> style = {});
/// The schedule's like with its arena in local memory.
Schedule with_local_arena(Schedule schedule);
/// For a routine that the whole device shares.
Schedule schedule_for_parts(const Target& target);
/// The doubles of local memory that a group's tiles take.
int tile_doubles(const Schedule& schedule);
/// At least the bytes of local memory through which the lanes of a group exchange values.
std::int64_t exchange_bytes(const Function& function, const Schedule& schedule);
/// The most that those and a local arena may take together.
inline std::int64_t local_memory_limit(const Target& target) { return target.local_memory * 15 / 16; }
/// Whether the loop counts its steps, since the host cannot tell how long it will take or because it pauses.
bool is_metered(const Node& loop);
/// How often a group goes through a parallel loop, or 0 if one lane must take all its iterations. Each scan takes a
/// pass, which finds the total that every lane starts from.
int group_passes(const Node& loop);
/// How many workers fill the device.
std::int64_t resident_workers(const Target& target, const Schedule& schedule);
std::string describe(const Schedule& schedule);

}  // namespace clstats::ir
