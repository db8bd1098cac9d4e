#include "codegen/local_slots.hpp"

#include <algorithm>

namespace clstats::ir {
namespace {

/// Whether the index comes of a draw, a read or a search in an iteration of `loop`.
bool is_up_to_data(Value index, const Node& loop, int depth = 0) {
  constexpr int kMaxDepth = 8;
  if (!is_inside(index->block, loop) || depth == kMaxDepth) return false;
  if (index->node == nullptr)
    return is_sequential_loop(index->block->owner->kind) &&
           std::ranges::count(index->block->owner->carried(), index) > 0;
  return index->node->kind != Kind::Apply ||
         std::ranges::any_of(index->node->operands, [&](Value x) { return is_up_to_data(x, loop, depth + 1); });
}

}  // namespace

void localize_searched_slots(const Function& function, MemoryPlan& plan, std::int64_t bytes) {
  std::map<int, std::size_t> depths;  // of the loops around each slot's deepest such read
  std::set<int> in_arena;             // routines and subroutines know only the arena
  walk(function, [&](const Node& node) {
    if (node.kind == Kind::Run ? node.routine != Routine::Blank
                               : node.kind == Kind::Subroutine || subroutine_of(node) != nullptr) {
      for (const Values* values :
           {&node.operands, &node.results, node.kind == Kind::Subroutine ? &node.body().parameters : &node.results}) {
        for (Value x : *values) in_arena.insert(x->type.array ? plan.slot_of.at(x) : -1);
      }
    }
    const auto loops = node.kind == Kind::Read ? loops_between(node, nullptr) : std::vector<const Node*>{};
    const auto shared =
        std::ranges::find_if(loops.rbegin(), loops.rend(), [](const Node* x) { return is_parallel_loop(x->kind); });
    if (shared == loops.rend() || !is_up_to_data(node.operands[1], **shared)) return;
    std::size_t& depth = depths[plan.slot_of.at(node.operands[0])];
    depth = std::max(depth, loops.size());
  });
  for (const auto& [use, slot] : plan.detours) in_arena.insert(slot);
  for (const auto& [routine, slots] : plan.scratch) in_arena.insert(slots.begin(), slots.end());

  std::vector<std::pair<int, std::size_t>> searched(depths.begin(), depths.end());
  std::ranges::stable_sort(searched, std::greater{}, &std::pair<int, std::size_t>::second);
  for (const auto& [index, depth] : searched) {
    Slot& slot = plan.slots[index];
    if (slot.space != Slot::Space::Group || in_arena.contains(index) || !std::ranges::all_of(slot.lengths, constant_of))
      continue;
    std::int64_t length = 1;
    for (Value each : slot.lengths) length = std::max(length, each->range.high);
    const std::int64_t size = length * static_cast<std::int64_t>(size_of(slot.type));
    if (plan.local_bytes + size > bytes) continue;
    plan.local_bytes += size;
    slot.space = Slot::Space::Local;
    slot.number = static_cast<int>(length);
  }
}

}  // namespace clstats::ir
