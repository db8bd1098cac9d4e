// The backward half of reverse mode. Each block is *swept*: its values are brought within reach (replay.hpp), and its
// nodes are visited last to first, each passing the adjoints of its results on to what it read (adjoint_map.hpp).
//
// A node with blocks becomes a node of the same shape, whose results are the adjoints of the *keys* that it reads
// from outside. The iterations of a parallel loop stay independent, if each key is one of these:
//
//   the same in every iteration                             the iterations' terms are summed, by a Reduce
//   an item whose index follows a pattern (patterns.hpp)    the iterations' terms are an array, made by a Generate
//
// Iterations that read items anywhere else may add to the same one, so they run in order, in a loop that only
// accumulates.
#include "passes/autodiff/reverse.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/real.hpp"
#include "passes/autodiff/adjoint_map.hpp"
#include "passes/autodiff/derivatives.hpp"
#include "passes/autodiff/matrices.hpp"
#include "passes/dead_code.hpp"
#include "passes/structure.hpp"

namespace clstats::ir {
namespace {

using Pass = Replayer::Pass;
/// The adjoints of what one iteration of a parallel loop yields.
using SeedsAt = std::function<Values(Value index)>;

class Reverser {
 public:
  Reverser(const Function& function, const Activity& activity, const std::set<Value>& saved, const Alarms& alarms)
      : function_(function),
        activity_(activity),
        forward_(function, activity, saved, alarms),
        b_(forward_.builder()),
        adjoints_(forward_, false) {}

  Function run(Value x) {
    Values results = sweep(function_.body(), {b_.real(1)}, Pass::First);
    results.push_back(adjoints_.or_zero({x}, adjoints_.materialize(x)));
    return eliminate_dead_code(forward_.finish(results));
  }

 private:
  /// `seeds` are the adjoints of the first operands of the block's terminator, or null. Gives those operands.
  Values sweep(const Block& block, const Values& seeds, Pass pass = Pass::Again) {
    const Node& end = block.terminator();
    // The seeds of a closing branch do not wait for its results, so it need run only once, as it is swept.
    const Node* last = end.position > 0 ? block.nodes[end.position - 1] : &end;
    const Node* closing = pass == Pass::First && last->kind == Kind::If && activity_.has(*last) ? last : nullptr;
    if (tape_ != nullptr) {
      forward_.restore(block, *tape_);
    } else {
      forward_.advance(block, closing != nullptr ? *closing : end, pass);
    }
    for (std::size_t k = 0; k < seeds.size(); ++k) add(end.operands[k], seeds[k]);
    for (std::size_t position = end.position; position-- > 0;) {
      const Node& node = *block.nodes[position];
      if (activity_.has(node) && &node != passed_over_) &node == closing ? reverse_branch(node, pass) : reverse(node);
    }
    return forward_.copies_of(end.operands);
  }

  void reverse(const Node& node) {
    switch (node.kind) {
      case Kind::Apply:
      case Kind::Call: return reverse_scalar(node);
      case Kind::Pack: return reverse_pack(node);
      case Kind::Read: return adjoints_.add({node.operands[0], node.operands[1]}, adjoints_.materialize(node.result()));
      case Kind::Update: return reverse_update(node);
      case Kind::Generate: return reverse_generate(node);
      case Kind::Reduce: return reverse_reduce(node);
      case Kind::Product: return reverse_product(node);
      case Kind::If: return reverse_branch(node, Pass::Again);
      case Kind::For:
      case Kind::While: return reverse_loop(node);
      case Kind::Run: return node.routine == Routine::Select ? reverse_selection(node) : reverse_routine(node);
      default: throw InternalError("a node has no rule for reverse mode");
    }
  }

  void add(Value value, Value term) {
    if (activity_.has(value)) adjoints_.add({value}, term);
  }

  Values materialize_all(std::span<const Value> values) {
    Values adjoints;
    for (Value value : values) adjoints.push_back(adjoints_.materialize(value));
    return adjoints;
  }

