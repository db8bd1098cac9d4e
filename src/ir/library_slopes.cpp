// A family of distributions states two things of each argument, and all four of its functions follow from them:
//
//   its *score*, the derivative of the log density        gives d<family>
//   its *drift*, how fast it moves any given quantile     gives p<family>, q<family> and r<family> in that parameter
//
// In x, a distribution function's derivative is the density, and a quantile's is one over it.
#include "ir/library_slopes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "ir/derivatives.hpp"

namespace clstats::ir {
namespace {

template <class... More>
Real call(const std::string& callee, Real x, More... more) {
  return {x.builder(), x.builder().call(callee, Scalar::Double, {x.value(), more.value()...})};
}

Real log(Real x) { return x.apply(Op::Log); }
Real log1p(Real x) { return x.apply(Op::Log1p); }
Real exp(Real x) { return x.apply(Op::Exp); }
Real digamma(Real x) { return call("digamma", x); }
/// The derivative of `weight * log(x)`, which is zero for no weight even at zero.
Real weighted(Real weight, Real x) { return zero_if(weight.is(0), weight / x); }

/// A function's numbers in the library's order. Those that it lacks repeat its last.
struct Point {
  Real& operator[](std::size_t k) { return numbers[std::min(k, numbers.size() - 1)]; }
  Point with(std::size_t k, Real value) const {
    Point moved = *this;
    moved[k] = value;
    return moved;
  }

  Real density(bool as_log) const {
    Builder& builder = numbers[0].builder();
    Values operands;
    for (const Real number : numbers) operands.push_back(number.value());
    operands.push_back(builder.integer(as_log ? 1 : 0));
    return {builder, builder.call("d" + family, Scalar::Double, operands)};
  }

  /// The density with number `k` raised by `step`, over the density here.
  Real ratio(std::size_t k, double step) const { return exp(with(k, numbers[k] + step).density(true) - density(true)); }

  /// The score in number `k` by a central difference of fourth order, where it has no closed form. The log density
  /// must be smooth over `scale`.
  Real differenced(std::size_t k, Real scale) const {
    const Real step = scale * 0x1p-10;
    const auto rise = [&](Real by) {
      return with(k, numbers[k] + by).density(true) - with(k, numbers[k] - by).density(true);
    };
    return (8 * rise(step) - rise(2 * step)) / (12 * step);
  }

