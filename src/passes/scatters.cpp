#include "passes/scatters.hpp"

#include <algorithm>

#include "codegen/memory.hpp"
#include "ir/rewriter.hpp"
#include "passes/dead_code.hpp"

namespace clstats::ir {
namespace {

/// The statement that makes the block's last operand, if nothing follows it.
const Node* closing_statement(const Block& block) {
  const Node& end = block.terminator();
  const Node* maker = end.operands.size() == 1 ? end.operands[0]->node : nullptr;
  return maker != nullptr && maker->parent == &block && maker->position + 1 == end.position ? maker : nullptr;
}

/// A loop whose every iteration makes at most one Update of the only thing that it carries.
class StoreLoop {
 public:
  explicit StoreLoop(const Node& loop) : loop_(loop) {
    is_one_ = loop.kind == Kind::For && loop.results.size() == 1 && loop.result()->type.array && !loop.accumulates &&
              is_counted_loop(loop) && find_stores(loop.body()) && !stores_.empty();
  }

  bool fills_in_order() const {
    Value index = loop_.body().parameters[0];
    const auto is_own_item = [&](const Node& use) { return unless_skipped(use.operands[1]) == index; };
    const auto is_count = [&](Value length) { return length == loop_.operands[0]; };
    return is_one_ && std::ranges::all_of(lengths_of(loop_.initial()[0]), is_count) &&
           std::ranges::all_of(stores_, [&](const Node* store) { return is_own_item(*store); }) &&
           reads_only(is_own_item);
  }

  bool scatters() const {
    return is_one_ && stores_.size() == 1 && is_distinct_each_iteration(stores_[0]->operands[1], loop_) &&
           reads_only([](const Node&) { return false; });
  }

  /// An index that is either some other or no place at all.
  static Value unless_skipped(Value index) {
    const Node* choice = defined_by(index, Op::Select);
    return choice != nullptr && choice->operands[1]->range.high < 0 ? choice->operands[2] : index;
  }

 private:
  bool find_stores(const Block& block) {
    path_.push_back(&block.terminator());
    if (block.terminator().target != block.owner) return false;
    if (block.terminator().operands[0] == loop_.carried()[0]) return true;
    const Node* last = closing_statement(block);
    if (last == nullptr) return false;
    path_.push_back(last);
    if (last->kind == Kind::Update) stores_.push_back(last);
    if (last->kind == Kind::Update) return last->operands[0] == loop_.carried()[0];
    return last->kind == Kind::If && last->results.size() == 1 && jumps_to(*last).size() == 2 &&
           find_stores(*last->blocks[0]) && find_stores(*last->blocks[1]);
  }

  bool reads_only(const Chooser& allowed) const {
    return !contains(loop_, [&](const Node& use) {
      return std::ranges::count(use.operands, loop_.carried()[0]) > 0 && std::ranges::count(path_, &use) == 0 &&
             !(use.kind == Kind::Read && allowed(use));
    });
  }

  const Node& loop_;
  std::vector<const Node*> stores_;
  std::vector<const Node*> path_;  ///< the nodes that pass the array on
  bool is_one_;
};

class StoreParallelizer : public Rewriter {
 public:
  StoreParallelizer(const Function& function, Evaluator* sizes) : Rewriter(function), sizes_(sizes), b_(builder()) {}

  bool has_work(const Node& node) const {
    if (node.kind != Kind::For) return false;
    const StoreLoop loop(node);
    return (loop.fills_in_order() || loop.scatters()) && !has_longer_loop(node);
  }

  void visit(const Node& node) override {
    if (!has_work(node)) return copy(node);
    Value count = copy_of(node.operands[0]);
    Value array = copy_of(node.initial()[0]);
    if (StoreLoop(node).fills_in_order()) {
      bind(node.result(), b_.generate(count, [&](Value i) {
        bind(node.body().parameters, {i, array});
        return store_of(node.body(), [&] { return Values{i, b_.read(array, i)}; })[1];
      }));
      return;
    }
    bind(node.result(), b_.scatter(count, array, [&](Value i) {
      bind(node.body().parameters, {i, array});
      return store_of(node.body(), [&] { return Values{b_.integer(-1), b_.zero({array->type.scalar})}; });
    }));
  }

 private:
  /// Lanes share only the outermost parallel loop, so that should be the longer.
  bool has_longer_loop(const Node& loop) const {
    const auto iterations = [&](const Node& each) {
      return sizes_ != nullptr ? sizes_->bound(each.operands[0]) : std::nullopt;
    };
    return contains(loop, [&](const Node& inner) {
      if (inner.kind == Kind::Invoke || inner.kind == Kind::Run || inner.kind == Kind::Product) return true;
      if (&inner == &loop || !is_parallel_loop(inner.kind)) return false;
      return !iterations(inner) || iterations(inner) > iterations(loop);
    });
  }

  /// The index and the value that the block stores.
  Values store_of(const Block& block, const std::function<Values()>& nothing) {
    const Node* last = closing_statement(block);
    visit_until(block, last != nullptr ? last : &block.terminator());
    if (last == nullptr) return nothing();
    if (last->kind == Kind::Update) return copies_of(std::span(last->operands).subspan(1));
    return b_.branch(
        copy_of(last->operands[0]), [&] { return store_of(*last->blocks[0], nothing); },
        [&] { return store_of(*last->blocks[1], nothing); });
  }

  Evaluator* sizes_;
  Builder& b_;
};

}  // namespace

bool is_distinct_each_iteration(Value index, const Node& loop) {
  if (loop.kind == Kind::While) return false;
  index = StoreLoop::unless_skipped(index);
  if (index == loop.body().parameters[0]) return true;
  if (index->node == nullptr || index->node->operands.size() != 2) return false;
  const Values& x = index->node->operands;
  const auto varies = [&](Value value) { return is_inside(value->block, loop); };
  if (index->node->kind == Kind::Read) {
    const Node* filter = defined_by(x[0], Kind::Run);
    return filter != nullptr && filter->routine == Routine::Where && !varies(x[0]) &&
           is_distinct_each_iteration(x[1], loop);
  }
  if (varies(x[0]) == varies(x[1])) return false;
  Value fixed = x[varies(x[0]) ? 1 : 0];
  const bool is_one_to_one = defined_by(index, Op::Add) != nullptr || defined_by(index, Op::Sub) != nullptr ||
                             (defined_by(index, Op::Mul) != nullptr && fixed->range.low > 0);
  // A skipped index plus an offset would be a place again.
  Value moving = x[varies(x[0]) ? 0 : 1];
  return is_one_to_one && StoreLoop::unless_skipped(moving) == moving && is_distinct_each_iteration(moving, loop);
}

Function parallelize_stores(const Function& function, Evaluator* sizes) {
  StoreParallelizer pass(function, sizes);
  return has_node(function, [&](const Node& node) { return pass.has_work(node); }) ? eliminate_dead_code(pass.run())
                                                                                   : function;
}

}  // namespace clstats::ir