  void reverse_scalar(const Node& node) {
    Value adjoint = adjoints_.materialize(node.result());
    const Values operands = forward_.copies_of(node.operands);
    for (std::size_t k = 0; adjoint != nullptr && k < operands.size(); ++k) {
      if (!varies_with(node, k) || !activity_.has(node.operands[k])) continue;
      add(node.operands[k], pull_back(b_, node, operands, forward_.copy_of(node.result()), k, adjoint));
    }
  }

  void reverse_pack(const Node& node) {
    Value adjoint = adjoints_.materialize(node.result());
    for (int k = 0; adjoint != nullptr && k < std::ssize(node.operands); ++k) {
      add(node.operands[k], b_.read(adjoint, b_.integer(k)));
    }
  }

  void reverse_update(const Node& node) {
    Value adjoint = adjoints_.materialize(node.result());
    if (adjoint == nullptr) return;
    Value index = forward_.copy_of(node.operands[1]);
    add(node.operands[2], b_.read(adjoint, index));
    add(node.operands[0], b_.update(adjoint, index, b_.real(0)));
  }

  void reverse_product(const Node& node) {
    Value adjoint = adjoints_.materialize(node.result());
    if (adjoint == nullptr) return;
    const Values x = forward_.copies_of(node.operands);
    Value rows = x[2];
    Value inner = x[3];
    Value columns = x[4];
    const auto cell = [&](Value matrix, Value row, Value column, Value height) {
      return b_.read(matrix, b_.add(row, b_.mul(column, height)));
    };
    const auto add_sums = [&](Value matrix, Value height, Value width, Value terms, const auto& term) {
      if (!activity_.has(matrix)) return;
      Value cells = b_.generate(b_.max(b_.mul(height, width), b_.integer(0)), [&](Value i) {
        Value row = b_.apply(Op::Remainder, {i, height});
        Value column = b_.apply(Op::Quotient, {i, height});
        return b_.reduce(terms, sums(1), [&](Value k) { return Values{term(row, column, k)}; })[0];
      });
      adjoints_.add(matrix, in_order(b_, cells));
    };
    add_sums(node.operands[0], rows, inner, columns, [&](Value row, Value column, Value k) {
      return chain(b_, cell(adjoint, row, k, rows), cell(x[1], column, k, inner));
    });
    add_sums(node.operands[1], inner, columns, rows, [&](Value row, Value column, Value k) {
      return chain(b_, cell(adjoint, k, column, rows), cell(x[0], k, row, rows));
    });
  }

  void reverse_routine(const Node& node) {
    Value adjoint = adjoints_.materialize(node.result());
    for (std::size_t k = 0; adjoint != nullptr && k < node.operands.size(); ++k) {
      if (!activity_.has(node.operands[k])) continue;
      adjoints_.add(node.operands[k],
                    in_order(b_, pull_back_routine(b_, node.routine, forward_.copies_of(node.operands),
                                                   forward_.copies_of(node.results), k, adjoint)));
    }
  }

  Monoid sums(std::size_t count) {
    return {Values(count, b_.real(0)), [this](Values left, const Values& right) {
              for (std::size_t k = 0; k < left.size(); ++k) left[k] = b_.add(left[k], right[k]);
              return left;
            }};
  }

  /// The first index with the least key; or, if no key is a number, one that is out of range.
  Value least_at(Value count, const std::function<Value(Value)>& key) {
    const Monoid least{{b_.real(INFINITY), b_.integer(kIntMax)}, [&](const Values& x, const Values& y) {
                         Value wins = b_.either(b_.lt(y[0], x[0]), b_.both(b_.eq(y[0], x[0]), b_.lt(y[1], x[1])));
                         return Values{b_.select(wins, y[0], x[0]), b_.select(wins, y[1], x[1])};
                       }};
    return b_.reduce(count, least, [&](Value i) {
      Value item = key(i);
      Value is_nan = b_.apply(Op::IsNan, {item});
      return Values{b_.select(is_nan, least.identity[0], item), b_.select(is_nan, least.identity[1], i)};
    })[1];
  }

