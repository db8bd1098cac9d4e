// Parallel loops on explicit vector types, for CPU devices, whose compilers seldom vectorise a work-item's own loops.
// A value is a vector when it depends on the loop's index. The turns left over run as scalars.
#include <algorithm>

#include "ir/emitter.hpp"
#include "ir/print.hpp"

namespace clstats::ir {
namespace {

const std::string kWidth = std::to_string(Schedule::kVectorWidth);

/// Whether all lanes can take the block's path together. An inner reduction needs a count from outside `loop`.
bool is_straight(const Block& block, const Node& loop) {
  return std::ranges::all_of(block.nodes, [&](const Node* node) {
    if (node->kind == Kind::Read) return node->result()->type.scalar != Scalar::Bool;
    if (node->kind == Kind::Reduce)
      return !is_inside(node->operands[0]->block, loop) && is_straight(node->body(), loop);
    return node->kind == Kind::Apply || node->kind == Kind::Warn || node->kind == Kind::Yield;
  });
}

}  // namespace

std::string Emitter::vector_type(Scalar type) { return name_of(type == Scalar::Bool ? Scalar::Long : type) + kWidth; }

std::string Emitter::vector_of(Value value) const {
  if (vectors_.contains(value)) return name(value);
  const Scalar type = value->type.scalar;
  return "(" + vector_type(type) + ")(" + name(value) + (type == Scalar::Bool ? " ? -1L : 0L)" : ")");
}

bool Emitter::has_vector_operand(const Node& node) const {
  return !vectors_.empty() && std::ranges::any_of(free_values(node), [&](Value x) { return vectors_.contains(x); });
}

bool Emitter::can_vectorize(const Node& loop) const {
  if (schedule_.style != Schedule::Style::Vector || vector_index_ != nullptr) return false;
  if (loop.kind == Kind::Generate && loop.result()->type.scalar == Scalar::Bool) return false;
  return loop.operands[0]->range.high >= Schedule::kVectorWidth && is_straight(loop.body(), loop);
}

std::optional<std::string> Emitter::first_of_run(Value index) const {
  if (index == vector_index_) return "(uint)start";
  const bool adds = defined_by(index, Op::Add) != nullptr;
  if (!adds && defined_by(index, Op::Sub) == nullptr) return std::nullopt;
  Value moving = index->node->operands[0];
  Value offset = index->node->operands[1];
  if (adds && vectors_.contains(offset)) std::swap(moving, offset);
  const auto first = vectors_.contains(offset) ? std::nullopt : first_of_run(moving);
  return first ? std::optional(*first + (adds ? " + " : " - ") + name(offset)) : std::nullopt;
}

std::string Emitter::vector_read(const Node& read) const {
  const int slot = slot_of(read.operands[0]);
  if (const auto first = first_of_run(read.operands[1]))
    return "vload" + kWidth + "(0, &" + at(slot, "as_int(" + *first + ")") + ")";
  const std::string index = name(read.operands[1]);
  Strings lanes;
  for (int lane = 0; lane < Schedule::kVectorWidth; ++lane)
    lanes.push_back(at(slot, index + ".s" + std::to_string(lane)));
  return "(" + vector_type(read.result()->type.scalar) + ")(" + join(lanes) + ")";
}

void Emitter::emit_vector_turns(const Node& loop) {
  const bool reduces = loop.kind == Kind::Reduce;
  const Values totals = reduces ? loop.results : Values{};
  Strings partials;
  for (Value total : totals) {
    partials.push_back("w" + std::to_string(total->id));
    line(vector_type(total->type.scalar) + " " + partials.back() + " = " + vector_of(loop.operands[1 + total->index]) +
         ";");
  }
  Strings offsets;
  for (int lane = 0; lane < Schedule::kVectorWidth; ++lane) offsets.push_back(std::to_string(lane));

  vector_index_ = loop.body().parameters[0];
  vectors_ = {vector_index_};
  nest("for (int start = 0; " + name(loop.operands[0]) + " - start >= " + kWidth + "; start += " + kWidth + ")", [&] {
    define(vector_index_, "start + (int" + kWidth + ")(" + join(offsets) + ")");
    emit(loop.body());
    const Strings items = operands_of(loop.body().terminator().operands, true);
    if (!reduces) line("vstore" + kWidth + "(" + items[0] + ", 0, &" + at(slot_of(loop.result()), "start") + ");");
    if (!totals.empty()) combine(loop, partials, items, true);
  });
  vector_index_ = nullptr;
  vectors_.clear();
  if (totals.empty()) return;

  nest("for (int part = 0; part < " + kWidth + "; ++part)", [&] {
    Strings parts;
    for (Value total : totals) {
      const Scalar type = total->type.scalar;
      parts.push_back("((" + name_of(type == Scalar::Bool ? Scalar::Long : type) + "*)&" + partials[total->index] +
                      ")[part]");
    }
    combine(loop, operands_of(totals), parts);
  });
}

}  // namespace clstats::ir
