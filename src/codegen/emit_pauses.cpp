// Loops that pause. A worker has *fuel* for each launch, and every iteration of such a loop burns some. With none left,
// the worker saves its live variables and leaves; its arrays stay in the arena. In the next launch `resume_at` is the
// number of that loop. The worker goes there by forward jumps, past the statements before each enclosing node, so that
// control flow stays structured. Only uniform code and whole per-lane tasks pause, so a group's lanes do so together.
//
// A kernel that *refills* also pauses often without leaving. Lanes wait for each other at the end of a loop, and this
// lets those that have ended theirs take new tasks.
#include <algorithm>

#include "codegen/emitter.hpp"
#include "ir/print.hpp"

namespace clstats::ir {

void Emitter::number_pauses(const Block& block) {
  for (const Node* node : block.nodes) {
    const int first = pause_count_ + 1;
    if (node->pauses) ++pause_count_;
    for (const Block* inner : node->blocks) number_pauses(*inner);
    if (pause_count_ >= first) pauses_[node] = {first, pause_count_};
  }
}

std::string Emitter::unless_resuming(const std::string& condition, const Block& if_true) const {
  if (!pauses_.contains(if_true.owner)) return condition;
  int last = 0;
  for (const Node* node : if_true.nodes) last = pauses_.contains(node) ? pauses_.at(node).last : last;
  return "resume_at ? resume_at <= " + std::to_string(last) + " : " + condition;
}

void Emitter::skip_to_pause(const Block& block) {
  if (pauses_.empty()) return;
  for (const Node* node : block.nodes) {
    if (!pauses_.contains(node)) continue;
    line("if (resume_at && resume_at <= " + std::to_string(pauses_.at(node).last) + ") goto " +
         *used_labels_.insert(label("enter", *node)).first + ";");
  }
}

std::map<std::string, Scalar> Emitter::variables_live_at(const Node& loop) {
  std::map<std::string, Scalar> variables;
  const auto keep_scalar = [&](Value x) {
    if (x != nullptr && !is_static(x) && (x->node != nullptr || x->block->owner != nullptr))
      variables[name(x)] = x->type.array ? Scalar::Int : x->type.scalar;
  };
  const auto keep = [&](Value x) {
    if (!x->type.array || x->length == nullptr) keep_scalar(x);
    if (!x->type.array || is_static(x)) return;
    const Slot& slot = memory_.slots[slot_of(x)];
    for (int k = 0; slot.space == Slot::Space::Private && k < slot.number; ++k)
      variables[at(slot_of(x), std::to_string(k))] = slot.type == Scalar::Bool ? Scalar::Int : slot.type;
  };
  const auto keep_if_defined = [&](const Values& values, const Node& user) {
    for (Value x : values) {
      const auto is_defined = [&](Value y) {
        return y != nullptr && !is_inside(y->block, user) && is_visible(y, loop.parent, loop.position);
      };
      if (is_defined(x)) keep(x);
      if (is_defined(x->length)) keep_scalar(x->length);
    }
  };
  std::ranges::for_each(loop.results, keep);
  for (const Node* around = &loop; around != nullptr; around = around->parent->owner) {
    if (around->kind == Kind::For) keep(around->body().parameters[0]);
    if (around->collects_warnings) variables[label("earlier", *around)] = Scalar::Int;
    for (const Node* later : std::span(around->parent->nodes).subspan(around->position)) {
      // What a loop reads from outside is needed again, and what came before in a branch is not.
      if (later == around && is_region(around->kind)) continue;
      walk(*later, [&](const Node& node) {
        keep_if_defined(node.operands, *later);
        keep_if_defined(node.results, *later);
      });
    }
  }
  if (loop.kind == Kind::Run) variables["step"] = Scalar::Int;
  variables["warnings"] = Scalar::Int;
  variables["reports"] = Scalar::Bool;
  return variables;
}

void Emitter::emit_pause(const Node& loop) {
  constexpr int kFirstWord = 2;
  const auto variables = variables_live_at(loop);
  saved_words_ = std::max(saved_words_, kFirstWord + static_cast<int>(variables.size()));
  const auto for_each_variable = [&](const auto& statement) {
    for (int word = kFirstWord; const auto& [variable, type] : variables)
      line(statement(variable, "SAVED(" + std::to_string(word++) + ")", type == Scalar::Double));
  };
  const std::string number = std::to_string(pauses_.at(&loop).first);
  nest("if (resume_at == " + number + ")", [&] {
    for_each_variable([](const std::string& variable, const std::string& word, bool is_double) {
      return variable + " = " + (is_double ? "as_double(" + word + ")" : word) + ";";
    });
    line("resume_at = 0;");
  });
  const std::string budget = schedule_.refills ? "quantum" : "fuel";
  nest("else if (!resume_at && (" + budget + " -= " + word(arguments_.loop_costs.at(&loop)) + ") < 0)", [&] {
    for_each_variable([](const std::string& variable, const std::string& word, bool is_double) {
      return word + " = " + (is_double ? "as_long(" + variable + ")" : variable) + ";";
    });
    line("SAVED(1) = next;");
    if (schedule_.refills) {
      nest("if ((fuel -= REFILL_STEPS - quantum) >= 0)", [&] {
        line("resume_at = " + number + ";");
        line("goto refill;");
      });
    }
    line("SAVED(0) = " + number + ";");
    line("atomic_min(&status->first_paused, task);");
    line("return;");
  });
  line("uniform_steps = lane_steps = step_limit;");
}

}  // namespace clstats::ir
