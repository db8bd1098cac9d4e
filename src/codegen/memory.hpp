// Gives every array a slot. A slot holds at most one live array at a time, so an update of a dying array happens in
// place, a loop keeps its arrays where they are, and arrays with disjoint lifetimes share space.
// A subroutine has slots of its own. Its caller copies arrays into those of its parameters, and out of its results'.
#pragma once

#include <map>
#include <set>
#include <string>

#include "codegen/schedule.hpp"

namespace clstats::ir {

struct Slot {
  enum class Space : std::uint8_t {
    Input,     ///< the argument in slot `number`
    Output,    ///< this task's part of result `number`
    Constant,  ///< in the program, at position `number` of the `constants` of its type
    Private,   ///< `number` values in each lane
    Local,     ///< `number` values in local memory, for a work-group whose arena is not there
    Lane,      ///< in the arena, one for each work-item, interleaved within a work-group
    Group,     ///< in the arena, one for each work-group
  };
  Space space{};
  Scalar type{};
  int number = 0;
  /// Of the arrays that it may hold. The host sizes the slot from these, and grows it when a task asks for more.
  Values lengths{};
  Value input = nullptr;

  bool has_descriptor() const { return space != Space::Constant && space != Space::Private && space != Space::Local; }
  bool in_arena() const { return space == Space::Lane || space == Space::Group; }
};

struct MemoryPlan {
  std::vector<Slot> slots;
  std::map<Value, int> slot_of;
  /// They are pooled, since a device may count each array against its constant arguments.
  std::map<Scalar, Values> constants;
  /// For each of the function's results. A scalar takes an output slot of length one.
  std::vector<int> outputs;
  /// Where an operand of a jump, a routine or a subroutine's Yield is copied first: its slot is about to be
  /// overwritten, or is in other memory.
  std::map<std::pair<const Node*, std::size_t>, int> detours;
  std::map<const Node*, std::vector<int>> scratch;
  /// The subroutines that some lane calls by itself, and that are therefore per-lane code for all their callers.
  std::set<const Node*> per_lane_subroutines;
  std::int64_t local_bytes = 0;  ///< of the Local slots
};

/// Whether each lane of a group makes the whole of this short array by itself. A costly one is better shared.
bool is_made_in_registers(const Node& loop);

/// The lengths that `array` can have.
Values lengths_of(Value array);
/// What a slot takes of a work-group's arena, with room for this many values.
std::int64_t arena_bytes(const Slot& slot, std::int64_t capacity, const Schedule& schedule);
MemoryPlan plan_memory(const Function& function, const Schedule& schedule);
std::string describe(const MemoryPlan& plan);

}  // namespace clstats::ir
