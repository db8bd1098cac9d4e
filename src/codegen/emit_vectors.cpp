// Vector code, for CPU devices, whose compilers seldom vectorise more than the simplest loop. Its lanes are the
// iterations of a parallel loop, or the tasks of a *gang*. This file has its values and loops, emit_masks.cpp its
// control flow, and emit_vector_arrays.cpp its memory.
#include <algorithm>
#include <array>

#include "codegen/emitter.hpp"
#include "ir/print.hpp"
#include "ir/sums.hpp"

namespace clstats::ir {
namespace {

/// Those that inst/cl/kernel/vectors.cl does faster than a driver.
constexpr std::array kOwnOps{Op::Exp,  Op::Log1p, Op::Floor,    Op::Ceil,      Op::Trunc,
                             Op::Rint, Op::Fmod,  Op::Quotient, Op::Remainder, Op::ScaleBits};

std::string lane_type(Scalar type) { return name_of(type == Scalar::Bool ? Scalar::Long : type); }

std::string lane_in(const std::string& vector, Scalar type, const std::string& lane) {
  return (type == Scalar::Bool ? "-LANE(" : "LANE(") + lane_type(type) + ", " + vector + ", " + lane + ")";
}

}  // namespace

std::string Emitter::vector_type(Scalar type) { return lane_type(type) + "N"; }

std::string Emitter::vector_of(Value value) const {
  if (value == function_.task() && varies(value)) return "tasks";
  if (varies(value)) return name(value);
  const Scalar type = scalar_type(value);
  return "(" + vector_type(type) + ")(" + name(value) + (type == Scalar::Bool ? " ? -1L : 0L)" : ")");
}

std::string Emitter::lane_of(Value value, const std::string& lane) const {
  return lane_in(vector_of(value), scalar_type(value), lane);
}

std::string Emitter::greatest(Value count) const {
  return varies(count) ? "greatest_lane(" + vector_of(count) + ", mask)" : name(count);
}

bool Emitter::emit_vector_node(const Node& node) {
  switch (node.kind) {
    case Kind::Scope:
    case Kind::If: emit_masked_branches(node); return true;
    case Kind::For:
    case Kind::While: emit_masked_loop(node); return true;
    case Kind::Exit:
    case Kind::Continue: emit_masked_jump(node); return true;
    case Kind::Raise:
    case Kind::Guard: emit_masked_check(node); return true;
    case Kind::Warn: emit_masked_warning(node); return true;
    case Kind::Scan: emit_vector_scan(node); return true;
    default: break;
  }
  if (node.results.empty() || !varies(node.result())) return false;
  if (node.kind == Kind::Read) emit_vector_read(node);
  if (node.kind == Kind::Call) emit_vector_call(node);
  return node.kind == Kind::Read || node.kind == Kind::Call || (node.kind == Kind::Apply && emit_vector_op(node));
}

bool Emitter::emit_vector_op(const Node& node) {
  const Values& x = node.operands;
  if ((node.op == Op::Quotient || node.op == Op::Remainder) && constant_of(x[1]) != nullptr) {
    // The driver multiplies or shifts instead, with less ado if there is no sign.
    if (x[0]->range.low < 0 || x[1]->range.low < 1) return false;
    define(node.result(),
           "as_intN(as_uintN(" + vector_of(x[0]) + (node.op == Op::Quotient ? ") / " : ") % ") + name(x[1]) + "U)");
    return true;
  }
  if (node.op == Op::Pow && !varies(x[1])) {
    define(node.result(), "nm_rounded_pow_of_N(" + join({vector_of(x[0]), name(x[1])}) + ")");
    return true;
  }
  if (std::ranges::count(kOwnOps, node.op) == 0) return false;
  define(node.result(), std::string(info(node.op).name) + "N(" + join(operands_of(x, true)) + ")");
  return true;
}

/// A function that replaces some lanes of a result with what the scalar callee gives.
std::string Emitter::function_by_lanes(const Node& call) {
  const Scalar type = call.result()->type.scalar;
  Strings formals{"longN mask", vector_type(type) + " result"};
  Strings arguments;
  for (Value x : call.operands) {
    const std::string formal = "x" + std::to_string(arguments.size());
    formals.push_back(vector_type(x->type.scalar) + " " + formal);
    arguments.push_back(lane_in(formal, x->type.scalar, "part"));
  }
  const auto [known, is_new] = functions_by_lanes_.try_emplace(
      call.callee + join(formals), call.callee + "_by_lanes" + std::to_string(functions_by_lanes_.size()));
  if (!is_new) return known->second;
  helpers_ += "__attribute__((noinline)) " + vector_type(type) + " " + known->second + "(" + join(formals) +
              ") {\n  FOR_EACH_LANE(mask) {\n";
  if (call.style == CallStyle::Generator) {
    helpers_ += "    rng_state rng = rng_at(" + join({arguments.begin(), arguments.begin() + 4}) + ");\n";
    arguments.erase(arguments.begin(), arguments.begin() + 3);
    arguments[0] = "&rng";
  }
  helpers_ += "    LANE(" + lane_type(type) + ", result, part) = " + (type == Scalar::Bool ? "-(long)!!" : "") +
              call.callee + "(" + join(arguments) + ");\n  }\n  return result;\n}\n\n";
  return known->second;
}

void Emitter::emit_vector_call(const Node& call) {
  const VectorForm form = vector_form(call, vector_->divergence);
  const Strings vectors = operands_of(call.operands, true);
  const auto by_lanes = [&](const std::string& lanes, const std::string& others) {
    return function_by_lanes(call) + "(" + join({lanes, others, join(vectors)}) + ")";
  };
  if (form == VectorForm::None) return define(call.result(), by_lanes("mask", "0"));

  Strings arguments = vectors;
  const std::string state = "s" + std::to_string(call.result()->id);
  if (call.style == CallStyle::Generator) {
    line("rng_lanes " + state + " = RNG_LANES_AT(" + join({vectors.begin(), vectors.begin() + 4}) + ");");
    arguments.erase(arguments.begin(), arguments.begin() + 3);
    arguments[0] = "&" + state;
  } else if (call.style == CallStyle::PairedGenerator) {
    if (!remembered_draws_.contains(&call)) declare_pairs(call);
    arguments.insert(arguments.begin(), {"&" + state, draws_in_order(call, vector_->divergence) ? "true" : "false"});
  } else if (form == VectorForm::Partial) {
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      if (call.operands[k]->type.scalar != Scalar::Double) arguments[k] = name(call.operands[k]);
    }
  }
  const std::string result = name(call.result());
  line(variable_type(call.result()) + " " + result + " = " + call.callee + "N(" + join(arguments) + ");");
  const std::string left_over = "mask & isnan(" + result + ")";
  if (form == VectorForm::Partial)
    line("if (any_lane(" + left_over + ")) " + result + " = " + by_lanes(left_over, result) + ";");
}

