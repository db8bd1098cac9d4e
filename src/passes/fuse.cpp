// A generated array is a length and a function of the index, so a read of it can be replaced by that function.
// Whether it should be depends on what the function is:
//
//   a view (a slice, a sequence, a shift)   at every read
//   costly and pure                         at its only read, if that takes each index at most once
//   a choice among arrays, such as c(a, b)  at every read, if each is known to fall in one of them
//   pure, where the sizes are known         at every read, if that costs less than storing it
//   with checks, warnings or a scan         at its only read, if that takes every index in order, on every path
//
// Producers are settled before their consumers, which inherit their cost and effects.
#include "passes/fuse.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "codegen/cost.hpp"
#include "codegen/vectors.hpp"
#include "ir/rewriter.hpp"
#include "passes/dead_code.hpp"
#include "passes/scatters.hpp"
#include "passes/small_matrices.hpp"

namespace clstats::ir {
namespace {

constexpr int kViewCost = 12;
/// A load from the arena, beside a store at twice that, in the units of `cost_to_repeat`.
constexpr int kLoadCost = 4;
constexpr double kMaxRepeats = 16;
/// How often a branch that seldom runs is taken to.
constexpr double kSeldom = 1.0 / 256;
constexpr double kMaxTableLength = 256;
constexpr double kMaxCachedLength = 1 << 22;
constexpr std::int64_t kMaxCopiedCost = 2000;
/// In statements, how far a producer with effects may move. It keeps the pass linear.
constexpr std::size_t kMaxDistance = 500;

/// What one iteration of a Generate does.
struct Traits {
  int cost = 0;
  int cost_to_repeat = 0;
  bool fails = false;
  bool must_run_in_full = false;
  bool reads_updated_array = false;
  bool gathers = false;
};

/// Whether neighbouring iterations may give an index that is not the same or the next.
bool is_scattered(Value index, const Block& body, bool is_scaled = false, int depth = 0) {
  constexpr int kMaxDepth = 8;
  if (!is_inside(index->block, *body.owner)) return false;
  if (index->node == nullptr) return is_scaled && index == body.parameters[0];
  const Node& node = *index->node;
  // What a quotient gives, such as a cell's column, stays the same for a while.
  if (defined_by(index, Op::Quotient) != nullptr || depth == kMaxDepth) return false;
  if (node.kind == Kind::Read) return is_scattered(node.operands[1], body, true, depth + 1);
  return node.kind != Kind::Apply ||
         std::ranges::any_of(std::span(node.operands).subspan(node.op == Op::Select ? 1 : 0), [&](Value x) {
           return is_scattered(x, body, is_scaled || node.op == Op::Mul, depth + 1);
         });
}

/// Whether an index may itself be read from an array.
bool is_gathered(Value index, const Block& body, int depth = 0) {
  constexpr int kMaxDepth = 16;
  if (index->node == nullptr || !is_inside(index->block, *body.owner)) return false;
  return index->node->kind != Kind::Apply || depth == kMaxDepth ||
         std::ranges::any_of(index->node->operands, [&](Value x) { return is_gathered(x, body, depth + 1); });
}

int iteration_cost(const Node& node) {
  return is_loop(node.kind) || node.kind == Kind::Run || node.kind == Kind::Invoke || node.kind == Kind::Update
             ? kViewCost + 1
             : cost_of(node);
}

/// Index arithmetic is left out, since most of it folds away at the read.
int cost_to_repeat(const Node& node) {
  constexpr int kAnyLoop = 1000;
  if (is_loop(node.kind) || node.kind == Kind::Run || node.kind == Kind::Invoke || node.kind == Kind::Update)
    return kAnyLoop;
  if (node.kind == Kind::Read) return 1;
  const bool computes =
      node.kind == Kind::Call ||
      (node.kind == Kind::Apply && (node.operands.back()->type.scalar == Scalar::Double || node.op == Op::ToDouble));
  return computes ? cost_of(node) : 0;
}

class Fuser : public Rewriter {
 public:
  Fuser(const Function& function, const Chooser& chosen, Evaluator* sizes, bool for_vectors)
      : Rewriter(function),
        chosen_(chosen),
        sizes_(sizes),
        for_vectors_(for_vectors),
        uses_(function.value_count()),
        is_overwritten_(function.value_count()),
        is_only_read_(function.value_count(), true) {
    for (const Block* block : {&function.preamble(), &function.body()}) index(*block);
    for (const Block* block : {&function.preamble(), &function.body()}) decide(*block);
  }

  bool has_work() const { return !fused_.empty(); }

