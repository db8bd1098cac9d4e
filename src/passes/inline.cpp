#include "passes/inline.hpp"

#include <unordered_set>

#include "ir/rewriter.hpp"
#include "passes/dead_code.hpp"

namespace clstats::ir {
namespace {

/// About what it takes to make a call.
constexpr int kMaxInlinedNodes = 40;

std::unordered_set<const Node*> choose_inlined(const Function& function) {
  std::unordered_map<const Node*, int> sizes;  // with the inlined callees
  std::unordered_set<const Node*> inlined;
  for (const Node* subroutine : function.preamble().nodes) {
    if (subroutine->kind != Kind::Subroutine) continue;
    int& size = sizes[subroutine];
    walk(subroutine->body(),
         [&](const Node& node) { size += inlined.contains(node.target) ? sizes.at(node.target) : 1; });
    if (size <= kMaxInlinedNodes || jumps_to(*subroutine).size() == 1) inlined.insert(subroutine);
  }
  return inlined;
}

class CallInliner : public Rewriter {
 public:
  CallInliner(const Function& function, const std::unordered_set<const Node*>& inlined)
      : Rewriter(function), inlined_(inlined) {}

  void visit(const Node& node) override {
    if (inlined_.contains(node.target))
      return bind(node.results, inline_block(node.target->body(), copies_of(node.operands)));
    if (!inlined_.contains(&node)) copy(node);
  }

 private:
  const std::unordered_set<const Node*>& inlined_;
};

class Committer : public Rewriter {
 public:
  using Rewriter::Rewriter;

  void visit(const Node& node) override { node.is_optional ? copy_control(node, {}) : copy(node); }
};

}  // namespace

Function inline_subroutines(const Function& function) {
  const auto inlined = choose_inlined(function);
  return inlined.empty() ? function : eliminate_dead_code(CallInliner(function, inlined).run());
}

Function commit_optional_scopes(const Function& function) {
  const bool has_any = has_node(function, &Node::is_optional);
  return has_any ? eliminate_dead_code(Committer(function).run()) : function;
}

}  // namespace clstats::ir
