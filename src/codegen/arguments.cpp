#include "codegen/arguments.hpp"

namespace clstats::ir {

KernelArguments::KernelArguments(const Function& function, const MemoryPlan& memory) {
  constexpr int kMaxBuffersEachWay = 40;
  for (const Node* node : function.preamble().nodes) {
    if (node->kind == Kind::Parameter) parameters[node->number] = table_size++;
  }
  walk(function, [&](const Node& node) {
    if (is_metered(node)) loop_costs[&node] = table_size++;
  });
  std::map<Slot::Space, std::vector<int>> buffers_of;
  for (int index = 0; index < std::ssize(memory.slots); ++index) {
    const Slot& slot = memory.slots[index];
    if (!slot.has_descriptor()) continue;
    Descriptor& descriptor = descriptors[index] = {.start = table_size++};
    if (slot.space != Slot::Space::Input) descriptor.capacity = table_size++;
    if (slot.in_arena()) continue;
    std::vector<int>& own = buffers_of[slot.space];
    if (own.size() < kMaxBuffersEachWay) {
      own.push_back(static_cast<int>(buffers.size()));
      buffers.push_back({slot.space, {}});
    }
    descriptor.buffer = own.back();
    buffers[own.back()].slots.push_back(index);
  }
}

}  // namespace clstats::ir
