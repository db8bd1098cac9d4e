// The device's generators, compiled as C++, so that R can repeat an element's draws.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace clstats::replay {

/// Of one random call in the stream.
struct Place {
  std::uint64_t key = 0;
  std::int64_t call = 0, element = 0;
};

/// A value for each row of the `parameters`.
std::vector<double> draw(const std::string& generator, Place place,
                         std::span<const std::span<const double>> parameters);
/// Indices from 0.
std::vector<int> sample(Place place, int population, int size, bool replaces);

}  // namespace clstats::replay
