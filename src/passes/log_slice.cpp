#include "passes/log_slice.hpp"

#include "ir/rewriter.hpp"
#include "passes/dead_code.hpp"

namespace clstats::ir {
namespace {

bool writes_log(const Node& node) {
  return node.kind == Kind::Log || (node.kind == Kind::Invoke && contains(*node.target, writes_log));
}

class LogSlicer : public Rewriter {
 public:
  explicit LogSlicer(const Function& function) : Rewriter(function) {
    walk(function.body(), [&](const Node& node) { last_ = writes_log(node) ? &node : last_; });
    // The rest of a loop's body comes before its next iteration.
    if (const auto loops = last_ != nullptr ? loops_between(*last_, &function.body()) : std::vector<const Node*>{};
        !loops.empty())
      last_ = loops.back();
  }

  void visit(const Node& node) override {
    if (!is_past_ || is_terminator(node.kind)) {
      copy(node);
    } else {
      bind(node.results, builder().zeros(types_of(node.results)));
    }
    is_past_ |= &node == last_;
  }

  Function slice() {
    visit_until(source().preamble(), nullptr);
    is_past_ = last_ == nullptr;
    visit_until(source().body(), &source().body().terminator());
    return finish({builder().integer(0)});
  }

 private:
  const Node* last_ = nullptr;
  bool is_past_ = false;
};

}  // namespace

Function slice_for_log(const Function& function) { return eliminate_dead_code(LogSlicer(function).slice()); }

}  // namespace clstats::ir
