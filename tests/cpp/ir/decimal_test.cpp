#include "support/decimal.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <random>

namespace clstats {
namespace {

TEST(Decimal, TakesTheShorterNotation) {
  for (const char* text : {"0", "-0", "1", "-2.5", "0.1", "0.001", "1e-04", "0.00012", "10000", "1e+05", "120000",
                           "0.30000000000000004", "1.7976931348623157e+308", "1e-300", "-inf"})
    EXPECT_EQ(shortest_decimal(std::strtod(text, nullptr)), text);
  EXPECT_EQ(shortest_decimal(0.1F), "0.1");
}

TEST(Decimal, ReadsBackExactly) {
  std::mt19937_64 random(1);
  for (int k = 0; k < 20000; ++k) {
    const auto anywhere = std::bit_cast<double>(random() >> (k % 64));
    for (const double value : {anywhere, std::ldexp(static_cast<double>(random()), -k % 90)}) {
      if (std::isnan(value)) continue;
      ASSERT_EQ(std::strtod(shortest_decimal(value).c_str(), nullptr), value);
    }
  }
}

}  // namespace
}  // namespace clstats
