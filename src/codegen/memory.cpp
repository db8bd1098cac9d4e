#include "codegen/memory.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "codegen/liveness.hpp"
#include "codegen/local_slots.hpp"
#include "ir/print.hpp"

namespace clstats::ir {
namespace {

using Space = Slot::Space;
using SlotSet = std::set<int>;

/// The arrays that reach `array` without being rebuilt.
Values sources_of(Value array) {
  if (const Node* update = defined_by(array, Kind::Update)) return {update->operands[0]};
  if (const Node* scatter = defined_by(array, Kind::Scatter)) return {scatter->operands[1]};
  if (const Node* invoke = defined_by(array, Kind::Invoke))
    return {invoke->target->body().terminator().operands[array->index]};
  const Node& node = array->node != nullptr ? *array->node : *array->block->owner;
  const std::size_t k = array->index - (array->node == nullptr && node.kind == Kind::For ? 1 : 0);
  Values sources = is_sequential_loop(node.kind) ? Values{node.initial()[k]} : Values{};
  for (const Node* jump : jumps_to(node)) sources.push_back(jump->operands[k]);
  return sources;
}

class Planner {
 public:
  Planner(const Function& function, const Schedule& schedule)
      : function_(function),
        live_(function),
        arena_(schedule.lanes_per_task() > 1 ? Space::Group : Space::Lane),
        is_local_(schedule.has_local_arena) {}

  MemoryPlan run() {
    for (const Node* node : function_.preamble().nodes) {
      if (node->kind == Kind::Pack) add_constants(*node);
      if (node->kind != Kind::Input) continue;
      plan_.slot_of[node->result()] =
          add({Space::Input, node->result()->type.scalar, node->number, {}, node->result()});
    }
    for (Value result : function_.results()) {
      const int number = static_cast<int>(plan_.outputs.size());
      const Values lengths = result->type.array ? lengths_of(result) : Values{};
      plan_.outputs.push_back(add({Space::Output, result->type.scalar, number, lengths}));
      const bool is_made_to_return =
          defined_by(result, Kind::Generate) != nullptr && count_uses(function_, result) == 1;
      if (is_made_to_return) plan_.slot_of[result] = plan_.outputs.back();
    }
    find_per_lane_subroutines();
    for (const Node* node : function_.preamble().nodes) {
      if (node->kind == Kind::Subroutine) assign_subroutine(*node);
    }
    assign(function_.body());
    return plan_;
  }

 private:
  void add_constants(const Node& pack) {
    const Scalar type = pack.result()->type.scalar;
    Values& pool = plan_.constants[type];
    plan_.slot_of[pack.result()] = add({Space::Constant, type, static_cast<int>(pool.size())});
    pool.insert(pool.end(), pack.operands.begin(), pack.operands.end());
  }

  void find_per_lane_subroutines() {
    const auto is_per_lane = [&](const Node* node) {
      while (node != nullptr && !is_parallel_loop(node->kind) && !plan_.per_lane_subroutines.contains(node))
        node = node->parent->owner;
      return node != nullptr;
    };
    const auto& nodes = function_.preamble().nodes;
    std::for_each(nodes.rbegin(), nodes.rend(), [&](const Node* node) {
      if (std::ranges::any_of(jumps_to(*node), is_per_lane)) plan_.per_lane_subroutines.insert(node);
    });
  }

  /// A caller cannot reach private arrays, so what passes between the two is in the arena.
  void assign_subroutine(const Node& subroutine) {
    const Space outer_arena =
        std::exchange(arena_, plan_.per_lane_subroutines.contains(&subroutine) ? Space::Lane : arena_);
    const auto add_to_arena = [&](Value array) { return add({arena_, array->type.scalar, 0, lengths_of(array)}); };
    for (Value formal : subroutine.body().parameters) {
      if (formal->type.array) plan_.slot_of[formal] = add_to_arena(formal);
    }
    assign(subroutine.body());
    const Node& yield = subroutine.body().terminator();
    for (std::size_t k = 0; k < yield.operands.size(); ++k) {
      Value result = yield.operands[k];
      if (result->type.array && plan_.slots[plan_.slot_of.at(result)].space == Space::Private)
        plan_.detours[{&yield, k}] = add_to_arena(result);
    }
    arena_ = outer_arena;
    first_free_ = static_cast<int>(plan_.slots.size());
  }

  int add(Slot slot) {
    plan_.slots.push_back(std::move(slot));
    return static_cast<int>(plan_.slots.size()) - 1;
  }

  SlotSet slots_of(const LiveArrays::Set& arrays) const {
    SlotSet slots = being_filled_;
    for (Value array : arrays) slots.insert(plan_.slot_of.at(array));
    return slots;
  }

