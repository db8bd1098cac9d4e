#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <set>

#include "catalogue.hpp"
#include "replay/nmath.hpp"

namespace clstats::nmath {
namespace {

using Words = std::array<uint, 4>;

Words words(philox_words block) { return {block.x, block.y, block.z, block.w}; }

TEST(Philox, GivesThePublishedKnownAnswers) {
  EXPECT_EQ(words(philox4x32({0, 0, 0, 0}, 0)), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(words(philox4x32({~0U, ~0U, ~0U, ~0U}, UINT64_MAX)),
            (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(words(philox4x32({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822)),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Philox, EveryBitOfAPlaceHasItsOwnBitOfTheCounter) {
  std::set<Words> blocks = {words(rng_block(1, 0, 0, 0, 0))};
  for (int bit = 0; bit < 31; ++bit) blocks.insert(words(rng_block(1, 1 << bit, 0, 0, 0)));
  for (int bit = 0; bit < 40; ++bit) blocks.insert(words(rng_block(1, 0, std::int64_t{1} << bit, 0, 0)));
  for (int bit = 0; bit < 31; ++bit) blocks.insert(words(rng_block(1, 0, 0, 1 << bit, 0)));
  for (int bit = 0; bit < 24; ++bit) blocks.insert(words(rng_block(1, 0, 0, 0, 1 << bit)));
  EXPECT_EQ(blocks.size(), 1U + 31 + 40 + 31 + 24);
}

TEST(Philox, UnitsAreOpenAndSymmetric) {
  EXPECT_EQ(rng_unit(0), 0x1p-53);
  EXPECT_EQ(rng_unit(UINT64_MAX), 1 - 0x1p-53);
  EXPECT_EQ(nm_normal_from_unit(rng_unit(0)), -nm_normal_from_unit(rng_unit(UINT64_MAX)));
  EXPECT_NEAR(pnorm(nm_normal_from_unit(0x1p-53), 0, 1, 1, 0) / 0x1p-53, 1, 1e-13);
}

/// Pearson's test, on cells cut at quantiles that reach into both tails.
double fit_p_value(const std::string& family, const Numbers& parameters) {
  constexpr int kDraws = 60000;
  const auto evaluate = [&](const char* kind, double x) {
    return function(kind + family).evaluate({{x, parameters[0], parameters[1], parameters[2]}});
  };
  std::vector<double> cuts;
  for (double logit = -7; logit <= 7; logit += 0.25) {
    const double cut = evaluate("q", 1 / (1 + std::exp(-logit)));
    const bool is_new = cuts.empty() || cut > cuts.back();
    if (is_new && evaluate("p", cut) < 1 - 5.0 / kDraws) cuts.push_back(cut);
  }
  std::vector<double> counts(cuts.size() + 1);
  const Generator& source = generator("r" + family);
  for (int i = 0; i < kDraws; ++i) {
    const double draw = source.draw(2024, i, parameters);
    if (std::isnan(draw)) return NAN;
    ++counts[std::ranges::lower_bound(cuts, draw) - cuts.begin()];
  }
  double statistic = 0;
  double below = 0;
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    const double above = cell < cuts.size() ? evaluate("p", cuts[cell]) : 1;
    statistic += std::pow(counts[cell] - kDraws * (above - below), 2) / (kDraws * (above - below));
    below = above;
  }
  return pchisq(statistic, static_cast<double>(cuts.size()), 0, 0);
}

TEST(Generators, FollowTheirDistributionFunctions) {
  const std::vector<std::pair<std::string, std::vector<Numbers>>> all = {
      {"norm", {{1, 2}}},
      {"cauchy", {{1, 2}}},
      {"logis", {{1, 2}}},
      {"unif", {{-1, 2}}},
      {"exp", {{3}}},
      {"lnorm", {{1, 2}}},
      {"weibull", {{0.3, 2}, {8, 1}}},
      {"gamma", {{0.02, 1}, {0.9, 2}, {1, 1}, {4.5, 3}, {1e12, 1}}},
      {"chisq", {{1}, {7}}},
      {"beta", {{0.05, 0.5}, {0.5, 4}, {3, 2}, {1e6, 1e3}}},
      {"t", {{0.1}, {3}, {INFINITY}}},
      {"f", {{0.5, 1}, {6, 20}, {4, INFINITY}, {INFINITY, 4}}},
      {"pois", {{0.01}, {3}, {9.99}, {10}, {47.3}, {1e10}}},
      {"binom", {{1, 0.3}, {12, 0.5}, {20, 0.5}, {1e9, 2e-9}, {100, 0.89}, {1e11, 0.4}}},
      {"geom", {{0.8}, {1e-6}}},
      {"nbinom", {{0.3, 0.1}, {40, 0.6}}},
      {"nbinom_mu", {{2, 30}, {INFINITY, 4}}},
      {"hyper", {{1, 1, 1}, {10, 7, 8}, {3, 1000, 50}, {900, 4, 880}, {5e5, 3e5, 1e5}}},
      {"nchisq", {{0, 3}, {0.5, 1}, {4, 300}}},
      {"nbeta", {{0.5, 2, 3}, {4, 1, 50}}},
      {"nf", {{0.5, 3, 2}, {6, INFINITY, 20}}},
      {"nt", {{2, -1}, {INFINITY, 3}}},
      {"signrank", {{5}, {70}}},
      {"wilcox", {{1, 6}, {14, 9}}}};
  for (const auto& [family, parameter_sets] : all) {
    for (const Numbers& parameters : parameter_sets) {
      EXPECT_GT(fit_p_value(family, parameters), 1e-4) << family << ' ' << parameters[0] << ' ' << parameters[1];
    }
  }
}

TEST(Generators, InvalidParametersGiveNan) {
  for (const Generator& source : generators()) {
    for (int i = 0; i < source.numbers; ++i) {
      Numbers numbers = {1, 1, 1};
      numbers[i] = NAN;
      EXPECT_TRUE(std::isnan(source.draw(1, 0, numbers))) << source.name << ' ' << i;
    }
    if (source.numbers == 0 || source.name == "rlogis") continue;  // R accepts a negative scale there
    Numbers numbers = {1, 1, 1};
    numbers[source.name == "rnt" ? 0 : source.numbers - 1] = -1;  // a t may have a negative ncp
    EXPECT_TRUE(std::isnan(source.draw(1, 0, numbers))) << source.name;
  }
}

TEST(Generators, DegenerateParametersGiveTheOnlyValue) {
  rng_state rng = rng_at(1, 0, 0, 0);
  EXPECT_EQ(rnorm(&rng, 3, 0), 3);
  EXPECT_EQ(runif(&rng, 2, 2), 2);
  EXPECT_EQ(rgamma(&rng, 0, 1), 0);
  EXPECT_EQ(rpois(&rng, 0), 0);
  EXPECT_EQ(rbinom(&rng, 7, 1), 7);
  EXPECT_EQ(rgeom(&rng, 1), 0);
  EXPECT_EQ(rhyper(&rng, 3, 4, 7), 3);
}

TEST(Generators, MultinomialCountsAddUpAndFollowTheirWeights) {
  constexpr int kDraws = 20000;
  const std::array<double, 5> weights = {1, 0, 6, 3, 0};
  std::array<int, 5> counts{};
  std::array<double, 5> totals{};
  for (int i = 0; i < kDraws; ++i) {
    rng_state rng = rng_at(7, i, 0, 0);
    rmultinom(&rng, 50, weights.data(), 5, counts.data());
    ASSERT_EQ(counts[0] + counts[2] + counts[3], 50);
    for (int k = 0; k < 5; ++k) totals[k] += counts[k];
  }
  for (int k = 0; k < 5; ++k) {
    const double p = weights[k] / 10;
    EXPECT_NEAR(totals[k], 50 * kDraws * p, 4 * std::sqrt(50 * kDraws * p * (1 - p)));
  }

  rng_state rng = rng_at(7, 0, 0, 0);
  rmultinom(&rng, 50, std::array<double, 2>{1, -1}.data(), 2, counts.data());
  EXPECT_EQ(counts[0], INT_MIN);
}

}  // namespace
}  // namespace clstats::nmath
