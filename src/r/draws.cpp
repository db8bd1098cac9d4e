#include "r/draws.hpp"

#include <cpp11/doubles.hpp>
#include <cpp11/integers.hpp>
#include <cstring>

#include "r/entry_points.hpp"
#include "r/lists.hpp"
#include "r/running.hpp"
#include "r/session.hpp"
#include "replay/generators.hpp"

namespace clstats::r {
namespace {

using cpp11::literals::operator""_nm;

replay::Place stream_place(SEXP bytes) {
  replay::Place place;
  std::memcpy(static_cast<void*>(&place), RAW(bytes), sizeof place);
  return place;
}

}  // namespace

SEXP describe_draws(const std::vector<rlang::LoggedDraw>& draws) {
  const cpp11::sexp places = cpp11::safe[Rf_allocMatrix](RAWSXP, sizeof(replay::Place), static_cast<int>(draws.size()));
  std::vector<std::string> generators;
  for (const rlang::LoggedDraw& draw : draws) {
    const replay::Place place{draw.key, draw.number, draw.element};
    std::memcpy(RAW(places) + generators.size() * sizeof place, &place, sizeof place);
    generators.push_back(draw.generator);
  }
  return List({"generators"_nm = generators, "places"_nm = places,
               "calls"_nm = list_of_each(draws, [](const auto& draw) { return sexp_of(draw.call); })});
}

/// For a draw that the device did not make.
SEXP random_place() {
  const replay::Place place{seed_from_r()};
  SEXP bytes = cpp11::safe[Rf_allocVector](RAWSXP, sizeof place);
  std::memcpy(RAW(bytes), &place, sizeof place);
  return bytes;
}

/// `parameters` is a list of doubles, each with one for every draw.
SEXP draw_values(SEXP generator, SEXP place, SEXP parameters) {
  std::vector<std::span<const double>> columns;
  for (SEXP each : cpp11::list(parameters)) columns.emplace_back(REAL(each), Rf_xlength(each));
  return cpp11::as_sexp(replay::draw(cpp11::as_cpp<std::string>(generator), stream_place(place), columns));
}

SEXP draw_indices(SEXP place, SEXP population, SEXP size, SEXP replaces) {
  return cpp11::as_sexp(replay::sample(stream_place(place), cpp11::as_cpp<int>(population), cpp11::as_cpp<int>(size),
                                       cpp11::as_cpp<bool>(replaces)));
}

CLSTATS_ENTRY_POINT(random_place);
CLSTATS_ENTRY_POINT(draw_values);
CLSTATS_ENTRY_POINT(draw_indices);

}  // namespace clstats::r