  void visit(const Node& node) override {
    if (node.kind == Kind::Read && fused_.contains(node.operands[0]->node)) {
      bind(node.results, inline_block(node.operands[0]->node->body(), {copy_of(node.operands[1])}));
    } else if (!fused_.contains(&node) || !is_only_read_[node.result()->id]) {
      copy(node);
    }
  }

 private:
  void index(const Block& block) {
    for (const Node* node : block.nodes) {
      const bool overwrites = overwrites_arrays(*node);
      for (Value operand : node->operands) {
        uses_[operand->id].push_back(node);
        if (overwrites) is_overwritten_[operand->id] = true;
        if (node->kind != Kind::Read) is_only_read_[operand->id] = false;
      }
      overwrites_ += overwrites ? 1 : 0;
      for (const Block* inner : node->blocks) index(*inner);
      if (!node->blocks.empty() || !node->operands.empty()) overwrites_until_[node] = overwrites_;
    }
  }

  void decide(const Block& block) {
    for (const Node* node : block.nodes) {
      for (const Block* inner : node->blocks) decide(*inner);
      if (node->kind != Kind::Generate || (chosen_ && !chosen_(*node))) continue;
      const Traits traits = traits_of(node->body());
      if (should_fuse(*node, traits)) fused_[node] = traits;
    }
  }

  Traits traits_of(const Block& body) const {
    Traits traits;
    walk(body, [&](const Node& node) {
      Traits part{iteration_cost(node), cost_to_repeat(node), own_effects(node).fails};
      part.must_run_in_full = own_effects(node).any() || (node.kind == Kind::Scan && node.parent == &body);
      if (node.kind == Kind::Read) {
        Value array = node.operands[0];
        part.reads_updated_array = is_overwritten_[array->id];
        if (const auto producer = fused_.find(array->node); producer != fused_.end()) part = producer->second;
        part.gathers |= for_vectors_ && is_scattered(node.operands[1], body);
      }
      traits.cost = std::min(traits.cost + part.cost, kIntMax / 2);
      traits.cost_to_repeat = std::min(traits.cost_to_repeat + part.cost_to_repeat, kIntMax / 2);
      traits.fails |= part.fails;
      traits.gathers |= part.gathers;
      traits.must_run_in_full |= part.must_run_in_full;
      traits.reads_updated_array |= part.reads_updated_array;
    });
    return traits;
  }

  /// The statement beside `generate` that holds `use`.
  static const Node& statement_of(const Node& use, const Node& generate) {
    const Node* statement = &use;
    while (statement->parent != generate.parent) statement = statement->parent->owner;
    return *statement;
  }

  bool should_fuse(const Node& generate, const Traits& traits) const {
    const auto& uses = uses_[generate.result()->id];
    // Reading an array after its update would keep the old one alive, and turn a store into a copy.
    if (traits.reads_updated_array && std::ranges::any_of(uses, [&](const Node* use) {
          return overwrites_until_.at(&statement_of(*use, generate)) > overwrites_until_.at(&generate);
        })) {
      return false;
    }
    if (traits.gathers && iterations(generate) <= kMaxCachedLength && repeats_of(generate) >= 2) return false;
    if (!traits.must_run_in_full && traits.cost <= kViewCost) return !is_worth_a_table(generate, traits);
    if (!traits.must_run_in_full && is_cheaper_to_repeat(generate, traits)) return true;
    if (!traits.must_run_in_full && is_read_by_part(generate, traits)) return true;
    if (uses.size() != 1 || uses[0]->kind != Kind::Read) return false;
    const Node& read = *uses[0];
    if (traits.must_run_in_full) return is_read_in_full(generate, read, traits);
    const auto loops = loops_between(read, generate.parent);
    return loops.empty() || (loops.size() == 1 && is_distinct_each_iteration(read.operands[1], *loops[0]));
  }

  double iterations(const Node& loop) const {
    const auto bound = loop.kind == Kind::While ? std::nullopt : sizes_->bound(loop.operands[0]);
    return bound ? static_cast<double>(*bound) : INFINITY;
  }

  /// How often each item is read, on average.
  double repeats_of(const Node& generate) const {
    double reads = 0;
    for (const Node* read : uses_[generate.result()->id]) {
      double times = seldom_runs(*read) && !seldom_runs(generate) ? kSeldom : 1;
      for (const Node* loop : loops_between(*read, generate.parent)) times *= iterations(*loop);
      reads += times;
    }
    return std::isfinite(iterations(generate)) ? reads / iterations(generate) : INFINITY;
  }

  /// Such as the subscripts of a matrix's rows, which every column converts to integers again.
  bool is_worth_a_table(const Node& view, const Traits& traits) const {
    return sizes_ != nullptr && traits.cost_to_repeat > kLoadCost && iterations(view) <= kMaxTableLength &&
           repeats_of(view) > kMaxRepeats;
  }