void Emitter::combine_active_lanes(const Node& node, const Strings& totals, const Strings& values) {
  nest("", [&] {
    Strings combined;
    for (Value total : node.results) {
      combined.push_back("combined" + std::to_string(total->index));
      line(variable_type(total) + " " + combined.back() + " = " + totals[total->index] + ";");
    }
    combine(node, combined, values);
    for (Value total : node.results) {
      const std::size_t k = total->index;
      line(totals[k] + " = " + blend(total->type.scalar, combined[k], totals[k]) + ";");
    }
  });
}

/// Across the lanes it is Hillis and Steele's scan. Products keep their order, since a product of later factors alone
/// may overflow where the running one does not.
void Emitter::emit_vector_scan(const Node& scan) {
  const Strings totals = operands_of(scan.results);
  const Strings terms = operands_of(std::span(scan.operands).last(totals.size()), true);
  if (scan.parent->owner != vector_->loop)
    return has_waiting_lanes() ? combine_active_lanes(scan, totals, terms) : combine(scan, totals, terms);

  Strings earlier;
  for (Value total : scan.results) {
    earlier.push_back("earlier_" + name(total));
    line(variable_type(total) + " " + name(total) + " = " + terms[total->index] + ", " + earlier.back() + ";");
  }
  // The totals become `later`, after what was `reach` lanes before them.
  const auto step = [&](int reach, bool fills_with_earlier, const Strings& later) {
    for (Value total : scan.results) {
      const std::string source = fills_with_earlier ? "before_" + name(total) : vector_of(scan.operands[total->index]);
      line(earlier[total->index] + " = (" + variable_type(total) + ")((" + source + ").s" + std::string(reach, '0') +
           ", BUT_LAST_" + std::to_string(reach) + "(" + name(total) + "));");
    }
    combine(scan, earlier, later);
    assign(totals, earlier);
  };
  if (contains(scan, [](const Node& node) { return node.kind == Kind::Apply && node.op == Op::Mul; }))
    return nest("for (int part = 0; part < VECTOR_WIDTH; ++part)", [&] { step(1, true, terms); });
  for (int reach = 1; reach < schedule_.vector_width; reach *= 2) step(reach, false, totals);
  for (Value total : scan.results) line(earlier[total->index] + " = before_" + name(total) + ";");
  combine(scan, earlier, totals);
  assign(totals, earlier);
}

