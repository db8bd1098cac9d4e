// Parallel loops on explicit vector types, for CPU devices, whose compilers seldom vectorise a work-item's own loops.
// A value is a vector when it depends on the loop's index.
//
// Vector code takes only the paths on which all its lanes agree, and changes nothing until its last statement. So when
// the lanes part, or a check fails, or a path calls for what has no vector form, it can leave those iterations to the
// scalar code, which also takes the iterations left over in loops that cannot step back.
#include <algorithm>
#include <array>

#include "codegen/cost.hpp"
#include "codegen/emitter.hpp"
#include "ir/print.hpp"
#include "ir/sums.hpp"

namespace clstats::ir {
namespace {

const std::string kWidth = std::to_string(Schedule::kVectorWidth);

/// Those of the library that have a vector form in inst/cl/kernel/vectors.cl.
constexpr std::array kVectorFunctions{"nm_log", "nm_gauss"};

/// inst/cl/kernel/draw.cl has a vector form of each paired generator, for consecutive positions of one stream.
bool draws_in_order(const Node& call, const Node& loop) {
  return call.style == CallStyle::PairedGenerator && call.operands[3] == loop.body().parameters[0] &&
         std::none_of(call.operands.begin(), call.operands.begin() + 3,
                      [&](Value x) { return is_inside(x->block, loop); });
}

bool has_vector_form(const Block& block, const Node& loop) {
  return std::ranges::all_of(block.nodes, [&](const Node* node) {
    switch (node->kind) {
      case Kind::Apply:
      case Kind::Raise:
      case Kind::Guard:
      case Kind::Warn:
      case Kind::Yield: return true;
      case Kind::Read: return node->result()->type.scalar != Scalar::Bool;
      case Kind::Call: return std::ranges::count(kVectorFunctions, node->callee) > 0 || draws_in_order(*node, loop);
      case Kind::Scan: return &block == &loop.body();
      case Kind::Reduce: return !is_inside(node->operands[0]->block, loop) && has_vector_form(node->body(), loop);
      case Kind::Exit: return node->target == block.owner;
      case Kind::If:
        return std::ranges::none_of(node->results, [](Value x) { return x->type.array; }) &&
               (has_vector_form(*node->blocks[0], loop) || has_vector_form(*node->blocks[1], loop));
      default: return false;
    }
  });
}

/// Whether the iterations left over at the end should take a whole vector, which overlaps the one before.
bool may_step_back(const Node& loop) {
  constexpr int kCostWorthAMask = 25;
  int cost = 0;
  bool keeps_its_place = is_ordered(loop);
  walk(loop.body(), [&](const Node& node) {
    cost += cost_of(node);
    keeps_its_place |= node.style != CallStyle::Plain;
  });
  return cost >= kCostWorthAMask && !keeps_its_place;
}

std::string lane_of(const std::string& vector, Scalar type, const std::string& lane) {
  return "((" + name_of(type == Scalar::Bool ? Scalar::Long : type) + "*)&" + vector + ")[" + lane + "]";
}

}  // namespace

std::string Emitter::vector_type(Scalar type) { return name_of(type == Scalar::Bool ? Scalar::Long : type) + kWidth; }

std::string Emitter::vector_of(Value value) const {
  if (vectors_.contains(value)) return name(value);
  const Scalar type = value->type.scalar;
  return "(" + vector_type(type) + ")(" + name(value) + (type == Scalar::Bool ? " ? -1L : 0L)" : ")");
}

bool Emitter::is_vector_code(const Node& node) const {
  if (vectors_.empty()) return false;
  const auto is_vector = [&](Value x) { return vectors_.contains(x); };
  // Whatever holds a block is vector code, so that nothing in it need be told apart.
  return !node.blocks.empty() || std::ranges::any_of(node.operands, is_vector);
}

bool Emitter::can_vectorize(const Node& loop) const {
  if (schedule_.style != Schedule::Style::Vector || vector_loop_ != nullptr || loop.kind == Kind::Scatter) return false;
  if (loop.kind == Kind::Generate && loop.result()->type.scalar == Scalar::Bool) return false;
  return loop.operands[0]->range.high >= Schedule::kVectorWidth && has_vector_form(loop.body(), loop);
}

std::optional<std::string> Emitter::first_of_run(Value index) const {
  if (index == vector_loop_->body().parameters[0]) return "(uint)first";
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
  const std::string gathered = "(" + vector_type(read.result()->type.scalar) + ")(" + join(lanes) + ")";
  // An index that skips a place, as in `x[-i]`, runs on in all iterations but one.
  if (defined_by(read.operands[1], Op::Select) == nullptr) return gathered;
  return "is_run(" + index + ") ? vload" + kWidth + "(0, &" + at(slot, index + ".s0") + ") : " + gathered;
}

std::string Emitter::leave_vector_code() {
  return "goto " + *used_labels_.insert(label("scalar", *vector_loop_)).first + ";";
}

void Emitter::emit_vector_branches(const Node& node) {
  for (Value result : node.results) line(vector_type(result->type.scalar) + " " + name(result) + ";");
  const std::string condition = vector_of(node.operands[0]);
  std::string chain;
  for (const Block* side : node.blocks) {
    if (!has_vector_form(*side, *vector_loop_)) continue;
    nest(chain + (side == node.blocks[0] ? "if (all_lanes(" : "if (!any_lane(") + condition + "))", [&] {
      for (const Node* inner : side->nodes) {
        if (inner != &side->terminator()) emit(*inner);
      }
      for (Value result : node.results)
        line(name(result) + " = " + vector_of(side->terminator().operands[result->index]) + ";");
    });
    chain = "else ";
  }
  line("else " + leave_vector_code());
}

/// Unrolled, so that vectors stay in registers.
void Emitter::for_each_lane(const Action& body) {
  if (!is_large_) line("#pragma unroll");
  nest("for (int part = 0; part < " + kWidth + "; ++part)", body);
}

/// The lanes take their iterations in order, on a copy of the running totals.
void Emitter::emit_vector_scan(const Node& scan) {
  Strings totals;
  Strings terms;
  for (Value total : scan.results) {
    const Scalar type = total->type.scalar;
    const std::string id = std::to_string(total->id);
    line(vector_type(type) + " terms" + id + " = " + vector_of(scan.operands[scan.results.size() + total->index]) +
         ", " + name(total) + ";");
    totals.push_back("running" + id);
    terms.push_back(lane_of("terms" + id, type, "part"));
  }
  for_each_lane([&] {
    combine(scan, totals, terms);
    for (Value total : scan.results) {
      const Scalar type = total->type.scalar;
      line(lane_of(name(total), type, "part") + " = " + (type == Scalar::Bool ? "-(long)" : "") + totals[total->index] +
           ";");
    }
  });
}

bool Emitter::emit_vector_node(const Node& node) {
  vectors_.insert(node.results.begin(), node.results.end());
  const Values& x = node.operands;
  switch (node.kind) {
    case Kind::If: emit_vector_branches(node); return true;
    case Kind::Scan: emit_vector_scan(node); return true;
    case Kind::Raise:
    case Kind::Guard: line("if (!all_lanes(" + vector_of(x[0]) + ")) " + leave_vector_code()); return true;
    case Kind::Apply:
      if (node.op == Op::Exp) define(node.result(), "exp" + kWidth + "(" + name(x[0]) + ")");
      return node.op == Op::Exp;
    case Kind::Call: {
      Strings arguments =
          node.style == CallStyle::Plain ? Strings{} : Strings{name(x[0]), name(x[1]), name(x[2]), "first"};
      for (Value parameter : std::span(x).subspan(arguments.size())) arguments.push_back(vector_of(parameter));
      define(node.result(), node.callee + kWidth + "(" + join(arguments) + ")");
      return true;
    }
    default: return false;
  }
}

void Emitter::emit_vector_iteration(const Node& loop, const Strings& partials) {
  Values scanned;
  for (const Node* node : loop.body().nodes) {
    if (node->kind == Kind::Scan) scanned.insert(scanned.end(), node->results.begin(), node->results.end());
  }
  for (Value total : scanned)
    line(name_of(total->type.scalar) + " running" + std::to_string(total->id) + " = " + name(total) + ";");
  Strings offsets;
  for (int lane = 0; lane < Schedule::kVectorWidth; ++lane) offsets.push_back(std::to_string(lane));

  vector_loop_ = &loop;
  vectors_ = {loop.body().parameters[0]};
  nest("", [&] {
    define(loop.body().parameters[0], "first + (int" + kWidth + ")(" + join(offsets) + ")");
    emit(loop.body());
    Strings items = operands_of(loop.body().terminator().operands, true);
    for (std::size_t k = 0; loop.kind == Kind::Reduce && may_step_back(loop) && k < items.size(); ++k) {
      const std::string is_new = name(loop.body().parameters[0]) + " >= (int)start";
      items[k] = "((" +
                 (loop.results[k]->type.scalar == Scalar::Int ? is_new : "convert_long" + kWidth + "(" + is_new + ")") +
                 ") ? " + items[k] + " : " + vector_of(loop.operands[1 + k]) + ")";
    }
    if (loop.kind == Kind::Generate) {
      line("vstore" + kWidth + "(" + items[0] + ", 0, &" + at(slot_of(loop.result()), "first") + ");");
    } else if (may_add_in_runs(loop)) {
      line(partials.back() + " += " + items[0] + ";");
    } else if (!partials.empty()) {
      combine(loop, partials, items, true);
    }
  });
  vector_loop_ = nullptr;
  vectors_.clear();
  for (Value total : scanned) line(name(total) + " = running" + std::to_string(total->id) + ";");
}

void Emitter::emit_vector_loop(const Node& loop) {
  const Values totals = loop.kind == Kind::Reduce ? loop.results : Values{};
  Strings partials;
  Strings lanes;
  for (Value total : totals) {
    partials.push_back("w" + std::to_string(total->id));
    line(vector_type(total->type.scalar) + " " + partials.back() + " = " + vector_of(loop.operands[1 + total->index]) +
         ";");
    lanes.push_back(lane_of(partials.back(), total->type.scalar, "part"));
  }

  const std::string index = name(loop.body().parameters[0]);
  const auto iterations = [&](const std::string& from, const std::string& to, const Strings& sums) {
    nest("for (long start = " + from + "; start < " + to + "; start += " + kWidth + ")", [&] {
      line("const int first = " + (may_step_back(loop) ? "min((int)start, " + to + " - " + kWidth + ");" : "start;"));
      nest("if (first >= 0 && " + to + " - first >= " + kWidth + ")", [&] {
        emit_vector_iteration(loop, sums);
        line("continue;");
      });
      place_label(label("scalar", loop));
      nest("for (int " + index + " = start; " + index + " < min(start + " + kWidth + ", (long)" + to + "); ++" + index +
               ")",
           [&] { emit_iteration(loop); });
    });
  };
  if (may_add_in_runs(loop)) {
    const std::string zero = "(" + vector_type(Scalar::Double) + ")(-0.0)";
    for_each_run(loop, Schedule::kVectorWidth,
                 [&](const std::string& from, const std::string& to, const std::string& sum) {
                   line(vector_type(Scalar::Double) + " " + sum + " = " + zero + ";");
                   iterations(from, to, {sum});
                   combine(loop, partials, {sum, zero}, true);
                 });
  } else {
    iterations("0", name(loop.operands[0]), partials);
  }
  if (totals.empty()) return;
  for_each_lane([&] { combine(loop, operands_of(totals), lanes); });
}

}  // namespace clstats::ir