  /// The two keys are looked for from opposite ends, so that a tie has two owners.
  void reverse_selection(const Node& node) {
    Value count = forward_.copy_of(node.operands[0]);
    for (Value result : node.results) {
      Value adjoint = adjoints_.materialize(result);
      if (adjoint == nullptr) continue;
      const auto index = [&](Value k) { return result->index == 0 ? k : b_.sub(b_.add(count, -1), k); };
      Value found = least_at(count, [&](Value k) {
        const Real key(b_, b_.read(forward_.copy_of(node.operands[1]), index(k)));
        const Real wanted(b_, forward_.copy_of(result));
        return zero_if(b_.eq(key.value(), wanted.value()), (key - wanted).apply(Op::Abs)).value();
      });
      adjoints_.add(node.operands[1], Run{b_.pack(Scalar::Double, {adjoint}), index(found), b_.integer(1)});
    }
  }

  /// The keys outside `node` that its blocks read. An item is one of its own if `is_own` accepts its index.
  AdjointKeys keys_of(const Node& node, const std::function<bool(Value)>& is_own = {}) const {
    std::set<AdjointKey> keys;
    for (const Block* block : node.blocks) {
      walk(*block, [&](const Node& inner) {
        if (!is_terminator(inner.kind) && !activity_.has(inner)) return;
        for (Value x : inner.operands) {
          if (!activity_.has(x) || is_inside(x->block, node)) continue;
          Value index = inner.kind == Kind::Read ? inner.operands[1] : nullptr;
          const bool is_item = index != nullptr && (!is_inside(index->block, node) || (is_own && is_own(index)));
          keys.insert({x, is_item ? index : nullptr});
        }
      });
    }
    return {keys.begin(), keys.end()};
  }

  /// Moves the keys' adjoints out of the map, and the tape's tops after them.
  Values hand_over(const AdjointKeys& keys, bool may_be_null) {
    Values values;
    for (const AdjointKey& key : keys) {
      Value adjoint = adjoints_.withdraw(key);
      values.push_back(may_be_null ? adjoint : adjoints_.or_zero(key, adjoint));
    }
    if (tape_ != nullptr) values.insert(values.end(), tape_->tops.begin(), tape_->tops.end());
    return values;
  }

  void take_over(const AdjointKeys& keys, std::span<const Value> values) {
    for (std::size_t k = 0; k < keys.size(); ++k) adjoints_.add(keys[k], values[k]);
    if (tape_ != nullptr) std::ranges::copy(values.subspan(keys.size(), tape_->tops.size()), tape_->tops.begin());
  }

  /// Runs `body` with a map of its own, which takes over `values`. Gives what that then hands over, and after
  /// it what `body` gave.
  Values apart(const AdjointKeys& keys, std::span<const Value> values, bool is_loop,
               const std::function<Values()>& body) {
    AdjointMap outer = std::exchange(adjoints_, AdjointMap(forward_, is_loop || adjoints_.is_in_loop()));
    take_over(keys, values);
    const Values more = body();
    Values results = hand_over(keys, true);
    for (std::size_t k = 0; k < keys.size(); ++k) {
      if (keys[k].is_whole_array()) {
        adjoints_.add(keys[k], results[k]);
        results[k] = adjoints_.materialize(keys[k].value);
      }
      results[k] = adjoints_.or_zero(keys[k], results[k]);
    }
    results.insert(results.end(), more.begin(), more.end());
    adjoints_ = std::move(outer);
    return results;
  }

  void reverse_branch(const Node& node, Pass pass) {
    const Values seeds = materialize_all(node.results);
    const AdjointKeys keys = keys_of(node);
    const Values before = hand_over(keys, true);
    const auto side = [&](std::size_t k) {
      return [&, k] {
        return apart(keys, before, false, [&] {
          const Values results = sweep(*node.blocks[k], seeds, pass);
          return pass == Pass::First ? results : Values{};
        });
      };
    };
    const Values after = b_.branch(forward_.copy_of(node.operands[0]), side(0), side(1));
    take_over(keys, after);
    if (pass == Pass::First) forward_.bind(node.results, Values(after.begin() + std::ssize(before), after.end()));
  }

