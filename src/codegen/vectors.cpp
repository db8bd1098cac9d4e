#include "codegen/vectors.hpp"

#include <algorithm>
#include <array>

#include "codegen/cost.hpp"
#include "stats/library.hpp"

namespace clstats::ir {
namespace {

constexpr std::array kTotalForms{"nm_log", "nm_gauss", "draw_fork", "draw_bits", "draw_uniform", "draw_normal"};
constexpr std::array kPartialForms{"pnorm",    "qnorm",  "lgammafn", "rexp",    "rlnorm",    "rlogis",
                                   "rweibull", "rgamma", "rchisq",   "rt",      "rbeta",     "rpois",
                                   "rbinom",   "rf",     "rgeom",    "rnbinom", "rnbinom_mu"};
/// These go through every lane's method, for as long as the slowest lane takes.
constexpr std::array kLongPartialForms{"dpois",  "dbinom", "dnbinom", "dnbinom_mu", "dgamma",
                                       "dchisq", "pgamma", "pchisq",  "pt"};

bool has_long_form(const Node& call) { return std::ranges::count(kLongPartialForms, call.callee) > 0; }

/// A vector of truth values holds -1 for true, which would upset their order and their numbers.
bool has_vector_op(const Node& node) {
  constexpr std::array kOnMasks{Op::And, Op::Or, Op::Not, Op::Eq, Op::Ne, Op::Select};
  return node.operands.back()->type.scalar != Scalar::Bool || std::ranges::count(kOnMasks, node.op) > 0;
}

bool has_no_blocks(const Block& block) {
  return std::ranges::all_of(block.nodes, [](const Node* node) { return node->blocks.empty(); });
}

bool has_vector_code(const Node& node) {
  switch (node.kind) {
    case Kind::Apply: return has_vector_op(node);
    case Kind::Reduce:
    case Kind::Scan: return has_no_blocks(node.combiner());
    case Kind::Run: return node.routine == Routine::Blank;
    case Kind::Invoke:
    case Kind::Log:
    case Kind::Try: return false;
    default: return true;
  }
}

/// A block serves two positions: neighbouring lanes, or one lane in two iterations of a loop.
bool wastes_half_a_block(const Node& call, const Divergence& divergence) {
  return call.style == CallStyle::PairedGenerator && !draws_in_order(call, divergence) &&
         (divergence.varies(call.operands[3]) || constant_of(call.operands[3]) != nullptr);
}

Stride stride_of_op(const Node& node, const Divergence& divergence, int depth);

Stride stride_of(Value index, const Divergence& divergence, int depth) {
  constexpr int kMaxDepth = 10;
  if (index == divergence.counter() || !divergence.varies(index)) return {index == divergence.counter() ? 1 : 0, true};
  if (depth == kMaxDepth || index->node == nullptr) return {};
  if (index->node->kind == Kind::Apply) return stride_of_op(*index->node, divergence, depth + 1);
  // Subscripts that are read at the row of a cell are mostly a range, or a shift of one.
  if (index->node->kind != Kind::Read || divergence.has_copies(index->node->operands[0])) return {};
  const Stride place = stride_of(index->node->operands[1], divergence, depth + 1);
  return place.is_certain ? Stride{} : place;
}

Stride stride_of_op(const Node& node, const Divergence& divergence, int depth) {
  if (node.operands.size() < 2) return {};
  const Stride a = stride_of(node.operands.end()[-2], divergence, depth);
  const Stride b = stride_of(node.operands.back(), divergence, depth);
  if (!a.step || !b.step) return {};
  const int sum = *a.step + *b.step;
  switch (node.op) {
    case Op::Add: return sum <= 1 ? Stride{sum, a.is_certain && b.is_certain} : Stride{};
    case Op::Sub: return b.step == 0 ? Stride{a.step, a.is_certain && b.is_certain} : Stride{};
    case Op::Mul: return sum == 0 ? Stride{0} : Stride{};
    case Op::Quotient:
      return b.step == 0 && node.operands[1]->range.high >= Schedule::kWideVector ? Stride{0} : Stride{};
    case Op::Remainder:
      return b.step == 0 && node.operands[1]->range.high >= Schedule::kWideVector ? Stride{a.step} : Stride{};
    case Op::Min:
    case Op::Max:
    case Op::Select: return {std::min(sum, 1)};
    default: return {};
  }
}

}  // namespace

bool seldom_runs(const Node& node) {
  const Node* owner = node.parent->owner;
  return owner != nullptr && ((owner->is_likely && node.parent != &owner->body()) || seldom_runs(*owner));
}

bool repays_widest_vectors(const Function& function) {
  constexpr int kMostNodes = 700;
  constexpr std::size_t kMostTotals = 8;
  int nodes = 0;
  walk(function, [&](const Node&) { ++nodes; });
  return nodes <= kMostNodes && !has_node(function, [](const Node& node) {
           return node.kind == Kind::Reduce && node.results.size() > kMostTotals;
         });
}

bool can_vectorize(const Node& loop) {
  // An array that an iteration made would need a copy for each lane.
  return !contains(loop, [&](const Node& node) {
    const bool makes_array = &node != &loop && std::ranges::any_of(node.results, [](Value x) { return x->type.array; });
    return makes_array || !has_vector_code(node);
  });
}

bool can_vectorize(const Function& function) {
  return !has_node(function, [](const Node& node) { return !has_vector_code(node); });
}

VectorForm vector_form(const Node& call, const Divergence& divergence) {
  if (std::ranges::count(kTotalForms, call.callee) > 0) return VectorForm::Total;
  // Flags stay scalars.
  const auto parameters = std::span(call.operands).subspan(call.style == CallStyle::Plain ? 0 : 4);
  const bool has_varying_flag = std::ranges::any_of(
      parameters, [&](Value x) { return x->type.scalar != Scalar::Double && divergence.varies(x); });
  // What a fast path leaves is not worth the time to build.
  const bool has_form = std::ranges::count(kPartialForms, call.callee) > 0 || has_long_form(call);
  return has_form && !has_varying_flag && !seldom_runs(call) ? VectorForm::Partial : VectorForm::None;
}

bool draws_in_order(const Node& call, const Divergence& divergence) {
  return call.style == CallStyle::PairedGenerator && call.operands[3] == divergence.counter() &&
         std::none_of(call.operands.begin(), call.operands.begin() + 3, [&](Value x) { return divergence.varies(x); });
}

RoutineForm routine_form(const Node& run) {
  // Blocked code takes a while to build, and gains nothing on less.
  constexpr int kMinBlockedCells = 32 * 32;
  const bool is_large = run.operands[0]->range.high >= kMinBlockedCells;
  switch (run.routine) {
    case Routine::Where:
    case Routine::Order:
    case Routine::Select:
    case Routine::Shuffle: return RoutineForm::InVectors;
    case Routine::Cholesky:
    case Routine::Lu: return is_large ? RoutineForm::Blocked : RoutineForm::Plain;
    case Routine::Solve:
      return is_large && run.operands[4]->range.high >= Schedule::kWideVector ? RoutineForm::Blocked
                                                                              : RoutineForm::Plain;
    default: return RoutineForm::Plain;
  }
}

Stride stride_of(Value index, const Divergence& divergence) { return stride_of(index, divergence, 0); }

double vector_cost_of(const Node& node, const Divergence& divergence) {
  constexpr double kOp = 1.5, kLoad = 3, kLikelyLoad = 8, kGather = 24, kCallByLanes = 30, kLongCall = 3.5;
  const double scalar = cost_of(node);
  switch (node.kind) {
    case Kind::Call:
      if (!divergence.varies(node.result())) return scalar;
      if (vector_form(node, divergence) == VectorForm::None && fast_path_for(node) == nullptr)
        return kCallByLanes + Schedule::kWideVector * scalar;
      if (has_long_form(node) && fast_path_for(node) == nullptr) return kLongCall * scalar;
      return kOp * scalar * (wastes_half_a_block(node, divergence) ? 2 : 1);
    case Kind::Read:
    case Kind::Update: {
      if (!divergence.varies(node.operands[1])) return kLoad;
      const Stride stride =
          divergence.has_copies(node.operands[0]) ? Stride{} : stride_of(node.operands[1], divergence);
      return stride.is_certain ? kLoad : stride.step ? kLikelyLoad : kGather;
    }
    default: return node.results.empty() || divergence.varies(node.result()) ? kOp * scalar : scalar;
  }
}

}  // namespace clstats::ir
