// Arrays in vector code. Those from outside it are shared by the lanes, and are read under the mask. A gang's own
// arrays are arrays of vectors, so each task has its copy in one lane.
#include "codegen/emitter.hpp"
#include "ir/print.hpp"

namespace clstats::ir {
namespace {

using Space = Slot::Space;

std::string mask_of_flags(const std::string& flags) { return "convert_longN((" + flags + ") != 0)"; }

}  // namespace

bool Emitter::holds_vectors(int slot) const {
  const Space space = memory_.slots[slot].space;
  return schedule_.style == Schedule::Style::Gang && (space == Space::Private || space == Space::Lane);
}

std::string Emitter::stored_vector_of(Value x) const {
  return x->type.scalar == Scalar::Bool ? "-convert_intN(" + vector_of(x) + ")" : vector_of(x);
}

/// The array as scalars, and the lanes' places in it.
std::pair<std::string, std::string> Emitter::places_in(int slot, const std::string& indices) const {
  const std::string wide = "convert_longN(" + indices + ")";
  const std::string lanes = "convert_longN(LANE_NUMBERS)";
  if (holds_vectors(slot))
    return {"((ARENA " + stored_type(memory_.slots[slot].type) + "*)" + array_name(slot) + ")",
            wide + " * VECTOR_WIDTH + " + lanes};
  if (schedule_.style != Schedule::Style::Gang || memory_.slots[slot].space != Space::Output)
    return {array_name(slot), wide};
  return {array_name(slot), wide + " + " + lanes + " * " + word(arguments_.descriptors.at(slot).capacity)};
}

/// A private array stays in registers only if every index into it is a constant.
void Emitter::for_each_item(int slot, const Action& body) {
  line("#pragma unroll");
  line("for (int item = 0; item < " + std::to_string(memory_.slots[slot].number) + "; ++item)");
  body();
}

/// The first lane of an index that certainly goes up by one, as a uint.
std::string Emitter::first_of_run(Value index) const {
  if (index == vector_->divergence.counter()) return "first";
  if (!varies(index)) return "(uint)" + name(index);
  const Values& x = index->node->operands;
  return "(" + first_of_run(x[0]) + (index->node->op == Op::Add ? " + " : " - ") + first_of_run(x[1]) + ")";
}

/// Our own slots are aligned for whole vectors, and have room for them.
std::string Emitter::whole_vector(int slot) const {
  const Slot& plan = memory_.slots[slot];
  return std::string(plan.in_arena() ? "*(ARENA " : "*(") + stored_type(plan.type) + "N*)&" + at(slot, "first");
}

std::string Emitter::vector_load(const Node& read) {
  const int slot = slot_of(read.operands[0]);
  const Slot& plan = memory_.slots[slot];
  const std::string type = stored_type(plan.type);
  Value index = read.operands[1];
  std::string own = label("read", read);
  if (holds_vectors(slot) && !varies(index)) return at(slot, name(index));
  if (holds_vectors(slot) && plan.space == Space::Private) {
    line(type + "N " + own + " = 0;");
    const std::string is_item =
        "convert_" + std::string(type == "int" ? "int" : "long") + "N(" + vector_of(index) + " == item)";
    for_each_item(slot, [&] { line("  " + own + " = " + is_item + " ? " + at(slot, "item") + " : " + own + ";"); });
    return own;
  }
  const Stride stride = holds_vectors(slot) ? Stride{} : stride_of(index, vector_->divergence);
  if (index == vector_->divergence.counter() && !holds_vectors(slot) &&
      (plan.in_arena() || plan.space == Space::Private))
    return whole_vector(slot);

  const auto [array, places] = places_in(slot, vector_of(index));
  const std::string safe = plan.space == Space::Input ? "safe_index(" + places + ", mask)" : "mask & (" + places + ")";
  if (!plan.has_descriptor() || plan.type == Scalar::Long) {
    line("const longN " + own + " = " + safe + ";");
    return "GATHER(" + type + "N, " + array + ", " + own + ")";
  }
  const auto load_from = [&](const std::string& first) { return "load_" + type + "(&" + at(slot, first) + ", mask)"; };
  if (stride.is_certain) return load_from("as_int(" + first_of_run(index) + ")");
  std::string gathered = "gather_" + type + "(" + array + ", " + safe + ")";
  if (!stride.step) return gathered;
  const std::string first = vector_of(index) + ".s0";
  return "has_step(" + vector_of(index) + ", " + std::to_string(*stride.step) + ", mask) ? " +
         (stride.step == 1 ? load_from(first) : "(" + type + "N)" + at(slot, first)) + " : " + gathered;
}

void Emitter::emit_vector_read(const Node& read) {
  const std::string values = vector_load(read);
  define(read.result(), read.result()->type.scalar == Scalar::Bool ? mask_of_flags(values) : values);
}

void Emitter::store_for_each_task(int slot, const std::string& index, const std::string& values) {
  const Scalar type = memory_.slots[slot].type == Scalar::Bool ? Scalar::Int : memory_.slots[slot].type;
  if (!holds_vectors(slot)) return scatter(slot, "(intN)(" + index + ")", values, "mask");
  const std::string place = at(slot, index);
  line(place + " = " + (has_waiting_lanes() ? blend(type, values, place) : values) + ";");
}

void Emitter::scatter(int slot, const std::string& indices, const std::string& values, const std::string& lanes) {
  const Slot& plan = memory_.slots[slot];
  const std::string type = stored_type(plan.type);
  if (holds_vectors(slot) && plan.space == Space::Private) {
    const std::string is_item = "(" + lanes + ") & convert_longN(" + indices + " == item)";
    return for_each_item(slot, [&] {
      line("  " + at(slot, "item") + " = " + (type == "int" ? "convert_intN(" : "(") + is_item + ") ? " + values +
           " : " + at(slot, "item") + ";");
    });
  }
  const auto [array, places] = places_in(slot, indices);
  line("SCATTER(" + join({type, array, places, values, lanes}) + ");");
}

void Emitter::vector_store(int slot, Value index, Value value, bool may_skip) {
  may_skip &= index->range.low < 0;
  const std::string values = stored_vector_of(value);
  if (!varies(index) && vector_->loop == nullptr) {
    return nest(may_skip ? "if (" + name(index) + " >= 0)" : "",
                [&] { store_for_each_task(slot, name(index), values); });
  }
  if (!may_skip && vector_->loop != nullptr && varies(index) && stride_of(index, vector_->divergence).is_certain)
    return store_run(slot, "as_int(" + first_of_run(index) + ")", values);
  scatter(slot, vector_of(index), values, may_skip ? "mask & convert_longN(" + vector_of(index) + " >= 0)" : "mask");
}

void Emitter::store_run(int slot, const std::string& first, const std::string& values) {
  line("STORE(" + join({stored_type(memory_.slots[slot].type), "&" + at(slot, first), values, "mask"}) + ");");
}

/// Every lane takes as many values as the longest has, which all have room for.
void Emitter::copy_for_each_task(int to, int from, const std::string& length) {
  const std::string item = at(from, "i");
  nest("for (int i = 0, length = " + length + "; i < length; ++i)", [&] {
    store_for_each_task(to, "i", holds_vectors(from) ? item : "(" + stored_type(memory_.slots[to].type) + "N)" + item);
  });
}

}  // namespace clstats::ir
