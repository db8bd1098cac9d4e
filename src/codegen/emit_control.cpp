// Branches, sequential loops, jumps and faults.
#include "codegen/emitter.hpp"
#include "ir/print.hpp"

namespace clstats::ir {

std::string Emitter::label(const std::string& role, const Node& node) {
  return role + std::to_string(label_numbers_.try_emplace(&node, label_numbers_.size()).first->second);
}

void Emitter::place_label(const std::string& label) {
  if (used_labels_.contains(label)) line(label + ":;");
}

std::string Emitter::go_to_landing() { return "goto " + *used_labels_.insert(landings_.back()).first + ";"; }

void Emitter::note_fault(const std::string& site, const Strings& details, bool is_error) {
  line("fault = (task_fault){" + site + ", " + (is_error ? "1" : "0") + ", {" +
       (details.empty() ? "0" : join(details)) + "}};");
}

void Emitter::fault_if(const std::string& condition, const std::string& site, const Strings& details, bool is_error) {
  nest("if (" + condition + ")", [&] {
    if (vector_) return narrow_if("mask", site, details, is_error);
    note_fault(site, details, is_error);
    line(go_to_landing());
  });
}

void Emitter::emit_try(const Node& node) {
  const Caught caught(node.results);
  for (Value result : node.results) line(variable_type(result) + " " + name(result) + " = 0;");
  if (node.collects_warnings) {
    line("uint " + label("earlier", node) + " = warnings;");
    line("warnings = 0;");
  }
  landings_.push_back(label("catch", node));
  nest("", [&] { emit(node.body()); });
  landings_.pop_back();
  if (used_labels_.contains(label("catch", node))) {
    line("goto " + *used_labels_.insert(label("exit", node)).first + ";");
    place_label(label("catch", node));
    if (is_uniform_) {
      line("fault = share_fault(group, fault, reports);");
      line("reports = lane == 0;");
    }
    line("if (!fault.is_error) " + go_to_landing());
    line(name(caught.site) + " = fault.site;");
    for (std::size_t k = 0; k < kMaxCheckDetails; ++k)
      line(name(caught.details[k]) + " = fault.details[" + std::to_string(k) + "];");
  }
  place_label(label("exit", node));
  if (!node.collects_warnings) return;
  line(name(caught.warnings) + (is_uniform_ ? " = group_union(group, warnings);" : " = warnings;"));
  line("warnings = " + label("earlier", node) + ";");
}

void Emitter::declare_results(const Node& node) {
  for (Value result : node.results) line(variable_type(result) + " " + name(result) + ";");
}

void Emitter::transfer_arrays(const Node& from, std::span<const Value> values, const Node& target) {
  std::map<std::size_t, int> sources;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (values[k]->type.array) sources[k] = &from == &target ? slot_of(values[k]) : stage_operand(from, k);
  }
  for (const auto& [k, slot] : sources) copy(slot_of(target.results[k]), slot, length_of(values[k]));
}

void Emitter::emit_transfer(const Node& from, std::span<const Value> values, const Node& target) {
  transfer_arrays(from, values, target);
  for (std::size_t k = 0; k < values.size(); ++k)
    line(name(target.results[k]) + " = " + name(scalar_part(values[k])) + ";");
}

void Emitter::emit_jump(const Node& jump) {
  emit_transfer(jump, jump.operands, *jump.target);
  const bool continues = jump.kind == Kind::Continue;
  const bool falls_through = jump.parent->owner == jump.target && continues == is_sequential_loop(jump.target->kind);
  if (!falls_through)
    line("goto " + *used_labels_.insert(label(continues ? "next" : "exit", *jump.target)).first + ";");
}

void Emitter::emit_branches(const Node& node) {
  declare_results(node);
  if (node.kind == Kind::Scope) {
    nest("", [&] { emit(node.body()); });
  } else {
    nest("if (" + unless_resuming(name(node.operands[0]), *node.blocks[0]) + ")", [&] { emit(*node.blocks[0]); });
    const Block& otherwise = *node.blocks[1];
    const bool is_empty = otherwise.nodes.size() == 1 && otherwise.terminator().target == &node && node.results.empty();
    if (!is_empty) nest("else", [&] { emit(otherwise); });
  }
  place_label(label("exit", node));
}

/// Lanes spend their per-lane steps unevenly, so uniform code counts its own.
void Emitter::meter(const Node& loop, const std::string& times) {
  if (!is_metered(loop) || loop.pauses) return;
  fault_if(std::string(is_uniform_ ? "(uniform_steps" : "(lane_steps") + " -= " + times +
               word(arguments_.loop_costs.at(&loop)) + ") < 0",
           "FAULT_OUT_OF_ITERATIONS");
}

void Emitter::emit_sequential_loop(const Node& node) {
  declare_results(node);
  const bool holds_pause = pauses_.contains(&node);
  const auto begin = [&] {
    emit_transfer(node, node.initial(), node);
    if (node.kind == Kind::For) meter(node, "max(" + name(node.operands[0]) + ", 0) * ");
  };
  holds_pause ? nest("if (!resume_at)", begin) : begin();
  declare_loop_state(node);
  const std::string index = node.kind == Kind::For ? name(node.body().parameters[0]) : "";
  const std::string head = node.kind == Kind::For
                               ? "for (int " + index + " = 0; " + (holds_pause ? "resume_at || " : "") + index + " < " +
                                     name(node.operands[0]) + "; ++" + index + ")"
                               : "for (;;)";
  nest(head, [&] {
    if (node.pauses) emit_pause(node);
    if (node.kind == Kind::While) meter(node, "");
    // An iteration works on copies, so that a jump can assign the carried values in any order.
    for (Value result : node.results) define(node.carried()[result->index], name(result));
    emit(node.body());
    place_label(label("next", node));
  });
  place_label(label("exit", node));
}

}  // namespace clstats::ir
