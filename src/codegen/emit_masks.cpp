// Control flow in vector code; divergence.hpp has the terms. `mask` holds the active lanes, and no code runs without
// one, so that scalars are safe to compute. A masked join collects the lanes that wait at it.
//
// An iteration of vector code has no effect until its end, or none that cannot be repeated. So a fault *narrows* it:
// the fault of the first failing lane is noted, and the iteration starts again with the lanes before that one, which
// may yet meet an earlier fault.
#include <algorithm>

#include "codegen/emitter.hpp"

namespace clstats::ir {

using Place = Join::Place;

std::string Emitter::label(Join join) {
  return label(join.place == Place::Else ? "else" : join.place == Place::Next ? "next" : "exit", *join.node);
}

std::string Emitter::go_to(Join join) { return "goto " + *used_labels_.insert(label(join)).first + ";"; }

std::optional<Join> Emitter::nearest_masked_join() const {
  const auto& joins = vector_->joins;
  const auto found = std::find_if(joins.rbegin(), joins.rend(), [&](Join join) { return is_masked(join); });
  return found != joins.rend() ? std::optional(*found) : std::nullopt;
}

bool Emitter::has_waiting_lanes() const { return vector_->ragged_loops > 0 || nearest_masked_join(); }

void Emitter::open_join(Join join, const std::string& waiting) {
  if (is_masked(join)) line("longN at_" + label(join) + " = " + waiting + ";");
  vector_->joins.push_back(join);
}

void Emitter::close_join() {
  const Join join = vector_->joins.back();
  vector_->joins.pop_back();
  place_label(label(join));
  if (!is_masked(join)) return;
  line("mask = at_" + label(join) + ";");
  const auto outer = nearest_masked_join();
  if (outer && (join.place == Place::Else || vector_->divergence.is_passed(join)))
    line("if (!any_lane(mask)) " + go_to(*outer));
}

std::string Emitter::blend(Scalar type, const std::string& active, const std::string& inactive) {
  return (type == Scalar::Int ? "convert_intN(mask) ? " : "mask ? ") + active + " : " + inactive;
}

std::string Emitter::variable_at(Join join, std::size_t k) {
  return join.place == Place::Next ? "carried_" + name(join.node->carried()[k]) : name(join.node->results[k]);
}

void Emitter::declare_variables(Join join) {
  const auto values = join.place == Place::Next ? join.node->carried() : std::span(join.node->results);
  for (std::size_t k = 0; k < values.size(); ++k) line(variable_type(values[k]) + " " + variable_at(join, k) + " = 0;");
}

void Emitter::pass_values(const Node& from, std::span<const Value> values, Join join) {
  transfer_arrays(from, values, *join.node);
  const auto targets = join.place == Place::Next ? join.node->carried() : std::span(join.node->results);
  for (std::size_t k = 0; k < values.size(); ++k) {
    Value source = scalar_part(values[k]);
    const std::string variable = variable_at(join, k);
    line(variable + " = " +
         (is_masked(join)      ? blend(scalar_type(source), vector_of(source), variable)
          : varies(targets[k]) ? vector_of(source)
                               : name(source)) +
         ";");
  }
}

void Emitter::arrive(const Node& from, std::span<const Value> values, Join join) {
  pass_values(from, values, join);
  if (is_masked(join)) line("at_" + label(join) + " |= mask;");
}

void Emitter::emit_masked_jump(const Node& jump) {
  const Join goal = Join::of(jump);
  arrive(jump, jump.operands, goal);
  line(go_to(is_masked(goal) ? nearest_masked_join().value() : goal));
}

void Emitter::emit_masked_branches(const Node& node) {
  const Join exit{&node, Place::Exit};
  declare_variables(exit);
  if (node.kind == Kind::Scope || !varies(node.operands[0])) {
    open_join(exit);
    nest(node.kind == Kind::Scope ? "" : "if (" + name(node.operands[0]) + ")", [&] { emit(node.body()); });
    if (node.kind == Kind::If) nest("else", [&] { emit(*node.blocks[1]); });
    return close_join();
  }
  const std::string condition = vector_of(node.operands[0]);
  const std::string entered = label("entered", node);
  line("const longN " + entered + " = mask;");
  open_join(exit);
  open_join({&node, Place::Else}, "mask & ~" + condition);
  line("mask &= " + condition + ";");
  nest("if (any_lane(mask))", [&] { emit(*node.blocks[0]); });
  close_join();
  nest("", [&] { emit(*node.blocks[1]); });
  close_join();
  // The driver would not see that the two halves make up the whole.
  if (!vector_->divergence.is_passed(exit)) line("mask = " + entered + ";");
}

void Emitter::emit_masked_loop(const Node& loop) {
  const Join exit{&loop, Place::Exit};
  const Join next{&loop, Place::Next};
  const std::string index = loop.kind == Kind::For ? name(loop.body().parameters[0]) : "";
  declare_variables(exit);
  declare_variables(next);
  pass_values(loop, loop.initial(), next);
  if (loop.kind == Kind::For) meter(loop, "max(" + greatest(loop.operands[0]) + ", 0) * ");
  declare_loop_state(loop);
  open_join(exit);
  nest(loop.kind == Kind::For ? "for (int " + index + " = 0;; ++" + index + ")" : "for (;;)", [&] {
    for (std::size_t k = 0; k < loop.results.size(); ++k) define(loop.carried()[k], variable_at(next, k));
    if (loop.kind == Kind::While) {
      meter(loop, "");
    } else if (varies(loop.operands[0])) {
      line("const longN staying = mask & convert_longN(" + index + " < " + vector_of(loop.operands[0]) + ");");
      line("mask &= ~staying;");
      arrive(loop, loop.carried(), exit);
      line("if (!any_lane(mask = staying)) " + go_to(exit));
    } else {
      nest("if (" + index + " >= " + name(loop.operands[0]) + ")", [&] {
        arrive(loop, loop.carried(), exit);
        line(go_to(exit));
      });
    }
    open_join(next);
    nest("", [&] { emit(loop.body()); });
    close_join();
  });
  close_join();
}

void Emitter::narrow_if(const std::string& lanes, const std::string& site, const Strings& details, bool is_error) {
  nest("if (any_lane(" + lanes + "))", [&] {
    line("const int part = first_lane(" + lanes + ");");
    note_fault(site, details, is_error);
    line("end = first + part;");
    line("goto " + *used_labels_.insert(vector_->narrowed).first + ";");
  });
}

void Emitter::emit_masked_warning(const Node& warning) {
  const std::string lanes = "mask & " + vector_of(warning.operands[0]);
  const std::string bit = "1U << " + std::to_string(warning.number);
  line(vector_->loop == nullptr ? "task_warnings |= convert_intN(" + lanes + ") & (int)(" + bit + ");"
                                : "if (any_lane(" + lanes + ")) warnings |= " + bit + ";");
}

void Emitter::emit_masked_check(const Node& check) {
  Strings operands;
  for (Value x : std::span(check.operands).subspan(1)) operands.push_back(varies(x) ? lane_of(x, "part") : name(x));
  narrow_if("mask & ~" + vector_of(check.operands[0]), operands[0], {operands.begin() + 1, operands.end()},
            check.kind == Kind::Raise);
}

}  // namespace clstats::ir
