// R's tests hold these against the device. These also run under Wine, where `long` has 32 bits.
#include "replay/generators.hpp"

#include <gmock/gmock.h>

#include <array>

namespace clstats::replay {
namespace {

std::vector<double> standard_draws(const std::string& generator, Place place) {
  const std::array zeros{0.0, 0.0}, ones{1.0, 1.0};
  return draw(generator, place, std::array<std::span<const double>, 2>{zeros, ones});
}

// Philox4x32-10 of a zero counter and key is 6627e8d5 e169c58d bc57ac4c 9b00dbd8.
TEST(Generators, UseAllBitsOfABlock) {
  EXPECT_THAT(standard_draws("draw_uniform", {}), testing::ElementsAre(0xE169C58D6627E.8p-52, 0x9B00DBD8BC57A.8p-52));
  EXPECT_THAT(sample({}, 1 << 16, 2, true), testing::ElementsAre(0xE169, 0x9B00));
}

TEST(Generators, UseTheUpperHalvesOfKeyAndCall) {
  for (const char* generator : {"draw_uniform", "draw_normal", "rlogis"}) {
    EXPECT_NE(standard_draws(generator, {.key = std::uint64_t{1} << 32}), standard_draws(generator, {}));
    EXPECT_NE(standard_draws(generator, {.call = std::int64_t{1} << 32}), standard_draws(generator, {}));
  }
}

}  // namespace
}  // namespace clstats::replay
