#include "stats/fast_paths.hpp"

#include <cmath>

#include <numbers>

#include "ir/real.hpp"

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

Real number(Builder& b, Value x) { return {b, x}; }
Real log_of(Real x) { return {x.builder(), ordinary_log(x.builder(), x.value())}; }
Real fma_of(Real a, Real b, Real c) {
  return {a.builder(), a.builder().apply(Op::Fma, {a.value(), b.value(), c.value()})};
}

template <class... More>
Real log_density_of(const std::string& callee, Real x, More... more) {
  Builder& b = x.builder();
  return {b, b.call(callee, Scalar::Double, {x.value(), more.value()..., b.integer(1)})};
}

template <class... More>
Value all_hold(Builder& b, Value first, More... more) {
  ((first = b.both(first, more)), ...);
  return first;
}

Value is_moderate(Real x) { return is_moderate_scale(x.builder(), x.value()); }
Value is_count(Real x) {
  Builder& b = x.builder();
  return b.both(is_within(b, x.value(), 0, 0x1p40), b.eq(x.apply(Op::Floor).value(), x.value()));
}

/// x log(mean / x) + x - mean, by which a log density falls from its peak (Loader, 2000). Its error is a few units in
/// the last place of x - mean, since it gets back what rounding took from the ratio.
Real fall_from_peak(Real x, Real mean) {
  const Real ratio = mean * (1 / choose(x.is(0), x.like(1), x));
  return choose(x.is(0), -mean, fma_of(x, log_of(ratio), x - mean) + fma_of(-ratio, x, mean));
}

/// log(1 + exp(-|z|))
Real soft_excess(Real z) { return (-z.apply(Op::Abs)).apply(Op::Exp).apply(Op::Log1p); }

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

FastPath log_logistic(Builder& b, const Values& x) {
  const Real z = (number(b, x[0]) - number(b, x[1])) *
                 (number(b, b.select(b.ne(x[3], 0), b.real(1), b.real(-1))) / number(b, x[2]));
  return {(z.apply(Op::Min, z.like(0)) - soft_excess(z)).value(),
          b.both(is_moderate_scale(b, x[2]), z.apply(Op::Abs) < z.like(700))};
}

FastPath binomial_log_mass(Builder& b, const Values& x) {
  const Real k(b, x[0]), n(b, x[1]), p(b, x[2]);
  const Real value =
      log_density_of("dbinom", k, n, k / n) + fall_from_peak(k, n * p) + fall_from_peak(n - k, n * (1 - p));
  const Value is_clear = is_within(b, p.value(), 0x1p-100, 1 - 0x1p-53);
  return {value.value(), all_hold(b, is_count(k), is_count(n - k), n.like(0) < n, is_clear)};
}

FastPath poisson_log_mass(Builder& b, const Values& x) {
  const Real k(b, x[0]), mean(b, x[1]);
  return {(log_density_of("dpois", k, k) + fall_from_peak(k, mean)).value(), b.both(is_count(k), is_moderate(mean))};
}

FastPath geometric_log_mass(Builder& b, const Values& x) {
  const Real k(b, x[0]), p(b, x[1]);
  return {fma_of(k, (-p).apply(Op::Log1p), log_of(p)).value(), all_hold(b, is_count(k), is_moderate(p), p < p.like(1))};
}

FastPath exponential_log_density(Builder& b, const Values& x) {
  const Real at(b, x[0]), scale(b, x[1]);
  return {fma_of(-at, 1 / scale, -log_of(scale)).value(), b.both(is_within(b, x[0], 0, 0x1p100), is_moderate(scale))};
}

FastPath gamma_log_density(Builder& b, const Values& x) {
  const Real at(b, x[0]), shape(b, x[1]), scale(b, x[2]);
  const Real peak = log_density_of("dgamma", at.like(1), shape, 1 / shape);
  return {(peak + fall_from_peak(shape, at * (1 / scale)) - log_of(at)).value(),
          all_hold(b, is_within(b, x[0], 0x1p-40, 0x1p40), is_within(b, x[1], 0x1p-20, 0x1p12), is_moderate(scale))};
}

FastPath chi_squared_log_density(Builder& b, const Values& x) {
  return gamma_log_density(b, {x[0], b.mul(x[1], b.real(0.5)), b.real(2)});
}

/// The terms cancel, so the shapes must be small.
FastPath beta_log_density(Builder& b, const Values& x) {
  const Real at(b, x[0]), first(b, x[1]), second(b, x[2]);
  const Real constant(b, b.call("lbeta", Scalar::Double, {x[1], x[2]}));
  return {fma_of(first - 1, log_of(at), fma_of(second - 1, (-at).apply(Op::Log1p), -constant)).value(),
          all_hold(b, is_within(b, x[0], 0x1p-100, 1 - 0x1p-53), is_within(b, x[1], 0x1p-20, 64),
                   is_within(b, x[2], 0x1p-20, 64))};
}

FastPath lognormal_log_density(Builder& b, const Values& x) {
  Value logarithm = b.apply(Op::Log, {x[0]});
  const FastPath normal = normal_log_density(b, {logarithm, x[1], x[2]});
  return {b.sub(normal.value, logarithm), normal.holds};
}

FastPath student_log_density(Builder& b, const Values& x) {
  const Real at(b, x[0]), df(b, x[1]);
  return {fma_of(-0.5 * (df + 1), (at * at * (1 / df)).apply(Op::Log1p), log_density_of("dt", at.like(0), df)).value(),
          b.both(at.apply(Op::Abs) < at.like(0x1p100), is_moderate(df))};
}

FastPath logistic_log_density(Builder& b, const Values& x) {
  const Real z(b, standardised(b, x));
  return {(-(z.apply(Op::Abs) + 2 * soft_excess(z) + log_of({b, x[2]}))).value(),
          b.both(is_moderate_scale(b, x[2]), b.apply(Op::IsFinite, {z.value()}))};
}

FastPath weibull_log_density(Builder& b, const Values& x) {
  const Real at(b, x[0]), shape(b, x[1]), scale(b, x[2]);
  const Real logarithm = log_of(at / scale);
  return {(log_of(shape / scale) + fma_of(shape - 1, logarithm, -(shape * logarithm).apply(Op::Exp))).value(),
          all_hold(b, is_moderate(at), is_within(b, x[1], 0x1p-20, 32), is_moderate(scale),
                   shape * logarithm < at.like(16))};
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