  /// Whether the reads make each item so few times that storing it and loading it back would cost more.
  bool is_cheaper_to_repeat(const Node& generate, const Traits& traits) const {
    if (sizes_ == nullptr || !is_only_read_[generate.result()->id]) return false;
    const auto& uses = uses_[generate.result()->id];
    const bool is_cheap = traits.cost_to_repeat <= kLoadCost;
    if (traits.cost * std::ssize(uses) > kMaxCopiedCost * (is_cheap ? 4 : 1)) return false;
    // Lanes share the making of an array, but each would make all that a sequential loop reads.
    const auto is_shared = [&](const Node* read) {
      return std::ranges::any_of(loops_between(*read, generate.parent),
                                 [](const Node* x) { return is_parallel_loop(x->kind); });
    };
    if (!is_cheap && iterations(generate) > kMaxSmallCells && !std::ranges::all_of(uses, is_shared)) return false;
    const double repeats = repeats_of(generate);
    return repeats <= kMaxRepeats && (repeats - 1) * traits.cost_to_repeat <= (2 + repeats) * kLoadCost;
  }

  /// Of the dearest path through a block; or more than a load, if it reads out of order or what is itself computed.
  int path_cost(const Block& block, const Block& body) const {
    int cost = 0;
    for (const Node* node : block.nodes) {
      const bool is_dear = node->kind == Kind::Read &&
                           (fused_.contains(node->operands[0]->node) || is_gathered(node->operands[1], body));
      int dearest = is_dear ? kLoadCost + 1 : cost_to_repeat(*node);
      for (const Block* inner : node->blocks) dearest = std::max(dearest, path_cost(*inner, body));
      cost += dearest;
    }
    return cost;
  }

  /// Whether it only copies other arrays, and the range of each read is too short to reach most of them. The choice
  /// then folds away, as when a loop over a matrix's rows reads a column that cbind() was given.
  bool is_read_by_part(const Node& generate, const Traits& traits) const {
    const auto& uses = uses_[generate.result()->id];
    const Literal* length = constant_of(generate.operands[0]);
    if (sizes_ == nullptr || length == nullptr || traits.cost * std::ssize(uses) > 4 * kMaxCopiedCost) return false;
    const auto reads_a_part = [&](const Node* use) {
      if (use->kind != Kind::Read) return false;
      const Range& range = use->operands[1]->range;
      return seldom_runs(*use) || 2 * (range.high - range.low) < length->bits;
    };
    return length->bits > kMaxSmallCells && std::ranges::all_of(uses, reads_a_part) &&
           path_cost(generate.body(), generate.body()) <= kLoadCost;
  }

  bool is_read_in_full(const Node& generate, const Node& read, const Traits& traits) const {
    const Node* loop = read.parent->owner;
    if (loop == nullptr || !is_parallel_loop(loop->kind) || loop->parent != generate.parent) return false;
    if (loop->operands[0] != generate.operands[0] || read.operands[1] != loop->body().parameters[0]) return false;
    bool is_blocked = loop->position - generate.position > kMaxDistance;
    for (std::size_t k = generate.position + 1; k <= loop->position && !is_blocked; ++k) {
      walk(*generate.parent->nodes[k], [&](const Node& node) {
        const bool leaves = is_jump(node.kind) && is_inside(generate.parent, *node.target);
        is_blocked = is_blocked || leaves || (traits.fails && can_fail(node));
      });
    }
    return !is_blocked;
  }

  /// Two failures must keep their order, since only the first is reported.
  bool can_fail(const Node& node) const {
    if (own_effects(node).fails) return true;
    const auto producer = node.kind == Kind::Read ? fused_.find(node.operands[0]->node) : fused_.end();
    return producer != fused_.end() && producer->second.fails;
  }

  const Chooser& chosen_;
  Evaluator* sizes_;
  bool for_vectors_;
  std::vector<std::vector<const Node*>> uses_;
  std::vector<bool> is_overwritten_, is_only_read_;
  /// How many nodes that overwrite arrays there are up to the end of each.
  std::unordered_map<const Node*, int> overwrites_until_;
  int overwrites_ = 0;
  std::unordered_map<const Node*, Traits> fused_;
};

}  // namespace

Function fuse(const Function& function, const Chooser& chosen, Evaluator* sizes, bool for_vectors) {
  Fuser pass(function, chosen, sizes, for_vectors);
  return pass.has_work() ? eliminate_dead_code(pass.run()) : function;
}

bool is_view(const Node& generate) {
  int cost = 0;
  walk(generate.body(), [&](const Node& node) { cost += iteration_cost(node); });
  return cost <= kViewCost && !is_ordered(generate);
}

}  // namespace clstats::ir