  std::string family;
  std::vector<Real> numbers;
};

using Formula = Real (*)(const Point& at, Real x, Real a, Real b, Real c, Real y);

struct Variable {
  std::string name;
  Formula slope = nullptr;  ///< for a family, the score
  Formula drift = nullptr;
};

enum class Support : std::uint8_t { Continuous, Discrete };

struct Rules {
  std::string name;  ///< R's, after any prefix
  std::vector<Variable> arguments;
  Support support = Support::Continuous;
};

// clang-format off
/// A formula in the first argument x, the next three a, b and c, and the result y.
#define OF(e) []([[maybe_unused]] const Point& at, [[maybe_unused]] Real x, [[maybe_unused]] Real a, \
                 [[maybe_unused]] Real b, [[maybe_unused]] Real c, [[maybe_unused]] Real y) -> Real { return (e); }
/// A family with a location a and a scale b, by the score of its standard form at z.
#define LOCATED(location, scale, score) \
  {{"x", OF([](Real z) { return (score); }((x - a) / b) / b)}, \
   {location, OF(-[](Real z) { return (score); }((x - a) / b) / b), OF(x.like(1))}, \
   {scale, OF([](Real z) { return -1 - z * (score); }((x - a) / b) / b), OF((x - a) / b)}}

Real weibull_excess(Real x, Real shape, Real scale) { return (x / scale).apply(Op::Pow, shape) - 1; }
Real fisher_share(Real x, Real m, Real n) { return (1 + m / n) / (1 + m * x / n); }
Real unit_or(Real x) { return x.apply(Op::Abs).apply(Op::Max, x.like(1)); }

/// The mean count of the Poisson mixture behind a noncentral F, given x, over half its noncentrality.
Real fisher_mixing(Real x, Real m, Real n, Real ncp) {
  return Point{"nbeta", {m * x / (m * x + n), m / 2, n / 2, ncp}}.ratio(1, 1);
}

const std::map<std::string, Rules>& families() {
  using enum Support;
  static const std::map<std::string, Rules> kFamilies{
    {"norm", {"norm", LOCATED("mean", "sd", -z)}},
    {"cauchy", {"cauchy", LOCATED("location", "scale", -2 * z / (1 + z * z))}},
    {"logis", {"logis", LOCATED("location", "scale", -(z / 2).apply(Op::Tanh))}},
    {"unif", {"unif", {{"x", OF(x.like(0))},
                       {"min", OF(1 / (b - a)), OF((b - x) / (b - a))},
                       {"max", OF(1 / (a - b)), OF((x - a) / (b - a))}}}},
    {"lnorm", {"lnorm", {{"x", OF(((a - log(x)) / (b * b) - 1) / x)},
                         {"meanlog", OF((log(x) - a) / (b * b)), OF(x)},
                         {"sdlog", OF(((log(x) - a) * (log(x) - a) / (b * b) - 1) / b), OF(x * (log(x) - a) / b)}}}},
    {"exp", {"exp", {{"x", OF(-1 / a)}, {"rate", OF((x / a - 1) / a), OF(x / a)}}}},
    {"weibull", {"weibull", {{"x", OF(weighted(a - 1, x) - a / b * (x / b).apply(Op::Pow, a - 1))},
                             {"shape", OF(1 / a - log(x / b) * weibull_excess(x, a, b)), OF(zero_if(x.is(0), -x * log(x / b) / a))},
                             {"scale", OF(a / b * weibull_excess(x, a, b)), OF(x / b)}}}},
    {"gamma", {"gamma", {{"x", OF(weighted(a - 1, x) - 1 / b)},
                         {"shape", OF(log(x / b) - digamma(a))},
                         {"scale", OF((x / b - a) / b), OF(x / b)}}}},
    {"chisq", {"chisq", {{"x", OF(weighted(a / 2 - 1, x) - 0.5)}, {"df", OF((log(x / 2) - digamma(a / 2)) / 2)}}}},
    {"beta", {"beta", {{"x", OF(weighted(a - 1, x) - weighted(b - 1, 1 - x))},
                       {"shape1", OF(log(x) + (digamma(a + b) - digamma(a)))},
                       {"shape2", OF(log1p(-x) + (digamma(a + b) - digamma(b)))}}}},
    {"t", {"t", {{"x", OF(-x * (1 + 1 / a) / (1 + x * x / a))},
                 {"df", OF((digamma((a + 1) / 2) - digamma(a / 2) - log1p(x * x / a) + (x * x - 1) / (a + x * x)) / 2)}}}},
    {"f", {"f", {{"x", OF(weighted(a / 2 - 1, x) - a / 2 * fisher_share(x, a, b))},
                 {"df1", OF((digamma((a + b) / 2) - digamma(a / 2) - log1p(b / (a * x)) + (1 - x) / (1 + a * x / b)) / 2)},
                 {"df2", OF((digamma((a + b) / 2) - digamma(b / 2) - log1p(a * x / b) + a * (x - 1) / (b + a * x)) / 2)}}}},
    // These three are Poisson mixtures, whose mean count given x is a ratio of densities.
    {"nchisq", {"chisq", {{"x", OF((a / 2 - 1 + b / 2 * at.ratio(1, 2)) / x - 0.5)},
                          {"df", OF(at.differenced(1, a))},
                          {"ncp", OF((at.ratio(1, 2) - 1) / 2)}}}},
    {"nbeta", {"beta", {{"x", OF((a - 1 + c / 2 * at.ratio(1, 1)) / x - weighted(b - 1, 1 - x))},
                        {"shape1", OF(at.differenced(1, a))},
                        {"shape2", OF(at.differenced(2, b))},
                        {"ncp", OF((at.ratio(1, 1) - 1) / 2)}}}},
    {"nf", {"f", {{"x", OF((a / 2 - 1) / x - a / 2 * fisher_share(x, a, b) + c / 2 * fisher_mixing(x, a, b, c) / (x + a * x * x / b))},
                  {"df1", OF(at.differenced(1, a))},
                  {"df2", OF(at.differenced(2, b))},
                  {"ncp", OF((fisher_mixing(x, a, b, c) - 1) / 2)}}}},
    {"nt", {"t", {{"x", OF(at.differenced(0, unit_or(x)))},
                  {"df", OF(at.differenced(1, a))},
                  {"ncp", OF(at.differenced(2, unit_or(b)))}}}},
    {"binom", {"binom", {{"x"}, {"size"}, {"prob", OF(weighted(x, b) - weighted(a - x, 1 - b))}}, Discrete}},
    {"pois", {"pois", {{"x"}, {"lambda", OF(weighted(x, a) - 1)}}, Discrete}},
    {"geom", {"geom", {{"x"}, {"prob", OF(1 / a - weighted(x, 1 - a))}}, Discrete}},
    {"nbinom", {"nbinom", {{"x"},
                           {"size", OF(digamma(x + a) - digamma(a) + log(b))},
                           {"prob", OF(a / b - weighted(x, 1 - b))}}, Discrete}},
    {"nbinom_mu", {"nbinom", {{"x"},
                              {"size", OF(digamma(x + a) - digamma(a) - log1p(b / a) + (b - x) / (a + b))},
                              {"mu", OF(weighted(x, b) - (1 + x / a) / (1 + b / a))}}, Discrete}},
    {"hyper", {"hyper", {{"x"}, {"m"}, {"n"}, {"k"}}, Discrete}},
    {"signrank", {"signrank", {{"x"}, {"n"}}, Discrete}},
    {"wilcox", {"wilcox", {{"x"}, {"m"}, {"n"}}, Discrete}},
  };
  return kFamilies;
}

Real log_choose_slope(Real n, Real k) { return digamma(n + 1) - digamma(n - k.apply(Op::Rint) + 1); }

/// In the modified Bessel functions, b is 2 if they are scaled and otherwise 1.
const std::map<std::string, Rules>& special_functions() {
  constexpr double kPi = std::numbers::pi;
  static const std::map<std::string, Rules> kFunctions{
    {"gammafn", {"gamma", {{"x", OF(y * digamma(x))}}}},
    {"lgammafn", {"lgamma", {{"x", OF(digamma(x))}}}},
    {"lgamma1p", {"lfactorial", {{"x", OF(digamma(x + 1))}}}},
    {"digamma", {"digamma", {{"x", OF(call("trigamma", x))}}}},
    {"trigamma", {"trigamma", {{"x", OF(call("psigamma", x, x.like(2)))}}}},
    {"psigamma", {"psigamma", {{"x", OF(call("psigamma", x, a.apply(Op::Rint) + 1))}, {"deriv"}}}},
    {"beta", {"beta", {{"a", OF(y * (digamma(x) - digamma(x + a)))}, {"b", OF(y * (digamma(a) - digamma(x + a)))}}}},
    {"lbeta", {"lbeta", {{"a", OF(digamma(x) - digamma(x + a))}, {"b", OF(digamma(a) - digamma(x + a))}}}},
    {"choose", {"choose", {{"n", OF(y * log_choose_slope(x, a))}, {"k"}}}},
    {"lchoose", {"lchoose", {{"n", OF(log_choose_slope(x, a))}, {"k"}}}},
    {"nm_sinpi", {"sinpi", {{"x", OF(kPi * call("nm_cospi", x))}}}},
    {"nm_cospi", {"cospi", {{"x", OF(-kPi * call("nm_sinpi", x))}}}},
    {"nm_tanpi", {"tanpi", {{"x", OF(kPi * (1 + y * y))}}}},
    {"bessel_i", {"besselI", {{"x", OF(y * (weighted(a, x) - (b - 1)) + call("bessel_i", x, a + 1, b))}, {"nu"}}}},
    {"bessel_k", {"besselK", {{"x", OF(y * (weighted(a, x) + (b - 1)) - call("bessel_k", x, a + 1, b))}, {"nu"}}}},
    {"bessel_j", {"besselJ", {{"x", OF(y * weighted(a, x) - call("bessel_j", x, a + 1))}, {"nu"}}}},
    {"bessel_y", {"besselY", {{"x", OF(y * weighted(a, x) - call("bessel_y", x, a + 1))}, {"nu"}}}},
    {"fround", {"round", {{"x", OF(x.like(0))}, {"digits"}}}},
    {"fprec", {"signif", {{"x", OF(x.like(0))}, {"digits"}}}},
    {"ptukey", {"ptukey", {{"q"}, {"nranges"}, {"nmeans"}, {"df"}}}},
    {"qtukey", {"qtukey", {{"p"}, {"nranges"}, {"nmeans"}, {"df"}}}},
  };
  return kFunctions;
}
// clang-format on

#undef LOCATED
#undef OF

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

