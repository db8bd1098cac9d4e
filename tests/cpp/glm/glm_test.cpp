// The public interface on the host, and what R cannot reach. tests/testthat/test-glm-posterior.R has the rest.
#include <gmock/gmock.h>

#include <array>
#include <clstats/glm.hpp>
#include <cmath>
#include <numeric>

#include "glm/grid.hpp"
#include "glm/linear_algebra.hpp"
#include "glm/sampler.hpp"

namespace clstats::glm {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Matrix filled(std::size_t rows, std::size_t columns, std::vector<double> values) {
  Matrix matrix(rows, columns);
  matrix.values = std::move(values);
  return matrix;
}

Model counts() { return {.family = "poisson", .x = filled(3, 1, {1, 1, 1}), .y = {2, 0, 5}}; }
Prior flat() { return normal_prior({0}, filled(1, 1, {1e12})); }
Execution on_host() { return {.device = "host"}; }

TEST(Sample, AFlatPriorOnALogRateGivesAGammaPosterior) {
  const Draws draws = sample(counts(), flat(), {.draws = 20000, .seed = 1}, on_host());
  double mean = 0;
  for (const double log_rate : draws.coefficients.values) mean += std::exp(log_rate) / 20000;
  EXPECT_NEAR(mean, 7.0 / 3, 4 * std::sqrt(7.0 / 9 / 20000));
  EXPECT_NEAR(draws.mode[0], std::log(7.0 / 3), 1e-7);
  EXPECT_EQ(draws.run.device, "host");
}

TEST(Sample, EveryBitOfTheSeedCounts) {
  const auto first_draw = [](std::uint64_t seed) {
    return sample(counts(), flat(), {.draws = 1, .seed = seed}, on_host()).coefficients.values[0];
  };
  EXPECT_NE(first_draw(1), first_draw((std::uint64_t{1} << 32) + 1));
}

TEST(Sample, TheHostIsNamedInEitherCase) {
  EXPECT_EQ(sample(counts(), flat(), {.draws = 1}, {.device = "Host"}).run.device, "host");
}

TEST(Sample, ProgressCanStopIt) {
  const Execution stopped{.device = "host", .progress = [](double /*fraction*/) { throw std::domain_error("stop"); }};
  EXPECT_THROW(sample(counts(), flat(), {}, stopped), std::domain_error);
}

TEST(Sample, AnEnvelopeBelowTheTargetIsAnError) {
  const Data data = checked_data(counts(), flat());
  StandardForm form = standard_form(*host_machine(), data, flat());
  diagonalise(form);
  Family too_steep = data.family;
  too_steep.likelihood = [](int width, const double* rows, int blocks, const double* point, double* gradient,
                            int wanted) {
    const double value = find_family("poisson", "").likelihood(width, rows, blocks, point, gradient, wanted);
    if (wanted != 0) gradient[0] *= 1.05;
    return value;
  };
  const Data faulty{too_steep, data.x, data.y, data.offset, data.weights, 1, {}};
  EXPECT_THAT([&] { draw_by_envelope(*host_machine(), faulty, form, {}); },
              ThrowsMessage<InternalError>(HasSubstr("the envelope is below the target")));
}

/// `term` gives a loss and its slope.
Model with_loss(Model model, std::pair<double, double> (*term)(double eta, double y)) {
  model.loss = [term](const Matrix& eta, const std::vector<double>& y) {
    Losses losses;
    for (std::size_t k = 0; k < eta.values.size(); ++k) {
      const auto [value, slope] = term(eta.values[k], y[k / eta.rows]);
      losses.value.push_back(value);
      losses.slope.push_back(slope);
    }
    return losses;
  };
  return model;
}

/// For a model of one coefficient whose prior is N(0, 100): its first two moments are within 4.5 errors of quadrature.
void expect_posterior(const Model& model, Method method) {
  constexpr std::size_t kDraws = 20000;
  Matrix grid(10000, 1);
  for (std::size_t k = 0; k < grid.rows; ++k) grid.values[k] = (static_cast<double>(k) + 0.5) / 100 - 50;
  std::array<double, 5> sums{};
  for (const double point : grid.values) {
    Matrix eta = transposed(model.x);
    for (double& value : eta.values) value *= point;
    const std::vector<double> losses = model.loss(eta, model.y).value;
    const double density = std::exp(-std::reduce(losses.begin(), losses.end()) - point * point / 200);
    for (std::size_t power = 0; power < sums.size(); ++power) sums[power] += density * std::pow(point, power);
  }
  const Draws draws =
      sample(model, normal_prior({0}, filled(1, 1, {100})), {.draws = kDraws, .seed = 1, .method = method}, on_host());
  const double size = draws.chains ? std::min<double>(draws.chains->effective_size.at(0), kDraws) / 2 : kDraws;
  for (const std::size_t power : {1, 2}) {
    double mean = 0;
    for (const double draw : draws.coefficients.values) mean += std::pow(draw, power) / kDraws;
    const double truth = sums[power] / sums[0];
    EXPECT_NEAR(mean, truth, 4.5 * std::sqrt((sums[2 * power] / sums[0] - truth * truth) / size)) << power;
  }
}

TEST(CallersLoss, MayBeSmoothOrKinkedOrBounded) {
  const Model smooth =
      with_loss(counts(), [](double eta, double y) { return std::pair(std::exp(eta) - y * eta, std::exp(eta) - y); });
  const Model kinked =
      with_loss(counts(), [](double eta, double y) { return std::pair(std::abs(eta - y), std::copysign(1, eta - y)); });
  for (const Method method : {Method::Exact, Method::Hmc}) {
    expect_posterior(smooth, method);
    expect_posterior(kinked, method);
  }
  expect_posterior(with_loss(counts(),
                             [](double eta, double y) {
                               return std::pair(eta < 2.5 ? (eta - y) * (eta - y) / 2 : HUGE_VAL, eta - y);
                             }),
                   Method::Exact);
}

TEST(CallersLoss, MayLoseItsDigitsFarFromTheMode) {
  const Model separated{.x = filled(3, 1, {-1, 1, 2}), .y = {0, 1, 1}};
  expect_posterior(with_loss(separated,
                             [](double eta, double y) {
                               const double chance = 1 / (1 + std::exp(-eta));
                               return std::pair(-std::log(y > 0 ? chance : 1 - chance), chance - y);
                             }),
                   Method::Exact);
}

TEST(CallersLoss, MustBeConvexEvenWhereOnlyThePriorReaches) {
  const Model heavy_tailed = with_loss(counts(), [](double eta, double y) {
    return std::pair(500 * std::log1p((eta - y) * (eta - y) / 1000), 1000 * (eta - y) / (1000 + (eta - y) * (eta - y)));
  });
  EXPECT_THAT([&] { sample(heavy_tailed, flat(), {}, on_host()); }, ThrowsMessage<Error>(HasSubstr("is concave")));
  const Draws draws = sample(heavy_tailed, flat(), {.method = Method::Auto}, on_host());
  EXPECT_EQ(draws.chains.value_or(Chains{}).reason, "the log-likelihood is not concave");
}

TEST(CallersLoss, ADipThatTheGridMissesIsAnErrorWithAnyMethod) {
  const Model dipped = with_loss(counts(), [](double eta, double y) {
    return std::pair((eta - y) * (eta - y) / 2 - (eta > 2.4 && eta < 2.41 ? 1 : 0), eta - y);
  });
  EXPECT_THAT([&] { sample(dipped, flat(), {.method = Method::Auto}, on_host()); },
              ThrowsMessage<Error>(HasSubstr("The envelope is below the target")));
}

TEST(Objective, IsTheLossPlusThePriorsExponent) {
  const Objective at = objective(counts(), normal_prior({1}, filled(1, 1, {4})), filled(2, 1, {0, 2}), on_host());
  EXPECT_DOUBLE_EQ(at.value[0], 3 + 1.0 / 8);
  EXPECT_DOUBLE_EQ(at.value[1], 3 * std::exp(2) - 14 + 1.0 / 8);
  EXPECT_DOUBLE_EQ(at.gradient(1, 0), 3 * std::exp(2) - 7 + 1.0 / 4);
}

TEST(Inputs, SizesAreChecked) {
  Model model = counts();
  model.x.values.pop_back();
  EXPECT_THAT([&] { check(model); }, ThrowsMessage<Error>(HasSubstr("3 cells, but has 2")));
  model = counts();
  model.offset = {1};
  EXPECT_THAT([&] { check(model); }, ThrowsMessage<Error>(HasSubstr("`offset` must have one value for each")));
  EXPECT_THAT([] { sample(counts(), {.mean = {0}, .root = Matrix(1, 1)}); },
              ThrowsMessage<Error>(HasSubstr("no 0 on its diagonal")));
}

TEST(Families, EachLossIsConvexAndHasItsDerivatives) {
  constexpr double kStep = 1e-6;
  for (const Family& family : families()) {
    for (const double y : {0.0, 0.3, 1.0}) {
      for (double eta = -40; eta < 40; eta += 0.173) {
        const glm_term at = family.loss(eta, y);
        const glm_term below = family.loss(eta - kStep, y);
        const glm_term above = family.loss(eta + kStep, y);
        const double tolerance = 1e-7 * (std::abs(at.value) + std::abs(at.slope) + at.curvature);
        SCOPED_TRACE(testing::Message() << family.loss_name << " at " << eta << ", " << y);
        ASSERT_GE(at.curvature, -1e-15);
        ASSERT_NEAR(at.slope, (above.value - below.value) / (2 * kStep), tolerance + 1e-15);
        ASSERT_NEAR(at.curvature, (above.slope - below.slope) / (2 * kStep), tolerance + 1e-15);
      }
    }
  }
}

TEST(Slab, MassIsAtLeastTheIntegralAndCloseToIt) {
  for (const double slope : {-1e9, -40.0, -3.0, 0.0, 1e-12, 2.0, 31.0, 33.0, 1e9}) {
    for (const double width : {1e-14, 1e-9, 0.03, 0.04, 1.0}) {
      if (std::abs(slope * width) > 50) continue;
      const double low = -width / 4;
      double integral = 0;
      for (int k = 0; k < 20000; ++k) {
        const double x = low + width * (k + 0.5) / 20000;
        integral += std::exp(-slope * x - x * x / 2) * width / 20000;
      }
      const double excess = slab_log_mass(low, low + width, slope) - std::log(integral);
      EXPECT_THAT(excess, testing::AllOf(testing::Ge(-1e-6), testing::Le(1e-3))) << slope << ", " << width;
    }
  }
}

TEST(GridPlan, HasThePapersCostsForANormalLikelihood) {
  EXPECT_NEAR(GridPlan({100}, 1).candidates_per_draw(), 10, 1e-9);
  EXPECT_NEAR(GridPlan({1e20}, 2).candidates_per_draw(), std::sqrt(2 * M_E / M_PI), 1e-3);
  EXPECT_NEAR(GridPlan({1e20}, 3).candidates_per_draw(), 2 / std::sqrt(M_PI), 1e-3);
}

TEST(GridPlan, SpendsItsMemoryOnTheAxesThatTheDataInform) {
  GridPlan plan({1e4, 1, 1e4, 1.01}, 1);
  plan.fit_to(1e6, 9);
  EXPECT_THAT(plan.points(), testing::ElementsAre(3, 1, 3, 1));
}

}  // namespace
}  // namespace clstats::glm
