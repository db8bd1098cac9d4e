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

const Generator& generator_named(const std::string& name) {
  static const std::map<std::string, Generator> kGenerators{
      GENERATOR(draw_normal), GENERATOR(draw_uniform), GENERATOR(rbeta),  GENERATOR(rbinom),    GENERATOR(rcauchy),
      GENERATOR(rchisq),      GENERATOR(rexp),         GENERATOR(rf),     GENERATOR(rgamma),    GENERATOR(rgeom),
      GENERATOR(rhyper),      GENERATOR(rlnorm),       GENERATOR(rlogis), GENERATOR(rnbinom),   GENERATOR(rnbinom_mu),
      GENERATOR(rnchisq),     GENERATOR(rnorm),        GENERATOR(rpois),  GENERATOR(rsignrank), GENERATOR(rt),
      GENERATOR(rweibull),    GENERATOR(rwilcox)};
  const auto found = kGenerators.find(name);
  if (found == kGenerators.end()) throw InternalError("the host has no generator " + name);
  return found->second;
}

}  // namespace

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

/// It chooses its method as lower_sample() does.
std::vector<int> sample(Place place, int population, int size, bool replaces) {
  const auto element = static_cast<int>(place.element);
  const bool is_sparse = static_cast<double>(size) * size < 4.0 * population && size < population / 2;
  std::vector<int> indices(replaces || is_sparse ? size : population);
  if (replaces) {
    nmath::draw_pair pair DRAW_PAIR_EMPTY;
    for (int i = 0; i < size; ++i)
      indices[i] =
          static_cast<int>(nmath::mul_hi(nmath::draw_bits(&pair, place.key, element, place.call, i), population));
  } else {
    nmath::array_shuffle_alone(static_cast<int>(indices.size()), population, size, place.key, element, place.call,
                               indices.data());
  }
  indices.resize(size);
  return indices;
}

}  // namespace clstats::replay