  /// The new loop carries the keys and the tape's tops, and then the adjoints of the active carried values.
  void reverse_loop(const Node& loop) {
    Tape* const outer_tape = tape_;
    Tape own_tape = tape_ == nullptr ? forward_.tape_of(loop) : Tape{};
    if (tape_ == nullptr) tape_ = &own_tape;

    const AdjointKeys keys = keys_of(loop);
    Values initial = hand_over(keys, false);
    const std::size_t first_carried = initial.size();
    Values active;
    std::ranges::copy_if(loop.results, std::back_inserter(active), [&](Value x) { return activity_.has(x); });
    for (Value result : active) initial.push_back(adjoints_.or_zero({result}, adjoints_.materialize(result)));

    Value iterations = forward_.copy_of(early_stop(loop) != nullptr ? loop.results.back() : loop.operands[0]);
    const Values after = b_.loop(iterations, initial, [&](Value back, const Values& carried) {
      if (loop.kind == Kind::For) forward_.bind(loop.body().parameters[0], b_.sub(b_.add(iterations, -1), back));
      return apart(keys, carried, true, [&] {
        Values seeds(loop.results.size());
        for (std::size_t k = 0; k < active.size(); ++k) seeds[active[k]->index] = carried[first_carried + k];
        sweep(loop.body(), seeds);
        Values adjoints;
        for (Value result : active) {
          Value parameter = loop.carried()[result->index];
          adjoints.push_back(adjoints_.or_zero({parameter}, adjoints_.materialize(parameter)));
        }
        return adjoints;
      });
    });
    take_over(keys, after);
    for (std::size_t k = 0; k < active.size(); ++k) add(loop.initial()[active[k]->index], after[first_carried + k]);
    tape_ = outer_tape;
  }

  void reverse_generate(const Node& loop) {
    Value adjoint = adjoints_.materialize(loop.result());
    if (adjoint != nullptr) reverse_iterations(loop, [&](Value i) { return Values{b_.read(adjoint, i)}; });
  }

  /// An extreme's adjoint goes to the first iteration that reaches it.
  void reverse_reduce(const Node& loop) {
    const Values adjoints = materialize_all(loop.results);
    Values winners(adjoints.size());
    for (Value total : loop.results) {
      const Total kind = kind_of_total(total);
      if (adjoints[total->index] == nullptr || kind == Total::Sum) continue;
      winners[total->index] = least_at(forward_.copy_of(loop.operands[0]), [&](Value i) {
        Value item = forward_.inline_block(loop.body(), {i})[total->index];
        return kind == Total::Least ? item : b_.apply(Op::Neg, {item});
      });
    }
    reverse_iterations(loop, [&](Value i) {
      Values seeds = adjoints;
      for (std::size_t k = 0; k < seeds.size(); ++k) {
        if (winners[k] != nullptr) seeds[k] = b_.select(b_.eq(i, winners[k]), seeds[k], b_.real(0));
      }
      return seeds;
    });
  }

  void reverse_iterations(const Node& loop, const SeedsAt& seeds_at) {
    Tape* const outer_tape = std::exchange(tape_, nullptr);
    AdjointKeys keys = keys_of(loop, [&](Value i) { return is_regular(i, loop) || tiling_loop(i, loop); });
    const bool scatters = std::ranges::any_of(keys, &AdjointKey::is_whole_array);
    if (scatters) keys = keys_of(loop, [&](Value i) { return is_regular(i, loop); });
    AdjointKeys shared;
    AdjointKeys moving;
    for (const AdjointKey& key : keys) {
      (key.index != nullptr && is_inside(key.index->block, loop) ? moving : shared).push_back(key);
    }

    Value count = forward_.copy_of(loop.operands[0]);
    const auto shared_terms = [&](Value i, const Values& before) {
      return apart(shared, before, scatters, [&] {
        sweep_iteration(loop, i, seeds_at(i));
        for (const AdjointKey& key : moving) adjoints_.withdraw(key);
        return Values{};
      });
    };
    if (scatters) {
      take_over(shared, b_.loop(count, hand_over(shared, false), shared_terms, {.accumulates = true}));
    } else if (!shared.empty()) {
      const Values nothing(shared.size());
      take_over(shared, b_.reduce(count, sums(shared.size()), [&](Value i) { return shared_terms(i, nothing); }));
    }
    for (const AdjointKey& key : moving) {
      if (const Node* inner = tiling_loop(key.index, loop)) {
        adjoints_.add(key.value, in_order(b_, tile_terms(loop, *inner, key, seeds_at)));
      } else {
        Value terms = b_.generate(count, [&](Value i) { return term_of(key, loop, i, seeds_at(i)); });
        adjoints_.add(key.value, run_of(forward_, key.index, loop, terms));
      }
    }
    tape_ = outer_tape;
  }