/// A loop that each lane goes through by itself, for a count of its own.
void Emitter::emit_ragged_loop(const Node& loop) {
  const std::string index = name(loop.body().parameters[0]);
  const std::string entered = label("entered", loop);
  line("const longN " + entered + " = mask;");
  ++vector_->ragged_loops;
  nest("for (int " + index + " = 0; any_lane(mask &= convert_longN(" + index + " < " + vector_of(loop.operands[0]) +
           ")); ++" + index + ")",
       [&] { emit_iteration(loop); });
  --vector_->ragged_loops;
  line("mask = " + entered + ";");
}

void Emitter::for_each_vector(const std::string& from, const std::string& to, bool is_whole, const Action& body) {
  line("uint end = " + to + ";");
  line("#pragma unroll 1");
  line("for (uint first = " + from + "; first < end; first += VECTOR_WIDTH) {");
  ++depth_;
  nest("", [&] {
    line(is_whole ? "longN mask = -1;" : "longN mask = lanes_below(end - first);");
    body();
  });
  if (used_labels_.contains(vector_->narrowed)) {
    line("continue;");
    line(vector_->narrowed + ": first -= VECTOR_WIDTH;");
  }
  --depth_;
  line("}");
}

void Emitter::emit_vector_iteration(const Node& loop, const std::string& plain_sum) {
  Value index = loop.body().parameters[0];
  define(index, "(int)first + LANE_NUMBERS");
  emit(loop.body());
  for (const Node* node : loop.body().nodes) {
    for (Value total : node->kind == Kind::Scan ? node->results : Values{})
      line("before_" + name(total) + " = " + name(total) + ".s" + "0123456789abcdef"[schedule_.vector_width - 1] + ";");
  }
  const Values& items = loop.body().terminator().operands;
  if (loop.kind == Kind::Scatter) return vector_store(slot_of(loop.result()), items[0], items[1], true);
  if (loop.kind == Kind::Generate) {
    const int slot = slot_of(loop.result());
    if (memory_.slots[slot].space == Slot::Space::Output) return vector_store(slot, index, items[0], false);
    return line(whole_vector(slot) + " = " + stored_vector_of(items[0]) + ";");
  }
  if (!plain_sum.empty())
    return line(plain_sum + " = " + blend(Scalar::Double, plain_sum + " + " + vector_of(items[0]), plain_sum) + ";");
  if (!items.empty()) combine_active_lanes(loop, partials_of(loop), operands_of(items, true));
}

