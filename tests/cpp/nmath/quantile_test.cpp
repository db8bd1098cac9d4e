#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <random>

#include "catalogue.hpp"

namespace clstats::nmath {
namespace {

double at(const Function& function, Call call, double x) {
  call.numbers[0] = x;
  return function.evaluate(call);
}

/// Probabilities and shapes over many orders of magnitude: the quantile's neighbours must lie either side of p.
void expect_brackets(const std::string& family, int trials, double decades) {
  const Function& cdf = function("p" + family);
  const Function& quantile = function("q" + family);
  std::mt19937_64 bits(1);
  const auto power_of_ten = [&](double low, double high) {
    return std::pow(10.0, low + (high - low) * 0x1p-64 * static_cast<double>(bits()));
  };
  for (int trial = 0; trial < trials; ++trial) {
    const bool log = trial % 4 > 1;
    const double p = log ? -power_of_ten(-20, 6) : power_of_ten(trial % 8 > 3 ? -300 : -2, 0);
    const Call call = {{p, power_of_ten(-decades, decades), power_of_ten(-decades, decades), power_of_ten(-2, 3)},
                       trial % 2 == 0,
                       log};
    const double x = std::fmax(-DBL_MAX, std::fmin(quantile.evaluate(call), DBL_MAX));
    const double margin = std::fmax(1e-11 * std::abs(x), DBL_MIN);
    const double below = at(cdf, call, x - margin);
    const double above = at(cdf, call, x + margin);
    const double slack = 1e-13 * std::abs(p);
    ASSERT_TRUE(std::fmin(below, above) <= p + slack && p - slack <= std::fmax(below, above))
        << describe(quantile, call) << " = " << x;
  }
}

TEST(Quantiles, CentralSearchesConvergeForExtremeShapes) {
  for (const char* family : {"chisq", "beta", "t", "f"}) expect_brackets(family, 20000, 20);
}

TEST(Quantiles, NoncentralSearchesConverge) {
  for (const char* family : {"nchisq", "nbeta", "nf", "nt"}) expect_brackets(family, 300, 3);
}

TEST(Quantiles, DiscreteOnesInvertTheDistributionFunctionExactly) {
  struct Counts {
    std::string family;
    Numbers numbers;
    double first, last, stride;
  };
  const std::vector<Counts> all = {{"pois", {0, 1e-4}, 0, 40, 1},
                                   {"pois", {0, 30}, 0, 200, 1},
                                   {"pois", {0, 1e12}, 1e12 - 2e7, 1e12 + 2e7, 400001},
                                   {"binom", {0, 40, 0.3}, 0, 39, 1},
                                   {"binom", {0, 1e9, 1 - 1e-8}, 1e9 - 80, 1e9 - 1, 1},
                                   {"geom", {0, 0.2}, 0, 300, 1},
                                   {"geom", {0, 1e-9}, 0, 1e11, 999999937},
                                   {"nbinom", {0, 0.01, 1e-3}, 0, 1e5, 997},
                                   {"nbinom_mu", {0, 7, 20}, 0, 300, 1},
                                   {"hyper", {0, 60, 40, 70}, 30, 59, 1},
                                   {"signrank", {0, 12}, 0, 77, 1},
                                   {"wilcox", {0, 5, 9}, 0, 44, 1}};
  for (const auto& [family, numbers, first, last, stride] : all) {
    const Function& cdf = function("p" + family);
    const Function& quantile = function("q" + family);
    for (int flags = 0; flags < 4; ++flags) {
      const Call call = {numbers, flags % 2 == 0, flags > 1};
      for (double k = first; k <= last; k += stride) {
        const double p = at(cdf, call, k);
        const bool tells_counts_apart = p != at(cdf, call, k - 1) && p != 0 && p != 1;
        if (!tells_counts_apart) continue;
        ASSERT_EQ(at(quantile, call, p), k) << describe(cdf, call) << " at " << k;
      }
    }
  }
}

TEST(Quantiles, DiscreteOnesAreNotMisledByRounding) {
  const Function& qbinom = function("qbinom");
  for (double n = 1; n <= 30; ++n) {
    double ways = 1;
    double cumulative = 0;
    for (double k = 0; k < n; ++k) {
      cumulative += ways / std::exp2(n);
      ways = ways * (n - k) / (k + 1);
      ASSERT_EQ(qbinom.evaluate({{cumulative, n, 0.5}}), k) << n;
      ASSERT_EQ(qbinom.evaluate({{1 - cumulative, n, 0.5}, false}), k) << n;
    }
  }
}

}  // namespace
}  // namespace clstats::nmath