  /// The kind of slot that an array would like.
  Slot wish_for(Value array) const {
    Slot slot{Space::Private, array->type.scalar, 1, lengths_of(array)};
    const Node* generate = defined_by(array, Kind::Generate);
    if (arena_ == Space::Group && generate != nullptr && !is_made_in_registers(*generate))
      return {arena_, slot.type, 0, slot.lengths};
    for (Value length : slot.lengths) {
      const Literal* known = constant_of(length);
      if (known == nullptr || known->bits > kMaxPrivateLength) return {arena_, slot.type, 0, slot.lengths};
      slot.number = std::max(slot.number, static_cast<int>(known->bits));
    }
    return slot;
  }

  /// Takes slot `index` for `wish`, if it suits and is not `busy`.
  bool claim(int index, const Slot& wish, SlotSet& busy) {
    Slot& slot = plan_.slots[index];
    if (slot.space != wish.space || slot.type != wish.type || !busy.insert(index).second) return false;
    slot.number = std::max(slot.number, wish.number);
    for (Value length : wish.lengths) {
      if (noted_lengths_.emplace(index, length).second) slot.lengths.push_back(length);
    }
    return true;
  }

  /// A slot that is not `busy`, and now is. Private ones are not shared: registers are the driver's to reuse.
  int allocate(const Slot& wish, SlotSet& busy) {
    for (int index = first_free_; wish.in_arena() && index < std::ssize(plan_.slots); ++index) {
      if (claim(index, wish, busy)) return index;
    }
    return *busy.insert(add(wish)).first;
  }

  /// Results take over the slot of a source that dies here, which saves the copy.
  void inherit_or_allocate(const Node& node, const std::function<Values(Value)>& sources) {
    SlotSet busy = slots_of(live_.across(node));
    const SlotSet before = slots_of(live_.before(node));
    Values homeless;
    for (Value result : node.results) {
      if (!result->type.array) continue;
      const Slot wish = wish_for(result);
      // A path that leaves an array where it was then costs nothing, and one that rebuilds it has made a pass anyway.
      Values candidates = sources(result);
      std::stable_partition(candidates.begin(), candidates.end(),
                            [&](Value x) { return before.contains(plan_.slot_of.at(x)); });
      const auto heir =
          std::ranges::find_if(candidates, [&](Value x) { return claim(plan_.slot_of.at(x), wish, busy); });
      if (heir == candidates.end()) homeless.push_back(result);
      if (heir != candidates.end()) plan_.slot_of[result] = plan_.slot_of.at(*heir);
    }
    busy.insert(before.begin(), before.end());
    for (Value result : homeless) plan_.slot_of[result] = allocate(wish_for(result), busy);
  }

  /// A jump's copies happen at once, so a source that another of them overwrites is first set aside.
  void add_detours(const Node& jump) {
    SlotSet overwritten;
    SlotSet busy = slots_of(live_.before(jump));
    for (Value result : jump.target->results) {
      if (!result->type.array) continue;
      const int slot = *busy.insert(plan_.slot_of.at(result)).first;
      if (slot != plan_.slot_of.at(jump.operands[result->index])) overwritten.insert(slot);
    }
    for (std::size_t k = 0; k < jump.operands.size(); ++k) {
      Value source = jump.operands[k];
      if (source->type.array && overwritten.contains(plan_.slot_of.at(source))) {
        plan_.detours[{&jump, k}] = allocate(wish_for(source), busy);
      }
    }
  }

  /// Routines work in the arena's kind of memory alone.
  void assign_routine(const Node& node) {
    const RoutineInfo& routine = info(node.routine);
    SlotSet busy = slots_of(live_.before(node));
    const auto wish = [&](const RoutineArray& array) {
      return Slot{arena_, array.type, 0, {node.operands[array.length]}};
    };
    for (std::size_t k = routine.works_in_place ? 2 : 1; k < node.operands.size(); ++k) {
      Value operand = node.operands[k];
      if (!operand->type.array) continue;
      const Slot& slot = plan_.slots[plan_.slot_of.at(operand)];
      if (is_local_ ? !slot.in_arena() : !slot.has_descriptor())
        plan_.detours[{&node, k}] = allocate({arena_, operand->type.scalar, 0, lengths_of(operand)}, busy);
    }
    for (std::size_t k = 0; k < routine.arrays.size(); ++k) {
      SlotSet surviving = slots_of(live_.across(node));
      const bool inherits = k == 0 && routine.works_in_place &&
                            std::ranges::count(node.operands, node.operands[1]) == 1 &&
                            claim(plan_.slot_of.at(node.operands[1]), wish(routine.arrays[k]), surviving);
      plan_.slot_of[node.results[k]] =
          inherits ? plan_.slot_of.at(node.operands[1]) : allocate(wish(routine.arrays[k]), busy);
    }
    std::vector<int>& scratch = plan_.scratch[&node];
    if (arena_ == Space::Lane && routine.has_lone_form) return;
    for (const RoutineArray& array : routine.scratch) scratch.push_back(allocate(wish(array), busy));
  }

