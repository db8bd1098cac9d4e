
#include "stats/derivatives.hpp"

#include <algorithm>
#include <cmath>

#include <utility>

#include "stats/library.hpp"

namespace clstats::ir {
namespace {

/// One call, of which the derivative in number `k` is wanted.
class LibraryCall {
 public:
  LibraryCall(const Node& node, const Values& operands, Real result, std::size_t k)
      : builder_(result.builder()), y_(result), k_(k) {
    for (Value operand : operands) {
      if (operand->type.scalar == Scalar::Double) {
        at_.numbers.emplace_back(builder_, operand);
      } else {
        flags_.push_back(operand);
      }
    }
    // A draw stands for x, in the place of its stream.
    if (node.style == CallStyle::Plain) return;
    k_ = k + 1 - flags_.size();
    at_.numbers.insert(at_.numbers.begin(), result);
  }

  Real derivative(const std::string& callee) {
    const LibraryFunction* function = find_library_function(callee);
    if (function == nullptr) throw NoDerivative(callee, "number " + std::to_string(k_ + 1));
    const Rules& rules = *function->rules;
    at_.family = function->family;
    switch (function->role) {
      case Role::Special: return evaluate(rules, "", &Variable::derivative);
      case Role::Density: return of_density(rules);
      case Role::Probability: return of_probability(rules);
      case Role::Quantile: return of_quantile(rules);
      default: return evaluate(rules, "r", &Variable::drift);
    }
  }

 private:
  Real evaluate(const Rules& rules, const std::string& prefix, Formula Variable::*which) {
    const Variable& variable = rules.arguments.at(k_);
    if (variable.*which == nullptr) throw NoDerivative(prefix + rules.name, variable.name);
    return (variable.*which)(at_, at_[0], at_[1], at_[2], at_[3], y_);
  }

  Value flag(std::size_t k) const { return builder_.ne(flags_.at(k), 0); }
  Real signed_by_tail(Real derivative) const { return choose(flag(0), derivative, -derivative); }

  Real of_density(const Rules& rules) {
    const Real score = evaluate(rules, "d", &Variable::derivative);
    // A count's probability can leave zero at a derivative, which the score cannot tell. That is left as NaN.
    Value vanishes = y_.is(0);
    if (rules.support == Support::Discrete) vanishes = builder_.both(vanishes, builder_.invert(is_infinite(score)));
    return choose(flag(0), score, zero_if(vanishes, score * y_));
  }

  Value is_infinite(Real x) const { return x.apply(Op::Abs).is(INFINITY); }

  /// How fast `probability`, in the tail and on the scale that the flags ask for, changes with x.
  Real steepness(Real probability) const {
    return signed_by_tail(choose(flag(1), (at_.density(true) - probability).apply(Op::Exp), at_.density(false)));
  }

  Real of_probability(const Rules& rules) {
    if (k_ == 0) return rules.support == Support::Discrete ? y_.like(0) : steepness(y_);
    const Real drift = evaluate(rules, "p", &Variable::drift);
    const Real rate = steepness(y_);
    return zero_if(builder_.either(rate.is(0), drift.is(0)), -rate * drift);
  }

  Real of_quantile(const Rules& rules) {
    const Real probability = std::exchange(at_[0], y_);
    if (k_ > 0) return evaluate(rules, "q", &Variable::drift);
    if (rules.support == Support::Discrete) throw NoDerivative("q" + rules.name, "p");
    return 1 / steepness(probability);
  }

  Builder& builder_;
  Point at_;
  Values flags_;
  Real y_;
  std::size_t k_;
};

}  // namespace

Real library_derivative(const Node& call, const Values& operands, Real result, std::size_t k) {
  return LibraryCall(call, operands, result, k).derivative(call.callee);
}

}  // namespace clstats::ir