  void sweep_iteration(const Node& loop, Value index, const Values& seeds) {
    forward_.bind(loop.body().parameters[0], index);
    sweep(loop.body(), seeds);
  }

  /// What one iteration adds to a scalar or an item.
  Value term_of(const AdjointKey& key, const Node& loop, Value index, const Values& seeds) {
    return apart({key}, Values(1), false, [&] {
      sweep_iteration(loop, index, seeds);
      return Values{};
    })[0];
  }

  /// The terms of a matrix of which each iteration of `outer` sums a row or a column. The adjoints of those sums are
  /// found first, so that no cell repeats the work of its row.
  Value tile_terms(const Node& outer, const Node& inner, const AdjointKey& key, const SeedsAt& seeds_at) {
    Value outer_count = forward_.copy_of(outer.operands[0]);
    Value inner_count = forward_.copy_of(inner.operands[0]);
    const Node* const passed_before = std::exchange(passed_over_, &inner);
    Values of_totals;
    for (Value total : inner.results) {
      of_totals.push_back(b_.generate(outer_count, [&](Value i) { return term_of({total}, outer, i, seeds_at(i)); }));
    }
    passed_over_ = passed_before;

    const bool by_rows = steps_by_one(key.index, outer);
    return b_.generate(b_.max(b_.mul(outer_count, inner_count), b_.integer(0)), [&](Value cell) {
      Value row = b_.apply(Op::Remainder, {cell, by_rows ? outer_count : inner_count});
      Value column = b_.apply(Op::Quotient, {cell, by_rows ? outer_count : inner_count});
      Values seeds;
      for (Value adjoints : of_totals) seeds.push_back(b_.read(adjoints, by_rows ? row : column));
      forward_.bind(outer.body().parameters[0], by_rows ? row : column);
      forward_.advance(outer.body(), inner, Pass::Again);
      return term_of(key, inner, by_rows ? column : row, seeds);
    });
  }

  const Function& function_;
  const Activity& activity_;
  Replayer forward_;
  Builder& b_;
  AdjointMap adjoints_;
  const Node* passed_over_ = nullptr;  ///< a node whose adjoints a sweep is to leave in the map
  Tape* tape_ = nullptr;               ///< of the sequential loop being swept, unless a parallel loop lies between
};

}  // namespace

Value input_of(const Function& function, int slot) {
  const auto& nodes = function.preamble().nodes;
  const auto found =
      std::ranges::find_if(nodes, [&](const Node* node) { return node->kind == Kind::Input && node->number == slot; });
  return found != nodes.end() ? (*found)->result() : nullptr;
}

/// What the tapes must hold is found by trial: start by saving nothing, and add whatever is then missed.
Function reverse(const Function& function, int x, const Alarms& alarms) {
  Value input = input_of(function, x);
  const Activity activity(function, input, function.results()[0]);
  for (std::set<Value> saved;;) {
    const Function reversed = Reverser(function, activity, saved, alarms).run(input);
    const std::size_t before = saved.size();
    walk(reversed, [&](const Node& node) {
      if (const auto id = Replayer::missed_by(node)) saved.insert(function.value(*id));
    });
    if (saved.size() == before) return reversed;
  }
}

}  // namespace clstats::ir