  void assign_parallel_loop(const Node& node) {
    const SlotSet outer_filled = being_filled_;
    if (node.kind == Kind::Generate && !plan_.slot_of.contains(node.result())) {
      inherit_or_allocate(node, [](Value) { return Values{}; });
    }
    if (node.kind == Kind::Scatter) inherit_or_allocate(node, sources_of);
    if (node.kind != Kind::Reduce) being_filled_.insert(plan_.slot_of.at(node.result()));
    const Space outer_arena = std::exchange(arena_, Space::Lane);
    assign(node.body());
    arena_ = outer_arena;
    being_filled_ = outer_filled;
  }

  void assign(const Block& block) {
    for (const Node* node : block.nodes) assign(*node);
  }

  void assign(const Node& node) {
    switch (node.kind) {
      case Kind::Invoke:
      case Kind::Pack: return inherit_or_allocate(node, [](Value) { return Values{}; });
      case Kind::Update: return inherit_or_allocate(node, sources_of);
      case Kind::Run: return assign_routine(node);
      case Kind::Generate:
      case Kind::Scatter:
      case Kind::Reduce: return assign_parallel_loop(node);
      case Kind::Scope:
      case Kind::Try:
      case Kind::If:
        for (const Block* block : node.blocks) assign(*block);
        inherit_or_allocate(node, sources_of);
        break;
      case Kind::For:
      case Kind::While:
        inherit_or_allocate(node, [&](Value result) { return Values{node.initial()[result->index]}; });
        for (Value result : node.results) {
          if (result->type.array) plan_.slot_of[node.carried()[result->index]] = plan_.slot_of.at(result);
        }
        assign(node.body());
        break;
      default: return;
    }
    for (const Node* jump : jumps_to(node)) add_detours(*jump);
  }

  const Function& function_;
  LiveArrays live_;
  Space arena_;
  bool is_local_;
  int first_free_ = 0;  ///< the slots before it belong to subroutines
  SlotSet being_filled_;
  std::set<std::pair<int, Value>> noted_lengths_;
  MemoryPlan plan_;
};

}  // namespace

bool is_made_in_registers(const Node& loop) {
  const Literal* length = loop.result()->length != nullptr ? constant_of(loop.result()->length) : nullptr;
  return length != nullptr && length->bits <= kMaxPrivateLength &&
         (loop.kind == Kind::Scatter || !contains(loop, [&](const Node& inner) {
            return &inner != &loop && (is_loop(inner.kind) || inner.kind == Kind::Call || inner.kind == Kind::Run ||
                                       inner.kind == Kind::Invoke);
          }));
}

Values lengths_of(Value array) {
  Values lengths;
  std::set<Value> seen{array};
  for (Values pending{array}; !pending.empty();) {
    Value next = pending.back();
    pending.pop_back();
    if (next->length != nullptr) {
      lengths.push_back(next->length);
    } else {
      std::ranges::copy_if(sources_of(next), std::back_inserter(pending),
                           [&](Value x) { return seen.insert(x).second; });
    }
  }
  return lengths;
}

std::int64_t arena_bytes(const Slot& slot, std::int64_t capacity, const Schedule& schedule) {
  constexpr std::int64_t kAlignment = 128;
  const int copies = slot.space == Space::Lane ? std::max(schedule.group_size, schedule.workers_per_group()) : 1;
  const auto bytes = capacity * static_cast<std::int64_t>(size_of(slot.type)) * copies;
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

MemoryPlan plan_memory(const Function& function, const Schedule& schedule) {
  constexpr int kWideGroup = 128;  // a narrower one would leave too few lanes for its share of local memory
  MemoryPlan plan = Planner(function, schedule).run();
  if (schedule.lanes_per_task() >= kWideGroup && !schedule.has_local_arena && !schedule.is_resumable)
    localize_searched_slots(function, plan, schedule.local_slot_bytes - exchange_bytes(function, schedule));
  return plan;
}

std::string describe(const MemoryPlan& plan) {
  constexpr std::array kSpaces{
      "input", "output", "constants", "private array", "local memory", "arena, per work-item", "arena, per work-group"};
  std::string text;
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const Slot& slot = plan.slots[index];
    text += "a" + std::to_string(index) + ": " + name_of(slot.type) + ", " + kSpaces.at(static_cast<int>(slot.space));
    if (slot.space == Space::Private) text += " of " + std::to_string(slot.number);
    if (slot.in_arena())
      text += std::ranges::all_of(slot.lengths, is_uniform) ? ", sized at launch" : ", grown on demand";
    text += '\n';
  }
  return text;
}

}  // namespace clstats::ir
