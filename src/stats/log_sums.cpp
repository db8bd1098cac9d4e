// The product is (mantissa + lost) * 2^twos. It cannot overflow, as each step moves its exponent into `twos`, and
// `lost` gathers each step's rounding error, which a fused multiply-add gives exactly (Graillat's compensated product).
#include "stats/log_sums.hpp"

#include <cmath>
#include <numbers>

#include "ir/real.hpp"

namespace clstats::ir {
namespace {

Monoid scaled_product(Builder& b) {
  return {{b.real(1), b.real(0), b.zero({Scalar::Long})}, [&b](const Values& x, const Values& y) {
            Value product = b.mul(x[0], y[0]);
            Value lost = b.apply(Op::Fma, {x[0], y[0], b.apply(Op::Neg, {product})});
            lost = b.apply(Op::Fma, {x[1], y[0], b.apply(Op::Fma, {x[0], y[1], lost})});
            Value scale = b.apply(Op::Unscaler, {product});
            return Values{b.mul(product, scale), b.mul(lost, scale),
                          b.add(b.add(x[2], y[2]), b.apply(Op::Exponent, {product}))};
          }};
}

}  // namespace

Values sum_logarithms(Builder& b, Value count, const std::function<Factor(Value)>& factor_at) {
  constexpr double kRestOfLn2 = 0x1.abc9e3b39803fp-56;
  const Values product = b.reduce(count, scaled_product(b), [&](Value i) {
    const Factor factor = factor_at(i);
    return Values{factor.value, factor.lost, b.zero({Scalar::Long})};
  });
  // Rounded once, the product does not depend on the order of its factors.
  const Real leading(b, product[0]);
  const Real lost(b, product[1]);
  const Real mantissa = leading + lost;
  const Real excess = (lost - (mantissa - leading)) / mantissa;

  // A mantissa about 1 cannot cancel the powers of two.
  Value is_high = mantissa.like(std::numbers::sqrt2) < mantissa;
  const Real twos = Real(b, b.apply(Op::ToDouble, {product[2]})) + choose(is_high, lost.like(1), lost.like(0));
  Value fraction = b.call("nm_log", Scalar::Double, {choose(is_high, mantissa * 0.5, mantissa).value()});
  const Real sum(b, b.apply(Op::Fma, {twos.value(), b.real(std::numbers::ln2), fraction}));

  // What is lost is added plainly, so it must be a small part of the whole.
  Value is_accurate = b.le(b.apply(Op::Abs, {lost.value()}), (sum.apply(Op::Abs) * 0x1p-20).value());
  return {choose(is_accurate, sum, sum.like(NAN)).value(), (twos * kRestOfLn2 + excess).value()};
}

}  // namespace clstats::ir
