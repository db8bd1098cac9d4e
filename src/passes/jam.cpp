// A pure Reduce can wait until its totals are needed, and so can the scalar code that only they feed. Those that are
// waiting with the same count when something cannot wait are made together.
#include "passes/jam.hpp"

#include <algorithm>
#include <unordered_set>

#include "ir/rewriter.hpp"
#include "ir/sums.hpp"
#include "passes/fast_paths.hpp"

namespace clstats::ir {
namespace {

/// Some sums have quicker forms, which only a sum by itself can take.
bool can_jam(const Node& node) {
  return node.kind == Kind::Reduce && !is_ordered(node) && !effects_of(node).fails && !may_add_in_runs(node) &&
         !is_worth_trying(node);
}

class Jammer : public Rewriter {
 public:
  using Rewriter::Rewriter;

  void visit(const Node& node) override {
    if (node.parent == &source().preamble() || is_terminator(node.kind)) return copy(node);
    if (node.position == 0) schedule(*node.parent);
  }

 private:
  struct Waiting {
    std::vector<const Node*> reductions, followers;
    std::unordered_set<Value> values;
    std::size_t totals = 0;
    bool warns = false;

    void add(const Node& node, std::vector<const Node*>& list) {
      list.push_back(&node);
      values.insert(node.results.begin(), node.results.end());
      warns |= effects_of(node).warns;
    }
  };

  void schedule(const Block& block) {
    Waiting waiting;
    for (const Node* node : std::span(block.nodes).first(block.terminator().position)) {
      const bool depends = !waiting.values.empty() &&
                           std::ranges::any_of(free_values(*node), [&](Value x) { return waiting.values.contains(x); });
      if (can_jam(*node)) {
        if (depends || waiting.totals + node->results.size() > kMaxJammedTotals ||
            (!waiting.reductions.empty() && waiting.reductions[0]->operands[0] != node->operands[0])) {
          flush(waiting);
        }
        waiting.add(*node, waiting.reductions);
        waiting.totals += node->results.size();
      } else if (depends && is_scalar_code(*node)) {
        waiting.add(*node, waiting.followers);
      } else {
        if (!waiting.reductions.empty() && (depends || !may_overtake(*node, waiting))) flush(waiting);
        copy(*node);
      }
    }
    flush(waiting);
  }

  static bool is_scalar_code(const Node& node) {
    return !jumps_out(node) && !contains(node, [](const Node& inner) {
      return inner.kind != Kind::Apply && inner.kind != Kind::Call && inner.kind != Kind::Read &&
             inner.kind != Kind::Pack && inner.kind != Kind::If && inner.kind != Kind::Exit;
    });
  }

  /// A reader that waited past an update would turn it into a copy.
  static bool may_overtake(const Node& node, const Waiting& waiting) {
    return !contains(node, overwrites_arrays) && !(waiting.warns && (effects_of(node).fails || jumps_out(node)));
  }

  void flush(Waiting& waiting) {
    if (waiting.reductions.size() == 1) copy(*waiting.reductions[0]);
    if (waiting.reductions.size() > 1) jam(waiting.reductions);
    for (const Node* node : waiting.followers) copy(*node);
    waiting = {};
  }

  void jam(const std::vector<const Node*>& loops) {
    const auto gather = [&](const std::function<Values(const Node&, std::ptrdiff_t)>& part_of) {
      Values all;
      for (const Node* loop : loops) std::ranges::copy(part_of(*loop, std::ssize(all)), std::back_inserter(all));
      return all;
    };
    const auto combine = [&](const Values& left, const Values& right) {
      return gather([&](const Node& loop, std::ptrdiff_t first) {
        const auto own = [&](const Values& all) {
          return Values(all.begin() + first, all.begin() + first + std::ssize(loop.results));
        };
        return monoid_of(loop).combine(own(left), own(right));
      });
    };
    const Monoid monoid{gather([&](const Node& loop, auto) { return monoid_of(loop).identity; }), combine};
    bind(gather([](const Node& loop, auto) { return loop.results; }),
         builder().reduce(copy_of(loops[0]->operands[0]), monoid, [&](Value i) {
           return gather([&](const Node& loop, auto) { return inline_block(loop.body(), {i}); });
         }));
  }
};

}  // namespace

Function jam_reductions(const Function& function) { return Jammer(function).run(); }

}  // namespace clstats::ir