  Real slope(const std::string& callee) {
    static const std::map<std::string, std::string> kPairedDraws{{"draw_uniform", "runif"}, {"draw_normal", "rnorm"}};
    if (const auto special = special_functions().find(callee); special != special_functions().end()) {
      return evaluate(special->second, "", &Variable::slope);
    }
    const std::string& name = kPairedDraws.contains(callee) ? kPairedDraws.at(callee) : callee;
    const auto family = families().find(name.substr(1));
    if (family == families().end()) throw NoDerivative(name, "number " + std::to_string(k_ + 1));
    at_.family = family->first;
    switch (name[0]) {
      case 'd': return of_density(family->second);
      case 'p': return of_probability(family->second);
      case 'q': return of_quantile(family->second);
      default: return evaluate(family->second, "r", &Variable::drift);
    }
  }

 private:
  Real evaluate(const Rules& rules, const std::string& prefix, Formula Variable::*which) {
    const Variable& variable = rules.arguments.at(k_);
    if (variable.*which == nullptr) throw NoDerivative(prefix + rules.name, variable.name);
    return (variable.*which)(at_, at_[0], at_[1], at_[2], at_[3], y_);
  }

  Value flag(std::size_t k) const { return builder_.ne(flags_.at(k), 0); }
  Real signed_by_tail(Real slope) const { return choose(flag(0), slope, -slope); }

  Real of_density(const Rules& rules) {
    const Real score = evaluate(rules, "d", &Variable::slope);
    // A count's probability can leave zero at a slope, which the score cannot tell. That is left as NaN.
    Value vanishes = y_.is(0);
    if (rules.support == Support::Discrete) vanishes = builder_.both(vanishes, builder_.invert(is_infinite(score)));
    return choose(flag(0), score, zero_if(vanishes, score * y_));
  }

  Value is_infinite(Real x) const { return x.apply(Op::Abs).is(INFINITY); }

  /// How fast `probability`, in the tail and on the scale that the flags ask for, changes with x.
  Real steepness(Real probability) const {
    return signed_by_tail(choose(flag(1), exp(at_.density(true) - probability), at_.density(false)));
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

Real library_slope(const Node& call, const Values& operands, Real result, std::size_t k) {
  return LibraryCall(call, operands, result, k).slope(call.callee);
}

}  // namespace clstats::ir
