// Prints the host's draws for two families and two seeds, which must be the same on every system.
#include <clstats/glm.hpp>
#include <cstdio>

int main() {
  using namespace clstats::glm;
  Matrix design(6, 2), covariance(2, 2);
  design.values = {1, 1, 1, 1, 1, 1, -1, -0.5, 0, 0.25, 1, 2};
  covariance.values = {4, 0, 0, 4};
  for (const char* family : {"binomial", "poisson"}) {
    const Model model{.family = family, .x = design, .y = {0, 1, 0, 0, 1, 1}};
    for (const std::uint64_t seed : {std::uint64_t{1}, (std::uint64_t{1} << 32) + 1}) {
      const Draws draws =
          sample(model, normal_prior({0, 0}, covariance), {.draws = 2000, .seed = seed}, {.device = "host"});
      for (const double value : draws.coefficients.values) std::printf("%.17g\n", value);
    }
  }
}
