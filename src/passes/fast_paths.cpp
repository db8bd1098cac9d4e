#include "passes/fast_paths.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "ir/rewriter.hpp"
#include "ir/sums.hpp"
#include "passes/dead_code.hpp"
#include "passes/tables.hpp"
#include "stats/library.hpp"

namespace clstats::ir {
namespace {

const FastPathRule* rule_for(const Node& node, bool tabulates) {
  const FastPathRule* rule = fast_path_for(node);
  if (rule == nullptr) return nullptr;
  const auto loops = loops_between(node, nullptr);
  for (std::size_t k = 0; k < rule->needs.size(); ++k) {
    Value x = node.operands[k];
    if (rule->needs[k] == 'd' && !(tabulates && depends_only_on_data(x))) return nullptr;
    if (rule->needs[k] == 'i' && (loops.empty() || is_inside(x->block, *loops[0]))) return nullptr;
  }
  return rule;
}

/// The node that makes a sum's terms, if they are logarithms of factors. A factor that R would compute to the same bits
/// is left alone, since a tie can rest on the rounding of its logarithm.
const Node* logarithm_in(const Node& sum) {
  Value term = sum.body().terminator().operands[0];
  if (term->block != &sum.body() || term->node == nullptr) return nullptr;
  if (const FastPathRule* rule = fast_path_for(*term->node)) return rule->power != 0 ? term->node : nullptr;
  const Node* log = defined_by(unguarded(term), Op::Log);
  if (log == nullptr || log->parent != &sum.body() || !rounds_its_own_way(log->operands[0])) return nullptr;
  return term == log->result() || term->node->operands[1] == log->operands[0] ? log : nullptr;
}

/// Whether the statement does nothing unless its operand holds, which is rare.
bool is_alarm(const Node& statement) {
  if (statement.kind != Kind::If) return statement.kind == Kind::Warn;
  return statement.results.empty() && statement.blocks[1]->nodes.size() == 1 &&
         defined_by(statement.operands[0], Op::IsNan) != nullptr;
}

bool has_no_effect(const Node& statement) {
  bool is_plain = true;
  walk(statement, [&](const Node& node) {
    is_plain &= node.kind == Kind::Apply || node.kind == Kind::Read || node.kind == Kind::If ||
                node.kind == Kind::Exit || node.kind == Kind::Yield;
  });
  return is_plain;
}

class FastPathTaker : public Rewriter {
 public:
  FastPathTaker(const Function& function, bool tabulates) : Rewriter(function), b_(builder()), tabulates_(tabulates) {}

  void visit(const Node& node) override {
    if (is_as_written_) return copy(node);
    // The front end asks this of every result, and need not where the formula holds.
    if (node.kind == Kind::Apply && node.op == Op::IsNan && is_nan_.contains(node.operands[0]))
      return bind(node.result(), is_nan_.at(node.operands[0]));
    if (const FastPathRule* rule = rule_for(node, tabulates_)) return branch_to_formula(node, *rule);
    if (is_worth_trying(node, tabulates_)) return try_formulas(node);
    copy(node);
  }

 private:
  void bind_result(const Node& call, const FastPathRule& rule, Value value, Value is_nan) {
    is_nan_[call.result()] = is_nan;
    // This costs nothing, and shows a sum that its terms cannot cancel.
    Value size = b_.apply(Op::Abs, {value});
    bind(call.result(), rule.sign > 0 ? size : rule.sign < 0 ? b_.sub(b_.real(0), size) : value);
  }

  void branch_to_formula(const Node& call, const FastPathRule& rule) {
    const Values x = copies_of(call.operands);
    const FastPath formula = rule.make(b_, x);
    const auto in_short = [&] { return Values{formula.value, b_.boolean(false)}; };
    const auto in_full = [&] {
      Value value = b_.call(call.callee, Scalar::Double, x);
      return Values{value, b_.apply(Op::IsNan, {value})};
    };
    const Values result = b_.branch(formula.holds, in_short, in_full, {.is_likely = true});
    bind_result(call, rule, result[0], result[1]);
  }

  static const FastPathRule& rule_of(const Node& node) {
    return node.kind == Kind::Call ? *fast_path_for(node) : logarithm_fast_path();
  }

  /// One iteration of a sum: its term, whether every formula held with no alarm, and the factor of `logarithm`.
  FastPath try_iteration(const Node& sum, const Node* logarithm, Value index) {
    FastPath iteration{.holds = b_.boolean(true)};
    bind(sum.body().parameters[0], index);
    for (const Node* node : sum.body().nodes) {
      if (node->kind == Kind::Call || node == logarithm) {
        const FastPath formula = rule_of(*node).make(b_, copies_of(node->operands));
        bind_result(*node, rule_of(*node), formula.value, b_.boolean(false));
        iteration.holds = b_.both(iteration.holds, formula.holds);
        if (node == logarithm) iteration.factor = formula.factor;
      } else if (is_alarm(*node)) {
        iteration.holds = b_.both(iteration.holds, b_.invert(copy_of(node->operands[0])));
      } else if (node->kind == Kind::Yield) {
        iteration.value = copy_of(node->operands[0]);
      } else {
        visit(*node);
      }
    }
    return iteration;
  }

  Values try_sum(const Node& sum) {
    Value count = copy_of(sum.operands[0]);
    const Node* logarithm = logarithm_in(sum);
    if (logarithm == nullptr) {
      return b_.reduce(count, monoid_of(sum), [&](Value i) {
        const FastPath iteration = try_iteration(sum, nullptr, i);
        return Values{b_.select(iteration.holds, iteration.value, b_.real(NAN)), b_.real(-0.0)};
      });
    }
    const Values total = sum_logarithms(b_, count, [&](Value i) {
      const FastPath iteration = try_iteration(sum, logarithm, i);
      return Factor{b_.select(iteration.holds, iteration.factor.value, b_.real(NAN)), iteration.factor.lost};
    });
    if (rule_of(*logarithm).power > 0) return total;
    return {b_.sub(b_.real(0), total[0]), b_.sub(b_.real(0), total[1])};
  }

  void try_formulas(const Node& sum) {
    const Values tried = try_sum(sum);
    const auto as_written = [&] {
      is_as_written_ = true;
      copy(sum);
      is_as_written_ = false;
      return copies_of(sum.results);
    };
    Value holds = b_.invert(b_.apply(Op::IsNan, {tried[0]}));
    bind(sum.results, b_.branch(holds, [&] { return tried; }, as_written, {.is_likely = true}));
  }

  Builder& b_;
  bool tabulates_;
  std::map<Value, Value> is_nan_;
  bool is_as_written_ = false;
};

}  // namespace

bool is_worth_trying(const Node& node, bool tabulates) {
  if (!is_compensated_sum(node)) return false;
  const Node* logarithm = logarithm_in(node);
  bool has_formula = false;
  for (const Node* statement : node.body().nodes) {
    if (statement == logarithm || rule_for(*statement, tabulates) != nullptr) {
      has_formula = true;
    } else if (is_check(statement->kind)) {
      if (has_formula) return false;  // it could fail on a value for which the formula does not hold
    } else if (!is_alarm(*statement) && !has_no_effect(*statement)) {
      return false;
    }
  }
  return has_formula;
}

Function take_fast_paths(const Function& function, bool tabulates) {
  const auto has_path = [&](const Node& node) {
    return rule_for(node, tabulates) != nullptr || is_worth_trying(node, tabulates);
  };
  return has_node(function, has_path) ? eliminate_dead_code(FastPathTaker(function, tabulates).run()) : function;
}

}  // namespace clstats::ir
