// Stored arrays: addressing, capacity, copies and routines.
#include "codegen/emitter.hpp"
#include "ir/print.hpp"

namespace clstats::ir {

void Emitter::define_length(Value result, Value array) {
  define(result, varies(result) ? vector_of(scalar_part(array)) : name(scalar_part(array)));
}

std::string Emitter::array_name(int slot) const {
  used_slots_.insert(slot);
  return "a" + std::to_string(slot);
}

std::string Emitter::at(int slot, const std::string& index) const {
  const bool interleaved = memory_.slots[slot].space == Slot::Space::Lane && schedule_.group_size > 1;
  return array_name(slot) + "[" +
         (interleaved ? (schedule_.has_local_arena ? "" : "(long)") + index + " * GROUP_SIZE" : index) + "]";
}

void Emitter::reserve(int slot, const std::string& length) {
  if (!memory_.slots[slot].has_descriptor()) return;
  const std::string number = std::to_string(slot);
  fault_if(length + " > (int)" + word(arguments_.descriptors.at(slot).capacity), "FAULT_OUT_OF_ROOM", {number, length});
}

/// The first barrier waits for readers of the slot's old contents, the second for the new.
void Emitter::write_to(int slot, const Action& writes) {
  const bool synchronize = is_shared(slot) && memory_.slots[slot].space != Slot::Space::Output;
  if (synchronize) line("group_barrier(group);");
  writes();
  if (synchronize) line("group_barrier(group);");
}

void Emitter::write_alone(int slot, const Action& writes) {
  write_to(slot, [&] { is_shared(slot) ? nest("if (lane == 0)", writes) : writes(); });
}

void Emitter::copy(int to, int from, const std::string& length) {
  if (to == from) return;
  reserve(to, length);
  if (vector_) return copy_for_each_task(to, from, length);
  write_to(to, [&] {
    line(is_shared(to) ? "for (uint i = lane; i < " + length + "; i += GROUP_SIZE)"
                       : "for (int i = 0; i < " + length + "; ++i)");
    line("  " + at(to, "i") + " = " + at(from, "i") + ";");
  });
}

int Emitter::stage_operand(const Node& node, std::size_t k) {
  Value array = node.operands[k];
  const auto detour = memory_.detours.find({&node, k});
  if (detour == memory_.detours.end()) return slot_of(array);
  copy(detour->second, slot_of(array), length_of(array));
  return detour->second;
}

void Emitter::store(int slot, Value index, Value value, bool may_skip) {
  if (vector_) return vector_store(slot, index, value, may_skip);
  line((may_skip && index->range.low < 0 ? "if (" + name(index) + " >= 0) " : "") + at(slot, name(index)) + " = " +
       name(value) + ";");
}

void Emitter::emit_pack(const Node& node) {
  const int slot = slot_of(node.result());
  reserve(slot, length_of(node.result()));
  write_alone(slot, [&] {
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      vector_ ? store_for_each_task(slot, std::to_string(k), stored_vector_of(node.operands[k]))
              : line(at(slot, std::to_string(k)) + " = " + name(node.operands[k]) + ";");
    }
  });
}

void Emitter::start_as_copy(Value result, Value array) {
  if (result->length == nullptr) define_length(result, array);
  copy(slot_of(result), slot_of(array), length_of(array));
}

void Emitter::emit_update(const Node& node) {
  const Values& x = node.operands;
  const int slot = slot_of(node.result());
  start_as_copy(node.result(), x[0]);
  write_alone(slot, [&] { store(slot, x[1], x[2]); });
}

void Emitter::emit_routine(const Node& node) {
  if (node.routine == Routine::Blank) return reserve(slot_of(node.result()), greatest(node.operands[0]));
  const RoutineInfo& routine = info(node.routine);
  const auto view = [&](int slot) {
    const std::string type = stored_type(memory_.slots[slot].type);
    const std::string stride = memory_.slots[slot].space == Slot::Space::Lane ? "GROUP_SIZE" : "1";
    return "(" + type + "_array){(ARENA " + type + "*)" + array_name(slot) + ", " + stride + "}";
  };
  const auto writable_view = [&](int slot, const RoutineArray& array) {
    reserve(slot, name(node.operands[array.length]));
    return view(slot);
  };
  const RoutineForm form = schedule_.style == Schedule::Style::Vector ? routine_form(node) : RoutineForm::Plain;
  const bool is_alone = !is_uniform_ && routine.has_lone_form && form != RoutineForm::Blocked;
  const bool has_steps = routine.has_steps && !is_alone;
  Strings arguments = is_alone ? Strings{} : Strings{is_uniform_ ? "group" : "ONE_LANE"};
  if (has_steps) arguments.emplace_back("step");
  for (Value result : node.results) {
    if (!result->type.array) line(name_of(result->type.scalar) + " " + name(result) + (node.pauses ? " = 0;" : ";"));
  }
  const auto gather_arguments = [&] {
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      Value operand = node.operands[k];
      if (k == 1 && routine.works_in_place) {
        copy(slot_of(node.result()), slot_of(operand), name(node.operands[0]));
      } else {
        arguments.push_back(operand->type.array ? view(stage_operand(node, k)) : name(operand));
      }
    }
    for (Value result : node.results)
      arguments.push_back(result->type.array ? writable_view(slot_of(result), routine.arrays[result->index])
                                             : "&" + name(result));
    for (std::size_t k = 0; const int slot : memory_.scratch.at(&node))
      arguments.push_back(writable_view(slot, routine.scratch[k++]));
  };
  node.pauses ? nest("if (!resume_at)", gather_arguments) : gather_arguments();

  if (is_uniform_ && routine.is_tiled) reserve_exchange("double", tile_doubles(schedule_));
  const std::string call = std::string(routine.name) +
                           (form == RoutineForm::InVectors ? "_in_vectors("
                            : is_alone                     ? "_alone("
                                                           : "(") +
                           join(arguments) + ")";
  const std::string barrier = is_uniform_ ? "group_barrier(group);" : "";
  if (is_uniform_) line(barrier);
  if (has_steps) {
    nest("for (int step = 0;; ++step)", [&] {
      if (node.pauses) emit_pause(node);
      line("if (!" + call + ") break;");
      if (is_uniform_) line(barrier);
    });
  } else {
    line(call + ";");
  }
  if (is_uniform_) line(barrier);
}

}  // namespace clstats::ir
