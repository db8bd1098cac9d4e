#include "stats/library.hpp"

#include <map>
#include <numbers>
#include <unordered_map>

namespace clstats::ir {
namespace {

template <class... More>
Real call(const std::string& callee, Real x, More... more) {
  return {x.builder(), x.builder().call(callee, Scalar::Double, {x.value(), more.value()...})};
}

Real log(Real x) { return x.apply(Op::Log); }
Real log1p(Real x) { return x.apply(Op::Log1p); }
Real digamma(Real x) { return call("digamma", x); }
/// The derivative of `weight * log(x)`, which is zero for no weight even at zero.
Real weighted(Real weight, Real x) { return zero_if(weight.is(0), weight / x); }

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
  using enum Method;
  using namespace fast_path;
  static const std::map<std::string, Rules> kFamilies{
    {"norm", {"norm", LOCATED("mean", "sd", -z), Continuous, ClosedForm,
                 {{normal_density, 1}, {normal_log_density}}}},
    {"cauchy", {"cauchy", LOCATED("location", "scale", -2 * z / (1 + z * z)), Continuous, ClosedForm,
                 {{cauchy_density, 1}, {cauchy_log_density, 0, -1}}}},
    {"logis", {"logis", LOCATED("location", "scale", -(z / 2).apply(Op::Tanh)), Continuous, ClosedForm,
                 {.probability = {logistic, 1}}}},
    {"unif", {"unif", {{"x", OF(x.like(0))},
                       {"min", OF(1 / (b - a)), OF((b - x) / (b - a))},
                       {"max", OF(1 / (a - b)), OF((x - a) / (b - a))}}, Continuous, ClosedForm}},
    {"lnorm", {"lnorm", {{"x", OF(((a - log(x)) / (b * b) - 1) / x)},
                         {"meanlog", OF((log(x) - a) / (b * b)), OF(x)},
                         {"sdlog", OF(((log(x) - a) * (log(x) - a) / (b * b) - 1) / b), OF(x * (log(x) - a) / b)}}, Continuous, ClosedForm}},
    {"exp", {"exp", {{"x", OF(-1 / a)}, {"rate", OF((x / a - 1) / a), OF(x / a)}}, Continuous, ClosedForm}},
    {"weibull", {"weibull", {{"x", OF(weighted(a - 1, x) - a / b * (x / b).apply(Op::Pow, a - 1))},
                             {"shape", OF(1 / a - log(x / b) * weibull_excess(x, a, b)), OF(zero_if(x.is(0), -x * log(x / b) / a))},
                             {"scale", OF(a / b * weibull_excess(x, a, b)), OF(x / b)}}, Continuous, ClosedForm}},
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
    {"binom", {"binom", {{"x"}, {"size"}, {"prob", OF(weighted(x, b) - weighted(a - x, 1 - b))}}, Discrete, SeriesAndSearch,
               {{bernoulli_mass, 1, 0, has_one_trial}, {bernoulli_log_mass, -1, 1, has_one_trial}}}},
    {"pois", {"pois", {{"x"}, {"lambda", OF(weighted(x, a) - 1)}}, Discrete}},
    {"geom", {"geom", {{"x"}, {"prob", OF(1 / a - weighted(x, 1 - a))}}, Discrete, ClosedForm}},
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

Real log_choose_derivative(Real n, Real k) { return digamma(n + 1) - digamma(n - k.apply(Op::Rint) + 1); }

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
    {"choose", {"choose", {{"n", OF(y * log_choose_derivative(x, a))}, {"k"}}}},
    {"lchoose", {"lchoose", {{"n", OF(log_choose_derivative(x, a))}, {"k"}}}},
    {"nm_sinpi", {"sinpi", {{"x", OF(kPi * call("nm_cospi", x))}}}},
    {"nm_cospi", {"cospi", {{"x", OF(-kPi * call("nm_sinpi", x))}}}},
    {"nm_tanpi", {"tanpi", {{"x", OF(kPi * (1 + y * y))}}}},
    {"bessel_i", {"besselI", {{"x", OF(y * (weighted(a, x) - (b - 1)) + call("bessel_i", x, a + 1, b))}, {"nu"}}}},
    {"bessel_k", {"besselK", {{"x", OF(y * (weighted(a, x) + (b - 1)) - call("bessel_k", x, a + 1, b))}, {"nu"}}}},
    {"bessel_j", {"besselJ", {{"x", OF(y * weighted(a, x) - call("bessel_j", x, a + 1))}, {"nu"}}}},
    {"bessel_y", {"besselY", {{"x", OF(y * weighted(a, x) - call("bessel_y", x, a + 1))}, {"nu"}}}},
    {"fround", {"round", {{"x", OF(x.like(0))}, {"digits"}}}},
    {"fprec", {"signif", {{"x", OF(x.like(0))}, {"digits"}}}},
    {"ptukey", {"ptukey", {{"q"}, {"nranges"}, {"nmeans"}, {"df"}}, {}, {}, {}, 1000}},
    {"qtukey", {"qtukey", {{"p"}, {"nranges"}, {"nmeans"}, {"df"}}, {}, {}, {}, 5000}},
  };
  return kFunctions;
}
// clang-format on

#undef LOCATED
#undef OF

}  // namespace

const LibraryFunction* find_library_function(const std::string& name) {
  static const auto kFunctions = [] {
    std::unordered_map<std::string, LibraryFunction> functions;
    for (const auto& [special, rules] : special_functions()) functions[special] = {&rules, Role::Special};
    for (const auto& [family, rules] : families()) {
      functions["d" + family] = {&rules, Role::Density, family};
      functions["p" + family] = {&rules, Role::Probability, family};
      functions["q" + family] = {&rules, Role::Quantile, family};
      functions["r" + family] = {&rules, Role::Generator, family};
    }
    functions["draw_uniform"] = functions.at("runif");
    functions["draw_normal"] = functions.at("rnorm");
    return functions;
  }();
  const auto found = kFunctions.find(name);
  return found != kFunctions.end() ? &found->second : nullptr;
}

int library_cost(const Node& call) {
  constexpr int kFormula = 60, kDraw = 300, kSeries = 1000, kSearch = 5000;
  if (call.style == CallStyle::Generator) return kDraw;
  const LibraryFunction* function = find_library_function(call.callee);
  if (function == nullptr || function->rules->method == Method::ClosedForm) return kFormula;
  if (function->role == Role::Special) return function->rules->special_cost.value_or(kFormula);
  return function->role == Role::Quantile ? kSearch : function->role == Role::Probability ? kSeries : kFormula;
}

const FastPathRule* fast_path_for(const Node& node) {
  const LibraryFunction* function = node.kind == Kind::Call ? find_library_function(node.callee) : nullptr;
  const Literal* gives_log = function != nullptr ? constant_of(node.operands.back()) : nullptr;
  if (gives_log == nullptr) return nullptr;
  const FastPaths& paths = function->rules->fast_paths;
  const FastPathRule* rule = nullptr;
  if (function->role == Role::Density) rule = gives_log->bits != 0 ? &paths.log_density : &paths.density;
  if (function->role == Role::Probability && gives_log->bits == 0) rule = &paths.probability;
  if (rule == nullptr || rule->make == nullptr) return nullptr;
  return rule->applies == nullptr || rule->applies(node.operands) ? rule : nullptr;
}

}  // namespace clstats::ir
