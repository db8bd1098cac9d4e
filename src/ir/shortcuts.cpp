#include "ir/shortcuts.hpp"

#include <cmath>
#include <map>
#include <numbers>

#include "ir/prune.hpp"
#include "ir/rewriter.hpp"

namespace clstats::ir {
namespace {

struct Shortcut {
  Value value = nullptr;
  Value holds = nullptr;  ///< then the value is not NaN
  int sign = 0;           ///< of the function wherever it is defined, if it has only one
};

class Shortcutter : public Rewriter {
 public:
  explicit Shortcutter(const Function& function) : Rewriter(function), b_(builder()) {}

  void visit(const Node& node) override {
    // The front end asks this of every result, and need not where the formula holds.
    if (node.kind == Kind::Apply && node.op == Op::IsNan && is_nan_.contains(node.operands[0]))
      return bind(node.result(), is_nan_.at(node.operands[0]));
    const Values x = node.kind == Kind::Call ? copies_of(node.operands) : Values{};
    const Shortcut shortcut = node.kind == Kind::Call ? shortcut_for(node.callee, x) : Shortcut{};
    if (shortcut.value == nullptr) return copy(node);

    const auto in_full = [&] {
      Value value = b_.call(node.callee, Scalar::Double, x);
      return Values{value, b_.apply(Op::IsNan, {value})};
    };
    const Values result = b_.branch(
        shortcut.holds,
        [&] {
          return Values{shortcut.value, b_.boolean(false)};
        },
        in_full);
    is_nan_[node.result()] = result[1];
    // This costs nothing, and shows a sum that its terms cannot cancel.
    Value size = b_.apply(Op::Abs, {result[0]});
    bind(node.result(), shortcut.sign > 0 ? size : shortcut.sign < 0 ? b_.sub(b_.real(0), size) : result[0]);
  }

 private:
  Shortcut shortcut_for(const std::string& callee, const Values& x) {
    const Literal* flag = x.empty() ? nullptr : constant_of(x.back());
    if (flag == nullptr) return {};
    const bool gives_log = flag->bits != 0;
    if (callee == "dnorm") return normal_density(x[0], x[1], x[2], gives_log);
    if (callee == "dcauchy") return cauchy_density(x[0], x[1], x[2], gives_log);
    if (callee == "dbinom" && x[1] == b_.real(1)) return bernoulli_mass(x[0], x[2], gives_log);
    if (callee == "plogis" && !gives_log) return logistic(x[0], x[1], x[2], b_.ne(x[3], 0));
    return {};
  }

  Value is_within(Value x, double low, double high) { return b_.both(b_.le(b_.real(low), x), b_.le(x, b_.real(high))); }
  Value fma(Value x, Value y, Value z) { return b_.apply(Op::Fma, {x, y, z}); }

  /// Of a positive normal number. The library's has no edge cases to test for, but the host cannot evaluate it.
  Value log(Value x) { return is_uniform(x) ? b_.apply(Op::Log, {x}) : b_.call("nm_log", Scalar::Double, {x}); }

  Shortcut normal_density(Value x, Value mean, Value sd, bool gives_log) {
    const double peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    Value inverse = b_.div(b_.real(1), sd);
    Value z = b_.mul(b_.sub(x, mean), inverse);
    Value value = gives_log ? fma(b_.mul(z, b_.real(-0.5)), z, b_.sub(b_.real(std::log(peak)), log(sd)))
                            : b_.call("nm_gauss", Scalar::Double, {z, b_.mul(b_.real(peak), inverse)});
    // A higher peak would magnify an exponential that has lost its digits to underflow.
    Value is_regular = is_within(sd, gives_log ? 0x1p-100 : 0x1p-10, 0x1p100);
    return {value, b_.both(is_regular, b_.apply(Op::IsFinite, {z})), gives_log ? 0 : 1};
  }

  Shortcut cauchy_density(Value x, Value location, Value scale, bool gives_log) {
    Value pi = b_.real(std::numbers::pi);
    Value distance = b_.sub(x, location);
    Value reciprocal = fma(b_.mul(distance, b_.div(pi, scale)), distance, b_.mul(pi, scale));
    return {gives_log ? b_.apply(Op::Neg, {log(reciprocal)}) : b_.div(b_.real(1), reciprocal),
            b_.both(is_within(scale, 0x1p-100, 0x1p100), b_.lt(reciprocal, b_.real(0x1p1000))), gives_log ? 0 : 1};
  }

  Shortcut bernoulli_mass(Value x, Value p, bool gives_log) {
    Value one = b_.real(1);
    Value succeeds = b_.eq(x, one);
    Value q = b_.sub(one, p);
    Value mass = b_.select(succeeds, p, q);
    Value holds =
        b_.both(b_.either(succeeds, b_.eq(x, b_.real(0))), b_.both(b_.le(b_.real(0x1p-1000), p), b_.lt(p, one)));
    if (!gives_log) return {mass, holds, 1};
    // log1p(-p) is log(q), and what rounding took from q over q. Rounding happens only where 1 + p is near enough to 1
    // / q.
    Value lost = b_.select(succeeds, b_.real(0), b_.sub(b_.sub(one, q), p));
    return {b_.add(log(mass), fma(lost, p, lost)), holds, -1};
  }

  Shortcut logistic(Value x, Value location, Value scale, Value is_lower_tail) {
    Value against = b_.mul(b_.sub(x, location), b_.div(b_.select(is_lower_tail, b_.real(-1), b_.real(1)), scale));
    return {b_.div(b_.real(1), b_.add(b_.real(1), b_.apply(Op::Exp, {against}))),
            b_.both(is_within(scale, 0x1p-100, 0x1p100), b_.lt(b_.apply(Op::Abs, {against}), b_.real(700))), 1};
  }

  Builder& b_;
  std::map<Value, Value> is_nan_;
};

}  // namespace

Function take_shortcuts(const Function& function) { return prune(Shortcutter(function).run()); }

}  // namespace clstats::ir
