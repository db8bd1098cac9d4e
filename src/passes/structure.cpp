// A jump *escapes* from each If, Scope and loop between it and its target. Where a branch has escapes and only one
// ordinary way out, the statements after it move to that way out. Otherwise an escape leaves the node like any other
// path, with its number and the values that it needs, and is taken up again just outside.
#include "passes/structure.hpp"

#include <algorithm>
#include <utility>

#include "ir/rewriter.hpp"

namespace clstats::ir {
namespace {

class Nester : public Rewriter {
 public:
  Nester(const Function& function, const Chooser& in_order) : Rewriter(function), in_order_(in_order) {}

  void visit(const Node& node) override {
    if (node.accumulates) {
      copy_loop(node, copy_of(node.operands[0]));
    } else if (node.kind == Kind::If || node.kind == Kind::Scope || is_sequential_loop(node.kind)) {
      confine(node, {});
    } else if (is_parallel_loop(node.kind) && in_order_ && in_order_(node)) {
      run_in_order(node);
    } else {
      copy(node);
    }
  }

 private:
  /// Builds what follows a jump, up to the end of the block being built, and gives that block's results.
  using Leave = std::function<Values(const Node& jump)>;

  struct Escapes {
    std::vector<const Node*> jumps;
    Values cargo;  ///< their operands that are defined inside the node
  };

  static Escapes escapes_from(const Node& node) {
    Escapes escapes;
    walk(node, [&](const Node& inner) {
      if (!is_jump(inner.kind) || inner.target == &node || is_inside(inner.target->parent, node)) return;
      escapes.jumps.push_back(&inner);
      for (Value x : inner.operands) {
        if (is_inside(x->block, node) && std::ranges::count(escapes.cargo, x) == 0) escapes.cargo.push_back(x);
      }
    });
    return escapes;
  }

  Values follow(const Block& block, std::size_t position, const Types& types, const Leave& leave) {
    for (;; ++position) {
      const Node& node = *block.nodes[position];
      if (node.kind == Kind::Unreachable) return builder().zeros(types);
      if (is_jump(node.kind)) return leave(node);
      const Escapes escapes = escapes_from(node);
      if (escapes.jumps.empty()) {
        visit(node);
        continue;
      }
      const auto rest = [&] { return follow(block, position + 1, types, leave); };
      if (is_sequential_loop(node.kind) || jumps_to(node).size() > 1) {
        return resume(confine(node, escapes), escapes.jumps, leave, rest);
      }
      return enter(node, types, [&](const Node& jump) {
        if (jump.target != &node) return leave(jump);
        bind(node.results, copies_of(jump.operands));
        return rest();
      });
    }
  }

  Values enter(const Node& node, const Types& types, const Leave& leave) {
    const auto side = [&](std::size_t k) { return [&, k] { return follow(*node.blocks[k], 0, types, leave); }; };
    return node.kind == Kind::Scope ? side(0)() : builder().branch(copy_of(node.operands[0]), side(0), side(1));
  }

  /// Takes escape `number`, counted from 1, or else goes on with the `rest`.
  Values resume(Value number, std::span<const Node* const> jumps, const Leave& leave,
                const std::function<Values()>& rest) {
    if (jumps.empty()) return rest();
    return builder().branch(
        builder().eq(number, static_cast<std::int32_t>(jumps.size())), [&] { return leave(*jumps.back()); },
        [&] { return resume(number, jumps.first(jumps.size() - 1), leave, rest); });
  }

  /// Copies a node so that nothing escapes, and gives the number of the escape that was due, or zero.
  Value confine(const Node& node, const Escapes& escapes) {
    Builder& b = builder();
    Values sent = node.results;
    sent.insert(sent.end(), escapes.cargo.begin(), escapes.cargo.end());
    Types types = types_of(sent);
    if (!escapes.jumps.empty()) types.push_back({Scalar::Int});

    const Leave leave = [&](const Node& jump) {
      Values values = b.zeros(types);
      if (jump.target == &node) {
        std::ranges::copy(copies_of(jump.operands), values.begin());
        return values;
      }
      for (std::size_t k = node.results.size(); k < sent.size(); ++k) {
        if (std::ranges::count(jump.operands, sent[k]) > 0) values[k] = copy_of(sent[k]);
      }
      if (is_sequential_loop(node.kind)) std::ranges::copy(copies_of(node.carried()), values.begin());
      values.back() = b.integer(static_cast<int>(std::ranges::find(escapes.jumps, &jump) - escapes.jumps.begin()) + 1);
      return values;
    };
    const Values results = is_sequential_loop(node.kind) ? nest_loop(node, types, leave) : enter(node, types, leave);
    bind(sent, results);
    measure(results);
    return escapes.jumps.empty() ? nullptr : results[types.size() - 1];
  }

