
#include "stats/derivatives.hpp"

#include <algorithm>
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
    const Real onset = rules.arguments.at(k_).onset != nullptr ? evaluate(rules, "d", &Variable::onset) : y_.like(0);
    return choose(flag(0), score, choose(y_.is(0), onset, score * y_));
  }

  /// The derivative in x of `log_tail`, the logarithm of either tail: the density over that tail, with its sign.
  ///
  /// Far out, the difference of their logarithms has no digits left. There it is (1 + u') / u, where u is one over the
  /// score. That is exact for a tail that is a power or an exponential. Taking u' a step of u further out cancels most
  /// of the error of the others, which is about 1 / log_tail^2.
  Real log_steepness(const Rules& rules, Real log_tail) const {
    constexpr double kFarOut = -0x1p16;
    const auto reciprocal_score = [&](Real x) {
      Point moved = at_.with(0, x);
      return 1 / rules.arguments[0].derivative(moved, x, moved[1], moved[2], moved[3], y_);
    };
    const Real x = at_.numbers[0];
    const Real u = reciprocal_score(x);
    // The score points towards the bulk. A step that x cannot resolve goes that way, and so stays in the support.
    const Real least = x.apply(Op::Abs) * choose(u < u.like(0), u.like(-0x1p-51), u.like(0x1p-51));
    const Real other = x + choose(u / least < u.like(1), least, u * -2);
    const Real far = (1 + (reciprocal_score(other) - u) / (other - x)) / u;
    Value is_far = builder_.both(log_tail < x.like(kFarOut), far.apply(Op::IsFinite).value());
    return choose(is_far, far, signed_by_tail((at_.density(true) - log_tail).apply(Op::Exp)));
  }

  /// How fast `probability`, in the tail and on the scale that the flags ask for, changes with x.
  Real steepness(const Rules& rules, Real probability) const {
    return choose(flag(1), log_steepness(rules, probability), signed_by_tail(at_.density(false)));
  }

  Real of_probability(const Rules& rules) {
    if (k_ == 0) return rules.support == Support::Discrete ? y_.like(0) : steepness(rules, y_);
    const Real drift = evaluate(rules, "p", &Variable::drift);
    const Real rate = steepness(rules, y_);
    const auto plain = [&] { return Values{(-rate * drift).value()}; };
    // In a heavy tail the density underflows, and a huge drift brings the product back.
    const auto by_logarithms = [&] {
      const Real log_rate = at_.density(true) - choose(flag(1), y_, y_.like(0));
      const Real size = (log_rate + drift.apply(Op::Abs).apply(Op::Log)).apply(Op::Exp);
      const Real product = signed_by_tail(choose(drift < y_.like(0), size, -size));
      return Values{choose(size.apply(Op::IsFinite).value(), product, y_.like(0)).value()};
    };
    const Real product(builder_, builder_.branch(rate.apply(Op::Abs) < y_.like(0x1p-1000), by_logarithms, plain)[0]);
    return zero_if(drift.is(0), product);
  }

  Real of_quantile(const Rules& rules) {
    const Real probability = std::exchange(at_[0], y_);
    if (k_ > 0) return evaluate(rules, "q", &Variable::drift);
    if (rules.support == Support::Discrete) throw NoDerivative("q" + rules.name, "p");
    return 1 / steepness(rules, probability);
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
