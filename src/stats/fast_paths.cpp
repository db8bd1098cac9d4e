#include "stats/fast_paths.hpp"

#include <cmath>

#include <numbers>

namespace clstats::ir {
namespace {

Value is_within(Builder& b, Value x, double low, double high) {
  return b.both(b.le(b.real(low), x), b.le(x, b.real(high)));
}

Value is_moderate_scale(Builder& b, Value scale) { return is_within(b, scale, 0x1p-100, 0x1p100); }

/// Of a positive normal number. The library's has no edge cases to test for, but the host cannot evaluate it.
Value ordinary_log(Builder& b, Value x) {
  return is_uniform(x) ? b.apply(Op::Log, {x}) : b.call("nm_log", Scalar::Double, {x});
}

constexpr double kNormalPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

Value standardised(Builder& b, const Values& x) { return b.mul(b.sub(x[0], x[1]), b.div(b.real(1), x[2])); }

}  // namespace

namespace fast_path {

FastPath normal_density(Builder& b, const Values& x) {
  Value z = standardised(b, x);
  // A higher peak would magnify an exponential that has lost its digits to underflow.
  return {b.call("nm_gauss", Scalar::Double, {z, b.mul(b.real(kNormalPeak), b.div(b.real(1), x[2]))}),
          b.both(is_within(b, x[2], 0x1p-10, 0x1p100), b.apply(Op::IsFinite, {z}))};
}

FastPath normal_log_density(Builder& b, const Values& x) {
  Value z = standardised(b, x);
  return {b.apply(Op::Fma, {b.mul(z, b.real(-0.5)), z, b.sub(b.real(std::log(kNormalPeak)), ordinary_log(b, x[2]))}),
          b.both(is_moderate_scale(b, x[2]), b.apply(Op::IsFinite, {z}))};
}

FastPath cauchy_density(Builder& b, const Values& x) {
  Value pi = b.real(std::numbers::pi);
  Value distance = b.sub(x[0], x[1]);
  Value reciprocal = b.apply(Op::Fma, {b.mul(distance, b.div(pi, x[2])), distance, b.mul(pi, x[2])});
  return {b.div(b.real(1), reciprocal),
          b.both(is_moderate_scale(b, x[2]), b.lt(reciprocal, b.real(Factor::kLargest))),
          {reciprocal, b.real(0)}};
}

FastPath cauchy_log_density(Builder& b, const Values& x) {
  FastPath formula = cauchy_density(b, x);
  formula.value = b.apply(Op::Neg, {ordinary_log(b, formula.factor.value)});
  return formula;
}

FastPath bernoulli_mass(Builder& b, const Values& x) {
  Value p = x[2];
  Value succeeds = b.eq(x[0], b.real(1));
  Value q = b.sub(b.real(1), p);
  Value mass = b.select(succeeds, p, q);
  Value is_outcome = b.either(succeeds, b.eq(x[0], b.real(0)));
  return {mass,
          b.both(b.both(is_outcome, is_within(b, p, 0, 1)), b.le(b.real(1 / Factor::kLargest), mass)),
          {mass, b.select(succeeds, b.real(0), b.sub(b.sub(b.real(1), q), p))}};
}

/// log1p(-p) is log(q), and what rounding took from q over q. That happens only where 1 + p is near enough to 1 / q.
FastPath bernoulli_log_mass(Builder& b, const Values& x) {
  FastPath formula = bernoulli_mass(b, x);
  const auto [mass, lost] = formula.factor;
  formula.value = b.add(ordinary_log(b, mass), b.apply(Op::Fma, {lost, x[2], lost}));
  return formula;
}

FastPath logistic(Builder& b, const Values& x) {
  Value direction = b.select(b.ne(x[3], 0), b.real(-1), b.real(1));
  Value against = b.mul(b.sub(x[0], x[1]), b.div(direction, x[2]));
  return {b.div(b.real(1), b.add(b.real(1), b.apply(Op::Exp, {against}))),
          b.both(is_moderate_scale(b, x[2]), b.lt(b.apply(Op::Abs, {against}), b.real(700)))};
}

FastPath logarithm(Builder& b, const Values& x) {
  return {b.apply(Op::Log, x), is_within(b, x[0], 1 / Factor::kLargest, Factor::kLargest), {x[0], b.real(0)}};
}

bool has_one_trial(const Values& x) { return is_constant(x[1], 1); }

}  // namespace fast_path

const FastPathRule& logarithm_fast_path() {
  static constexpr FastPathRule kRule{fast_path::logarithm, 0, 1};
  return kRule;
}

}  // namespace clstats::ir