  Values nest_loop(const Node& loop, Types types, const Leave& leave) {
    Builder& b = builder();
    const auto stops = [&](const Node& jump) { return jump.target != &loop || jump.kind == Kind::Exit; };
    const bool can_stop = loop.kind == Kind::While || !escapes_from(loop).jumps.empty() ||
                          std::ranges::any_of(jumps_to(loop), [&](const Node* jump) { return stops(*jump); });
    Values initial = b.zeros(types);
    std::ranges::copy(copies_of(loop.initial()), initial.begin());
    if (can_stop) initial.push_back(b.integer(0));
    types.push_back({Scalar::Bool});

    Value count = loop.kind == Kind::For ? copy_of(loop.operands[0]) : nullptr;
    return repeat(b, count, initial, [&](Value index, const Values& carried) {
      if (index != nullptr) bind(loop.body().parameters[0], index);
      bind(Values(loop.carried().begin(), loop.carried().end()), carried);
      measure(carried);
      Iteration iteration{follow(loop.body(), 0, types, [&](const Node& jump) {
        Values values = leave(jump);
        values.push_back(b.boolean(stops(jump)));
        return values;
      })};
      if (can_stop) iteration.stops = iteration.carried.back();
      iteration.carried.pop_back();
      if (can_stop) iteration.carried.push_back(b.add(carried.back(), 1));
      return iteration;
    });
  }

  /// Carries the array or the totals, and then the running totals of each Scan.
  void run_in_order(const Node& loop) {
    Builder& b = builder();
    Value count = copy_of(loop.operands[0]);
    const bool generates = loop.kind == Kind::Generate;
    Values initial = generates ? Values{b.generate(count, [&](Value) { return b.zero({loop.result()->type.scalar}); })}
                               : monoid_of(loop).identity;
    for (const Node* node : loop.body().nodes) {
      if (node->kind == Kind::Scan) std::ranges::copy(monoid_of(*node).identity, std::back_inserter(initial));
    }
    const Values results = b.loop(count, initial, [&](Value index, Values carried) {
      const auto combine = [&](const Node& node, const Values& items, Values::iterator totals) {
        return std::ranges::copy(monoid_of(node).combine(Values(totals, totals + std::ssize(items)), items), totals)
            .out;
      };
      bind(loop.body().parameters[0], index);
      auto running = carried.begin() + std::ssize(loop.results);
      for (const Node* node : loop.body().nodes) {
        if (node->kind == Kind::Scan) {
          const auto end = combine(*node, copies_of(std::span(node->operands).last(node->results.size())), running);
          bind(node->results, Values(std::exchange(running, end), end));
        } else if (node->kind != Kind::Yield) {
          visit(*node);
        }
      }
      const Values items = copies_of(loop.body().terminator().operands);
      if (generates) carried[0] = b.update(carried[0], index, items[0]);
      if (!generates) combine(loop, items, carried.begin());
      return carried;
    });
    bind(loop.results, results);
  }

  /// Takes the lengths of arrays where they appear. Asking later could keep an array alive past its update.
  void measure(const Values& values) {
    for (Value value : values) {
      if (value->type.array) builder().length(value);
    }
  }

  const Chooser& in_order_;
};

}  // namespace

Function nest_control(const Function& function, const Chooser& in_order) { return Nester(function, in_order).run(); }

const Node* early_stop(const Node& loop) {
  const auto& nodes = loop.body().nodes;
  const Node* last = nodes.size() > 1 ? nodes.end()[-2] : nullptr;
  return last != nullptr && last->kind == Kind::If && last->body().terminator().target == &loop ? last : nullptr;
}

Values repeat(Builder& builder, Value count, const Values& initial,
              const std::function<Iteration(Value, const Values&)>& body) {
  Values operands = initial;
  if (count != nullptr) operands.insert(operands.begin(), count);
  Node& loop = builder.start(count != nullptr ? Kind::For : Kind::While, operands);
  {
    const Builder::Inside inside(builder, builder.add_block(loop));
    const Iteration iteration = body(count != nullptr ? loop.body().parameters[0] : nullptr,
                                     Values(loop.carried().begin(), loop.carried().end()));
    if (iteration.stops != nullptr) {
      Node& test = builder.start(Kind::If, {iteration.stops});
      for (const Node* target : {&loop, &test}) {
        const Builder::Inside side(builder, builder.add_block(test));
        builder.jump(Kind::Exit, target, target == &loop ? iteration.carried : Values{});
      }
      builder.place(test, {});
    }
    builder.jump(Kind::Continue, &loop, iteration.carried);
  }
  return builder.place(loop, types_of(initial));
}

}  // namespace clstats::ir