Emitter::Strings Emitter::partials_of(const Node& reduce) {
  Strings partials;
  for (Value total : reduce.results) partials.push_back("w" + std::to_string(total->id));
  return partials;
}

void Emitter::emit_vector_loop(const Node& loop) {
  vector_.emplace(VectorCode{&loop, Divergence(loop), label("narrowed", loop)});
  const Values totals = loop.kind == Kind::Reduce ? loop.results : Values{};
  const Strings partials = totals.empty() ? Strings{} : partials_of(loop);
  for (Value total : totals)
    line(variable_type(total) + " " + partials[total->index] + " = " + vector_of(loop.operands[1 + total->index]) +
         ";");
  declare_loop_state(loop);

  const Literal* count = constant_of(loop.operands[0]);
  const bool is_whole = count != nullptr && count->bits % schedule_.vector_width == 0 &&
                        !contains(loop, [](const Node& node) { return is_check(node.kind) || is_metered(node); });
  const auto iterations = [&](const std::string& from, const std::string& to, const std::string& plain_sum) {
    for_each_vector(from, to, is_whole, [&] { emit_vector_iteration(loop, plain_sum); });
    if (used_labels_.contains(vector_->narrowed)) line("if (end != " + to + ") " + go_to_landing());
  };
  if (may_add_in_runs(loop)) {
    for_each_run(loop, schedule_.vector_width,
                 [&](const std::string& from, const std::string& to, const std::string& sum) {
                   line("doubleN " + sum + " = -0.0;");
                   iterations(from, to, sum);
                   combine(loop, partials, {sum, "-0.0"});
                 });
  } else {
    nest("", [&] { iterations("0", "max(" + name(loop.operands[0]) + ", 0)", ""); });
  }
  if (!totals.empty()) fold_lanes(loop);
  vector_.reset();
}

/// Each round combines neighbours, so the same code serves them all.
void Emitter::fold_lanes(const Node& reduce) {
  const Strings partials = partials_of(reduce);
  nest("for (int part = 1; part < VECTOR_WIDTH; part *= 2)", [&] {
    Strings odd;
    for (Value total : reduce.results) {
      const std::string& partial = partials[total->index];
      odd.push_back("odd_" + partial);
      line("const " + variable_type(total) + " " + odd.back() + " = (" + variable_type(total) + ")(" + partial +
           ".odd, " + partial + ".odd);");
      line(partial + " = (" + variable_type(total) + ")(" + partial + ".even, " + partial + ".even);");
    }
    combine(reduce, partials, odd);
  });
  for (Value total : reduce.results) line(name(total) + " = " + partials[total->index] + ".s0;");
}

/// A work-item takes runs of whole gangs. A fault narrows its run, and the task at the new end is the one that failed.
void Emitter::emit_gangs(const Action& task) {
  vector_.emplace(VectorCode{nullptr, Divergence(function_), "narrowed"});
  const auto gang = [&] {
    line("task = first;");
    line("const intN tasks = task + LANE_NUMBERS;");
    if (warns_) line("intN task_warnings = 0;");
    task();
    if (!warns_) return;
    nest("FOR_EACH_LANE(convert_longN(task_warnings != 0))",
         [&] { emit_log({"upsample(task + (int)part, LANE(uint, task_warnings, part))"}); });
  };
  nest("FOR_EACH_RUN((task_count - 1L + VECTOR_WIDTH) / VECTOR_WIDTH, run_from, run_to)", [&] {
    line("const uint last = min(VECTOR_WIDTH * run_to, (long)task_count);");
    for_each_vector("VECTOR_WIDTH * run_from", "last", false, gang);
    line("task = end;");
    if (used_labels_.contains("narrowed")) line("if (end != last) " + go_to_landing());
  });
  vector_.reset();
}

}  // namespace clstats::ir
