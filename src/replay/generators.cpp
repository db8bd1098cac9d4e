#include "replay/generators.hpp"

#include <clstats/error.hpp>
#include <functional>
#include <map>

#include "replay/nmath.hpp"

namespace clstats::replay {
namespace {

using Generator = std::function<double(Place, int position, const double* parameters)>;

template <class... Reals>
Generator generator_of(double (*function)(nmath::rng_state*, Reals...)) {
  return [=](Place at, int position, const double* x) {
    nmath::rng_state state = nmath::rng_at(at.key, static_cast<int>(at.element), at.call, position);
    return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) { return function(&state, x[kIndex]...); }
    (std::index_sequence_for<Reals...>{});
  };
}

Generator generator_of(decltype(nmath::draw_normal)* function) {
  return [=](Place at, int position, const double* x) {
    nmath::draw_pair pair DRAW_PAIR_EMPTY;
    return function(&pair, at.key, static_cast<int>(at.element), at.call, position, x[0], x[1]);
  };
}

#define GENERATOR(name) \
  { #name, generator_of(nmath::name) }

const std::map<std::string, Generator>& generators() {
  static const std::map<std::string, Generator> kGenerators{
      GENERATOR(draw_normal), GENERATOR(draw_uniform), GENERATOR(rbeta),  GENERATOR(rbinom),    GENERATOR(rcauchy),
      GENERATOR(rchisq),      GENERATOR(rexp),         GENERATOR(rf),     GENERATOR(rgamma),    GENERATOR(rgeom),
      GENERATOR(rhyper),      GENERATOR(rlnorm),       GENERATOR(rlogis), GENERATOR(rnbinom),   GENERATOR(rnbinom_mu),
      GENERATOR(rnchisq),     GENERATOR(rnorm),        GENERATOR(rpois),  GENERATOR(rsignrank), GENERATOR(rt),
      GENERATOR(rweibull),    GENERATOR(rwilcox)};
  return kGenerators;
}

const Generator& generator_named(const std::string& name) {
  if (!is_generator(name)) throw InternalError("the host has no generator " + name);
  return generators().at(name);
}

}  // namespace

bool is_generator(const std::string& name) { return generators().contains(name); }

double draw_one(const std::string& generator, Place place, int position, std::span<const double> parameters) {
  return generator_named(generator)(place, position, parameters.data());
}

std::vector<double> draw(const std::string& generator, Place place,
                         std::span<const std::span<const double>> parameters) {
  const Generator& function = generator_named(generator);
  std::vector<double> values(parameters.front().size());
  std::vector<double> row(parameters.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t k = 0; k < row.size(); ++k) row[k] = parameters[k][i];
    values[i] = function(place, static_cast<int>(i), row.data());
  }
  return values;
}

std::int64_t bits(Place place, int position) {
  nmath::draw_pair pair DRAW_PAIR_EMPTY;
  return nmath::draw_bits(&pair, place.key, static_cast<int>(place.element), place.call, position);
}

std::int64_t fork_key(Place place, int iteration) {
  return nmath::draw_fork(place.key, static_cast<int>(place.element), place.call, iteration);
}

std::vector<int> shuffle(Place place, int length, int population, int size) {
  std::vector<int> indices(length);
  nmath::array_shuffle_alone(length, population, size, place.key, static_cast<int>(place.element), place.call,
                             indices.data());
  indices.resize(size);
  return indices;
}

/// It chooses its method as lower_sample() does.
std::vector<int> sample(Place place, int population, int size, bool replaces) {
  const bool is_sparse = static_cast<double>(size) * size < 4.0 * population && size < population / 2;
  if (!replaces) return shuffle(place, is_sparse ? size : population, population, size);
  std::vector<int> indices(size);
  for (int i = 0; i < size; ++i) indices[i] = static_cast<int>(nmath::mul_hi(bits(place, i), population));
  return indices;
}

}  // namespace clstats::replay
