// Generates and reductions, by one lane or shared among a group.
#include <algorithm>
#include <utility>

#include "codegen/emitter.hpp"
#include "ir/print.hpp"
#include "ir/sums.hpp"

namespace clstats::ir {
namespace {

const Node* nearest_loop(const Node& node) {
  const Node* owner = node.parent->owner;
  while (!is_loop(owner->kind)) owner = owner->parent->owner;
  return owner;
}

/// Whether the node is a paired draw that could keep its spare for the loop's next iteration.
bool draws_from_one_stream(const Node& node, const Node& loop) {
  return node.kind == Kind::Call && node.style == CallStyle::PairedGenerator && nearest_loop(node) == &loop &&
         std::none_of(node.operands.begin(), node.operands.begin() + 3,
                      [&](Value x) { return is_inside(x->block, loop); });
}

bool is_straight_line(const Block& body) {
  bool found = false;
  walk(body, [&](const Node& node) {
    found |= is_loop(node.kind) || node.kind == Kind::Run || node.style != CallStyle::Plain;
  });
  return !found;
}

}  // namespace

void Emitter::declare_pairs(const Node& draw) {
  const std::string state = " s" + std::to_string(draw.result()->id);
  line(varies(draw.result()) ? "draw_pairs" + state + " = DRAW_PAIRS_EMPTY;"
                             : "draw_pair" + state + " = DRAW_PAIR_EMPTY;");
}

/// Declares what lasts from one iteration to the next: running totals, and the spares of paired draws.
void Emitter::declare_loop_state(const Node& loop) {
  walk(loop.body(), [&](const Node& node) {
    if (nearest_loop(node) != &loop) return;
    if (node.kind == Kind::Scan) {
      for (Value total : node.results) {
        Value identity = node.operands[total->index];
        line(variable_type(total) + (vector_ && vector_->loop == &loop ? " before_" : " ") + name(total) + " = " +
             (varies(total) ? vector_of(identity) : name(identity)) + ";");
      }
    }
    if (draws_from_one_stream(node, loop)) {
      declare_pairs(node);
      remembered_draws_.insert(&node);
    }
  });
}

void Emitter::combine(const Node& node, const Strings& totals, const Strings& values) {
  const Block& combiner = node.combiner();
  nest("", [&] {
    for (std::size_t k = 0; k < totals.size(); ++k) {
      define(combiner.parameters[k], totals[k]);
      define(combiner.parameters[totals.size() + k], values[k]);
    }
    emit(combiner);
    assign(totals, operands_of(combiner.terminator().operands, varies(node.result())));
  });
}

void Emitter::emit_iteration(const Node& loop, const std::string& plain_sum) {
  const bool was_uniform = std::exchange(is_uniform_, false);
  emit(loop.body());
  const Values& items = loop.body().terminator().operands;
  if (loop.kind == Kind::Generate) {
    store(slot_of(loop.result()), loop.body().parameters[0], items[0]);
  } else if (loop.kind == Kind::Scatter) {
    store(slot_of(loop.result()), items[0], items[1], true);
  } else if (!plain_sum.empty()) {
    line(plain_sum + " += " + operands_of(items, varies(loop.result()))[0] + ";");
  } else if (!items.empty() && varies(loop.operands[0])) {
    combine_active_lanes(loop, operands_of(loop.results), operands_of(items, true));
  } else if (!items.empty()) {
    combine(loop, operands_of(loop.results), operands_of(items, varies(loop.result())));
  }
  is_uniform_ = was_uniform;
}

void Emitter::for_each_run(const Node& sum, int step, const Run& run) {
  const std::string count = name(sum.operands[0]);
  const std::string from = label("from", sum);
  const std::string to = label("to", sum);
  nest("for (int " + from + " = 0, " + to + "; " + from + " < " + count + "; " + from + " = " + to + ")", [&] {
    line(to + " = " + from + " + min(" + count + " - " + from + ", " + std::to_string(step) + " * plain_run(" + count +
         "));");
    run(from, to, label("sum", sum));
  });
}

void Emitter::emit_per_lane_loop(const Node& loop) {
  const std::string index = name(loop.body().parameters[0]);
  const auto iterations = [&](const std::string& from, const std::string& to, const std::string& plain_sum) {
    // Unrolled, code that seldom runs would take registers from the rest. `nest` unrolls nothing in a large kernel.
    if (!is_large_ && seldom_runs(loop)) {
      line("#pragma unroll 1");
    } else if (!plain_sum.empty() && !is_large_ && !vector_ && is_straight_line(loop.body())) {
      line("#pragma unroll 4");
    }
    nest("for (int " + index + " = " + from + "; " + index + " < " + to + "; ++" + index + ")",
         [&] { emit_iteration(loop, plain_sum); });
  };
  if (!vector_ && vector_loops_.contains(&loop)) return emit_vector_loop(loop);
  declare_loop_state(loop);
  if (varies(loop.operands[0])) return emit_ragged_loop(loop);
  if (!may_add_in_runs(loop)) return iterations("0", name(loop.operands[0]), "");
  for_each_run(loop, 1, [&](const std::string& from, const std::string& to, const std::string& sum) {
    line(variable_type(loop.result()) + " " + sum + " = -0.0;");
    iterations(from, to, sum);
    combine(loop, operands_of(loop.results), {sum, "-0.0"});
  });
}

/// Lanes take iterations in rotation, so that neighbours read neighbouring values. Where a draw makes two at once, each
/// takes two at a time.
void Emitter::emit_strided_iterations(const Node& loop) {
  const std::string iteration = label("iteration", loop);
  const bool in_pairs = contains(loop, [&](const Node& node) { return draws_from_one_stream(node, loop); });
  const std::string stride = in_pairs ? iteration + " & 1 ? 2 * GROUP_SIZE - 1 : 1" : "GROUP_SIZE";
  line(iteration + (in_pairs ? " = 2 * lane;" : " = lane;"));
  const auto iterations = [&](const std::string& to, const std::string& plain_sum) {
    nest("for (; " + iteration + " < " + to + "; " + iteration + " += " + stride + ")", [&] {
      define(loop.body().parameters[0], iteration);
      emit_iteration(loop, plain_sum);
    });
  };
  if (!may_add_in_runs(loop)) return iterations(name(loop.operands[0]), "");
  for_each_run(loop, schedule_.group_size, [&](const std::string&, const std::string& to, const std::string& sum) {
    line("double " + sum + " = -0.0;");
    iterations(to, sum);
    combine(loop, operands_of(loop.results), {sum, "-0.0"});
  });
}

void Emitter::leave_if_stuck(const Node& loop) {
  if (!used_labels_.contains(label("stuck", loop))) return;
  place_label(label("stuck", loop));
  line("if (group_is_stuck(group, " + label("iteration", loop) + ", " + name(loop.operands[0]) + ", &reports)) goto " +
       *used_labels_.insert(landings_.end()[-2]).first + ";");
}

void Emitter::emit_shared_loop(const Node& loop) {
  shared_loop_ = &loop;
  landings_.push_back(label("stuck", loop));
  declare_loop_state(loop);
  line("uint " + label("iteration", loop) + ";");
  if (is_ordered(loop)) {
    emit_passes(loop);
  } else {
    emit_strided_iterations(loop);
    leave_if_stuck(loop);
  }
  landings_.pop_back();
  shared_loop_ = nullptr;
}

void Emitter::reserve_exchange(const std::string& type, int cells) {
  exchange_sizes_[type] = std::max(exchange_sizes_[type], cells);
}

Emitter::Strings Emitter::exchange_cells(const Values& values, const std::string& owner, int owners) {
  if (owners == 0) owners = schedule_.group_size;
  std::map<std::string, int> used;
  Strings cells;
  for (Value value : values) {
    const std::string type = stored_type(value->type.scalar);
    cells.push_back("exchange_" + type + "[" + std::to_string(used[type]) + " + " + owner + "]");
    reserve_exchange(type, used[type] += owners);
  }
  return cells;
}

void Emitter::assign(const Strings& places, const Strings& values) {
  for (std::size_t k = 0; k < places.size(); ++k) line(places[k] + " = " + values[k] + ";");
}

void Emitter::combine_lanes_by_shuffles(const Node& reduce) {
  const Strings totals = operands_of(reduce.results);
  const auto totals_of = [&](const std::string& lane) {
    Strings values;
    for (Value total : reduce.results)
      values.push_back("shuffle_" + stored_type(total->type.scalar) + "(" + name(total) + ", " + lane + ")");
    return values;
  };
  const int warps = schedule_.group_size / Schedule::kWarp;
  const auto cells_of = [&](const std::string& warp) { return exchange_cells(reduce.results, warp, warps); };
  if (totals.size() > 4 && !is_large_) line("#pragma unroll 1");
  nest("for (int reach = 1; reach < GROUP_SIZE; reach *= 2)", [&] {
    if (warps > 1) {
      nest("if (reach == WARP)", [&] {
        nest("if (lane % WARP == 0)", [&] { assign(cells_of("lane / WARP"), totals); });
        line("group_barrier(group);");
        line("if (lane >= WARP) break;");
        assign(totals, cells_of("lane % " + std::to_string(warps)));
      });
    }
    combine(reduce, totals, totals_of("shuffle_partner(lane, reach)"));
  });
  if (warps == 1) return assign(totals, totals_of("0"));
  nest("if (lane == 0)", [&] { assign(cells_of("0"), totals); });
  line("group_barrier(group);");
  assign(totals, cells_of("0"));
  line("group_barrier(group);");
}

/// A tree over local memory. Every lane ends with the first lane's totals, so that they stay in step to the bit.
void Emitter::combine_lanes(const Node& reduce) {
  if (schedule_.has_shuffles) return combine_lanes_by_shuffles(reduce);
  const Strings totals = operands_of(reduce.results);
  const Strings own_cells = exchange_cells(reduce.results, "lane");
  assign(own_cells, totals);
  line("group_barrier(group);");
  nest("for (int reach = GROUP_SIZE / 2; reach > 0; reach /= 2)", [&] {
    nest("if (lane < reach)", [&] {
      combine(reduce, totals, exchange_cells(reduce.results, "lane + reach"));
      assign(own_cells, totals);
    });
    line("group_barrier(group);");
  });
  assign(totals, exchange_cells(reduce.results, "0"));
  line("group_barrier(group);");
}

void Emitter::emit_parallel_loop(const Node& loop) {
  if (loop.kind != Kind::Reduce) {
    const int slot = slot_of(loop.result());
    if (loop.kind == Kind::Generate) reserve(slot, greatest(loop.operands[0]));
    if (loop.kind == Kind::Scatter) start_as_copy(loop.result(), loop.operands[1]);
    return write_to(slot, [&] { is_shared(slot) ? emit_shared_loop(loop) : emit_per_lane_loop(loop); });
  }
  for (Value total : loop.results) {
    Value identity = loop.operands[1 + total->index];
    line(variable_type(total) + " " + name(total) + " = " + (varies(total) ? vector_of(identity) : name(identity)) +
         ";");
  }
  if (!is_uniform_) return emit_per_lane_loop(loop);
  emit_shared_loop(loop);
  if (!loop.results.empty()) combine_lanes(loop);
}

}  // namespace clstats::ir
