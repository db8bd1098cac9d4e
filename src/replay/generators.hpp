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

bool is_generator(const std::string& name);
double draw_one(const std::string& generator, Place place, int position, std::span<const double> parameters);
/// A value for each row of the `parameters`.
std::vector<double> draw(const std::string& generator, Place place,
                         std::span<const std::span<const double>> parameters);

std::int64_t bits(Place place, int position);
/// The key of the stream of one iteration of a nested loop.
std::int64_t fork_key(Place place, int iteration);

/// `size` indices from 0, drawn without replacement in an array of this `length`.
std::vector<int> shuffle(Place place, int length, int population, int size);
/// Indices from 0.
std::vector<int> sample(Place place, int population, int size, bool replaces);

}  // namespace clstats::replay
