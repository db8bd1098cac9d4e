#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <initializer_list>
#include <memory>

#include "catalogue.hpp"
#include "reference.hpp"
#include "replay/nmath.hpp"

namespace clstats::nmath {
namespace {

constexpr double kInf = INFINITY;
constexpr std::uint64_t kNaBits = 0x7FF00000000007A2;

TEST(Edges, NaIsKeptInEveryArgumentAndOutranksNan) {
  for (const Function& function : functions()) {
    for (int i = 0; i < function.numbers; ++i) {
      for (const double others : {0.0, 0.5, 1.0, -1.0, kInf, double{NAN}}) {
        for (const bool log : {false, true}) {
          Call call = {{others, others, others, others}, true, log};
          call.numbers[i] = as_double(kNaBits);
          ASSERT_TRUE(nm_is_na(function.evaluate(call))) << describe(function, call);
          call.numbers[i] = NAN;
          const double value = function.evaluate(call);
          ASSERT_TRUE(std::isnan(value) && !nm_is_na(value)) << describe(function, call);
        }
      }
    }
  }
}

/// Conventions are at stake here, and not accuracy: R has as few as five digits of some of these values.
bool agrees(double ours, double theirs) {
  if (!std::isfinite(theirs)) return ours == theirs || (std::isnan(ours) && std::isnan(theirs));
  return std::abs(ours - theirs) <= 1e-5 * std::abs(theirs) + 1e-12;
}

TEST(Edges, AreThoseOfR) {
  // Where there is no R, the variable names a file of what that command prints.
  const char* file = std::getenv("CLSTATS_TEST_EDGES");
  const std::unique_ptr<FILE, int (*)(FILE*)> rows(
      file ? std::fopen(file, "r") : popen("Rscript '" CLSTATS_SOURCE_DIR "/tests/cpp/nmath/edges.R' && echo end", "r"),
      file ? std::fclose : pclose);
  ASSERT_NE(rows, nullptr);
  std::array<char, 256> line{};
  while (std::fgets(line.data(), line.size(), rows.get()) != nullptr) {
    if (line.data() == std::string_view("end\n")) return;
    const Row row = parse_row(line.data());
    if (row.name.starts_with('r')) {
      const double draw = generator(row.name).draw(1, 0, row.call.numbers);
      EXPECT_TRUE(std::isfinite(row.value) ? std::isfinite(draw) : agrees(draw, row.value)) << line.data() << draw;
    } else {
      const double value = function(row.name).evaluate(row.call);
      EXPECT_TRUE(agrees(value, row.value)) << line.data() << value;
    }
  }
  FAIL() << "edges.R did not finish";
}

TEST(Edges, ANegativeShapeScaleOrSizeIsInvalid) {
  for (const Function& function : functions()) {
    if (function.flags == 0 || function.name.ends_with("_raw")) continue;
    Call call = {{0.5, 1, 1, 1}};
    const bool has_any_last = function.name.ends_with("nt");
    call.numbers[has_any_last ? 1 : function.numbers - 1] = -1;
    EXPECT_TRUE(std::isnan(function.evaluate(call))) << describe(function, call);
  }
}

struct Support {
  const char* family;
  Numbers numbers;
  double least, most;
};

constexpr Support kSupports[] = {
    {"norm", {0, 1, 2}, -kInf, kInf}, {"cauchy", {0, 1, 2}, -kInf, kInf}, {"logis", {0, 1, 2}, -kInf, kInf},
    {"unif", {0, 1, 2}, 1, 2},        {"exp", {0, 2}, 0, kInf},           {"lnorm", {0, 1, 2}, 0, kInf},
    {"weibull", {0, 1, 2}, 0, kInf},  {"gamma", {0, 1, 2}, 0, kInf},      {"chisq", {0, 3}, 0, kInf},
    {"beta", {0, 1, 2}, 0, 1},        {"t", {0, 3}, -kInf, kInf},         {"f", {0, 3, 2}, 0, kInf},
    {"pois", {0, 2}, 0, kInf},        {"binom", {0, 5, 0.5}, 0, 5},       {"geom", {0, 0.5}, 0, kInf},
    {"nbinom", {0, 2, 0.5}, 0, kInf}, {"nbinom_mu", {0, 2, 3}, 0, kInf},  {"hyper", {0, 5, 2, 4}, 2, 4},
    {"nchisq", {0, 1, 2}, 0, kInf},   {"nbeta", {0, 1, 2, 3}, 0, 1},      {"nf", {0, 1, 2, 3}, 0, kInf},
    {"nt", {0, 1, 2}, -kInf, kInf},   {"signrank", {0, 4}, 0, 10},        {"wilcox", {0, 2, 3}, 0, 6},
    {"tukey", {0, 1, 3, 9}, 0, kInf}};

TEST(Edges, TheEndsOfEachSupport) {
  for (const auto& [family, numbers, least, most] : kSupports) {
    for (int flags = 0; flags < 4; ++flags) {
      SCOPED_TRACE(family + std::to_string(flags));
      Call call = {numbers, flags % 2 == 0, flags > 1};
      const auto value = [&, name = std::string(family)](const char* kind, double x) {
        call.numbers[0] = x;
        return function(kind + name).evaluate(call);
      };
      const double zero = call.log ? -kInf : 0;
      const double one = call.log ? 0 : 1;
      EXPECT_EQ(value("p", least - 1), call.lower ? zero : one);
      EXPECT_EQ(value("p", most), call.lower ? one : zero);
      const bool is_finite_only = family == std::string_view("hyper") || family == std::string_view("signrank") ||
                                  family == std::string_view("wilcox");  // as in R
      if (!call.log || !is_finite_only) {
        EXPECT_EQ(value("q", zero), call.lower ? least : most);
      }
      EXPECT_EQ(value("q", one), call.lower ? most : least);
      EXPECT_TRUE(std::isnan(value("q", one + 0.1)));
      if (family == std::string_view("tukey")) continue;
      EXPECT_EQ(value("d", least - 1), zero);
      if (family == std::string_view("nf")) continue;  // NaN at infinity, as in R
      EXPECT_EQ(value("d", most + 1), zero);
    }
  }
}

TEST(Edges, DegenerateParametersGivePointMasses) {
  EXPECT_EQ(dnorm(1, 1, 0, 0), kInf);
  EXPECT_EQ(dnorm(2, 1, 0, 0), 0);
  EXPECT_EQ(pnorm(1, 1, 0, 1, 0), 1);
  EXPECT_EQ(qnorm(0.3, 1, 0, 1, 0), 1);
  EXPECT_EQ(dgamma(0, 0, 1, 0), kInf);
  EXPECT_EQ(pgamma(1e-300, 0, 1, 1, 0), 1);
  EXPECT_EQ(pbeta(0.3, 0, 0, 1, 0), 0.5);
  EXPECT_EQ(qbeta(0.3, kInf, kInf, 1, 0), 0.5);
  EXPECT_EQ(dbinom(0, 1, 0, 1), 0);
  EXPECT_EQ(dbinom(0, 1, 1, 1), -kInf);
  EXPECT_EQ(dpois(0, 0, 0), 1);
  EXPECT_EQ(qnbinom(0.9, 3, 1, 1, 0), 0);
  EXPECT_DOUBLE_EQ(pnchisq(0, 0, 2, 1, 0), std::exp(-1));
}

TEST(Edges, InfiniteParametersGiveLimits) {
  EXPECT_DOUBLE_EQ(pt(-2, kInf, 1, 0), pnorm(-2, 0, 1, 1, 0));
  EXPECT_DOUBLE_EQ(qt(0.1, kInf, 1, 0), qnorm(0.1, 0, 1, 1, 0));
  EXPECT_DOUBLE_EQ(pf(2, 3, kInf, 1, 0), pchisq(6, 3, 1, 0));
  EXPECT_DOUBLE_EQ(pf(2, kInf, 3, 1, 0), pchisq(1.5, 3, 0, 0));
  EXPECT_DOUBLE_EQ(pnbinom_mu(2, kInf, 3, 1, 0), ppois(2, 3, 1, 0));
}

TEST(Edges, DensitiesAtZeroDependOnTheShape) {
  EXPECT_EQ(dgamma(0, 0.5, 2, 0), kInf);
  EXPECT_EQ(dgamma(0, 1, 2, 0), 0.5);
  EXPECT_EQ(dgamma(0, 1.5, 2, 0), 0);
  EXPECT_EQ(dbeta(1, 3, 1, 0), 3);
  EXPECT_EQ(df(0, 2, 5, 0), 1);
}

TEST(Edges, CountsAreWholeWithinATolerance) {
  EXPECT_EQ(dpois(1.5, 2, 0), 0);
  EXPECT_EQ(dbinom(0.5, 1, 0.5, 1), -kInf);
  EXPECT_EQ(dbinom(2 + 1e-9, 5, 0.5, 0), dbinom(2, 5, 0.5, 0));
  EXPECT_TRUE(std::isnan(dbinom(2, 5.5, 0.5, 0)));
  EXPECT_EQ(ppois(2.9, 2, 1, 0), ppois(2, 2, 1, 0));
  EXPECT_EQ(ppois(3 - 1e-9, 2, 1, 0), ppois(3, 2, 1, 0));
}

TEST(Edges, Poles) {
  EXPECT_TRUE(std::isnan(gammafn(-2)));
  EXPECT_TRUE(std::isnan(digamma(0)));
  EXPECT_EQ(lgammafn(-2), kInf);
  EXPECT_EQ(trigamma(-2), kInf);
  EXPECT_EQ(bessel_k(0, 1, 1), kInf);
  EXPECT_EQ(bessel_y(0, 1), -kInf);
}

TEST(Edges, WorkPastALimitIsNanAndNeverAGuess) {
  EXPECT_TRUE(std::isnan(phyper(5e14, 1e15, 1e15, 1e15, 1, 0)));
  EXPECT_TRUE(std::isnan(pnchisq(1e20, 1, 1e20, 1, 0)));
  EXPECT_TRUE(std::isnan(psignrank(1e11, 1e6, 1, 0)));
  EXPECT_TRUE(std::isnan(bessel_j(1e8, 1e7)));
  EXPECT_TRUE(std::isnan(pf(1e-310, 1e160, 1e300, 1, 0)));
}

}  // namespace
}  // namespace clstats::nmath
