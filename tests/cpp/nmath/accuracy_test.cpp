#include <gtest/gtest.h>

#include <cmath>
#include <initializer_list>

#include "reference.hpp"
#include "replay/nmath.hpp"

namespace clstats::nmath {
namespace {

#define EXPECT_CLOSE(got, want) EXPECT_NEAR((got) / (want), 1, 1e-12)

TEST(Accuracy, MatchesHighPrecisionValues) {
  std::vector<double> values;
  for (const Case& row : reference()) values.push_back(row.function->evaluate(row.call));
  expect_accurate(reference(), values);
}

TEST(Accuracy, BranchFreeLogarithmAndGaussianAreWithinTwoUnits) {
  for (double x = 1e-300; x < 1e300; x *= 1.0371) ASSERT_NEAR(nm_log(x) / std::log(x), 1, 2 * DBL_EPSILON) << x;
  for (double x = 0.5005; x < 2; x += 0.001) ASSERT_NEAR(nm_log(x) / std::log(x), 1, 2 * DBL_EPSILON) << x;
  for (double z = 0; z < 37; z += 0x1p-7) ASSERT_NEAR(nm_gauss(z, 1) / std::exp(-z * z / 2), 1, 2 * DBL_EPSILON) << z;
}

TEST(Accuracy, NormalDensityUnderflowsGradually) {
  for (double z = 38; z < 42; z += 0.125) {
    EXPECT_NEAR(dnorm(z, 0, 1, 0), std::exp(-z * z / 2) * NM_INV_SQRT_2PI, 2 * DBL_TRUE_MIN) << z;
  }
  EXPECT_EQ(dnorm(1e200, 0, 1, 0), 0);
  EXPECT_CLOSE(dnorm(40 * 0x1p-900, 0, 0x1p-900, 0), std::exp(900 * M_LN2 - 800) * NM_INV_SQRT_2PI);
}

TEST(Accuracy, BernoulliKeepsTheDigitsOfASmallProbability) {
  for (const double p : {1e-300, 1e-17, 3e-9, 0.3, 0.5, 1 - 1e-12}) {
    EXPECT_NEAR(dbinom(0, 1, p, 1) / std::log1p(-p), 1, 3 * DBL_EPSILON) << p;
    EXPECT_NEAR(dbinom(1, 1, p, 1) / std::log(p), 1, 3 * DBL_EPSILON) << p;
  }
}

TEST(Accuracy, WholeNumbersAreExact) {
  double factorial = 1;
  for (int n = 1; n <= 22; ++n) EXPECT_EQ(gammafn(n + 1), factorial *= n);
  for (int n = 1; n <= 50; ++n) {
    for (int k = 1; k <= n; ++k) ASSERT_EQ(choose(n, k), choose(n - 1, k - 1) + choose(n - 1, k)) << n << ' ' << k;
  }
  EXPECT_EQ(lgammafn(1), 0);
  EXPECT_EQ(lgammafn(2), 0);
  EXPECT_EQ(pnorm(0, 0, 1, 1, 0), 0.5);
  EXPECT_EQ(psignrank(3, 10, 1, 0), 5.0 / 1024);
  EXPECT_EQ(dwilcox(4, 3, 4, 0), 4.0 / 35);
}

TEST(Identities, ClosedFormsHoldAcrossTheRangeOfADouble) {
  for (const double x : {1e-300, 1e-30, 1e-3, 0.7, 30.0, 1e30, 1e300}) {
    SCOPED_TRACE(x);
    EXPECT_CLOSE(pgamma(x, 1, 1, 0, 1), -x);
    EXPECT_CLOSE(pt(-x, 1, 1, 0), pcauchy(-x, 0, 1, 1, 0));
    EXPECT_CLOSE(dt(x, 1, 1), dcauchy(x, 0, 1, 1));
    EXPECT_CLOSE(pf(x, 2, 2, 0, 1), -std::log1p(x));
    EXPECT_CLOSE(pbeta(0.3, x, 1, 1, 1), x * std::log(0.3));
    EXPECT_CLOSE(pbeta(0.3, 1, x, 0, 1), x * std::log1p(-0.3));
    EXPECT_CLOSE(bessel_k(x, 0.5, 2), std::sqrt(M_PI / 2 / x));
    EXPECT_CLOSE(bessel_i(x, 0.5, 2), -std::expm1(-2 * x) / std::sqrt(2 * M_PI * x));
    EXPECT_CLOSE(bessel_j(x, 0.5), std::sin(x) * std::sqrt(M_2_PI / x));
    EXPECT_CLOSE(bessel_y(x, 0.5), -std::cos(x) * std::sqrt(M_2_PI / x));
  }
}

TEST(Identities, NoncentralDistributionsReduceToCentralOnes) {
  for (const double x : {1e-5, 0.4, 0.97}) {
    for (const int lower : {0, 1}) {
      EXPECT_CLOSE(pnbeta(x, 2.5, 7, 0, lower, 1), pbeta(x, 2.5, 7, lower, 1));
      EXPECT_CLOSE(pnf(x, 3, 8, 0, lower, 1), pf(x, 3, 8, lower, 1));
      for (const double df : {0.01, 1.0, 12.0, 1e9, 1e25}) {
        EXPECT_CLOSE(pnt(-30 * x, df, 0, lower, 1), pt(-30 * x, df, lower, 1)) << df;
        EXPECT_CLOSE(pnt(30 * x, df, 0, lower, 1), pt(30 * x, df, lower, 1)) << df;
      }
    }
  }
}

TEST(Identities, NoncentralChisqWithOneDegreeIsASquaredNormal) {
  for (const double centre : {30.0, 1024.0, 0x1p20}) {
    for (const double z : {-20.0, -1.0, 0.5, 30.0}) {
      EXPECT_CLOSE(pnchisq((centre + z) * (centre + z), 1, centre * centre, z < 0, 0), pnorm(z, 0, 1, z < 0, 0));
    }
  }
}

TEST(Identities, TheRangeOfTwoMeansIsATStatistic) {
  for (const double df : {2.0, 9.0, 1e4, double{INFINITY}}) {
    for (const double q : {1e-4, 1.0, 6.0, 40.0}) {
      EXPECT_CLOSE(ptukey(q, 1, 2, df, 0, 0), 2 * pt(-q / M_SQRT2, df, 1, 0)) << q << ' ' << df;
      EXPECT_CLOSE(ptukey(q, 1, 2, df, 1, 0), pf(q * q / 2, 1, df, 1, 0)) << q << ' ' << df;
    }
  }
}

TEST(Identities, RankCountsObeyTheirRecurrencesInLargeSamples) {
  for (const double k : {1500.0, 200000.0, 355000.0}) {
    const double without_or_with = logspace_add(dsignrank(k, 1199, 1), dsignrank(k - 1200, 1199, 1));
    EXPECT_NEAR(dsignrank(k, 1200, 1), without_or_with - M_LN2, 1e-12) << k;
  }
  for (const double k : {700.0, 100000.0, 179000.0}) {
    const double first_or_second = logspace_add(dwilcox(k - 600, 599, 600, 1), dwilcox(k, 600, 599, 1));
    EXPECT_NEAR(dwilcox(k, 600, 600, 1), first_or_second - M_LN2, 1e-12) << k;
  }
}

TEST(Identities, RawDensitiesAndNamedPolygammas) {
  EXPECT_CLOSE(dpois_raw(2.5, 4, 0), dgamma(4, 3.5, 1, 0));
  EXPECT_CLOSE(dbinom_raw(2.5, 7, 0.25, 0.75, 0), dbeta(0.25, 3.5, 5.5, 0) / 8);
  EXPECT_CLOSE(tetragamma(0.5), 7 * tetragamma(1));
  EXPECT_CLOSE(pentagamma(0.5), std::pow(M_PI, 4));
}

}  // namespace
}  // namespace clstats::nmath
