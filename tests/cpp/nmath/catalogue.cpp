#include "catalogue.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "replay/nmath.hpp"

namespace clstats::nmath {
namespace {

template <typename... Arguments>
Function entry(const char* name, double (*callee)(Arguments...)) {
  constexpr int kFlags = (int{std::is_same_v<Arguments, int>} + ...);
  constexpr int kNumbers = sizeof...(Arguments) - kFlags;
  const auto evaluate = [callee](const Call& call) {
    const auto argument = [&](std::size_t i) -> double {
      return i < kNumbers ? call.numbers[i] : i + 1 == sizeof...(Arguments) ? call.log : call.lower;
    };
    return [&]<std::size_t... I>(std::index_sequence<I...>) { return callee(static_cast<Arguments>(argument(I))...); }
    (std::index_sequence_for<Arguments...>{});
  };
  return {name, kNumbers, kFlags, evaluate};
}

template <typename... Parameters>
Generator entry(const char* name, double (*callee)(rng_state*, Parameters...)) {
  const auto draw = [callee](std::uint64_t key, int position, const Numbers& numbers) {
    rng_state rng = rng_at(key, 0, 0, position);
    return [&]<std::size_t... I>(std::index_sequence<I...>) { return callee(&rng, numbers[I]...); }
    (std::index_sequence_for<Parameters...>{});
  };
  return {name, sizeof...(Parameters), draw};
}

template <typename Entry>
const Entry& find(const std::vector<Entry>& entries, std::string_view name) {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  if (found == entries.end()) throw std::out_of_range("no function is named " + std::string(name));
  return *found;
}

}  // namespace

#define ENTRY(name) entry(#name, name)
#define FAMILY(name) ENTRY(d##name), ENTRY(p##name), ENTRY(q##name)

const std::vector<Function>& functions() {
  static const std::vector<Function> kAll = {
      FAMILY(norm),    FAMILY(cauchy),      FAMILY(logis),       FAMILY(unif),      FAMILY(exp),       FAMILY(lnorm),
      FAMILY(weibull), FAMILY(gamma),       FAMILY(chisq),       FAMILY(beta),      FAMILY(t),         FAMILY(f),
      FAMILY(pois),    FAMILY(binom),       FAMILY(geom),        FAMILY(nbinom),    FAMILY(nbinom_mu), FAMILY(hyper),
      FAMILY(nchisq),  FAMILY(nbeta),       FAMILY(nf),          FAMILY(nt),        FAMILY(signrank),  FAMILY(wilcox),
      ENTRY(ptukey),   ENTRY(qtukey),       ENTRY(dpois_raw),    ENTRY(dbinom_raw), ENTRY(gammafn),    ENTRY(lgammafn),
      ENTRY(lgamma1p), ENTRY(digamma),      ENTRY(trigamma),     ENTRY(tetragamma), ENTRY(pentagamma), ENTRY(psigamma),
      ENTRY(beta),     ENTRY(lbeta),        ENTRY(choose),       ENTRY(lchoose),    ENTRY(log1pmx),    ENTRY(log1pexp),
      ENTRY(log1mexp), ENTRY(logspace_add), ENTRY(logspace_sub), ENTRY(bessel_i),   ENTRY(bessel_j),   ENTRY(bessel_k),
      ENTRY(bessel_y), ENTRY(fround),       ENTRY(fprec)};
  return kAll;
}

const std::vector<Generator>& generators() {
  static const std::vector<Generator> kAll = {
      ENTRY(unif_rand), ENTRY(norm_rand),  ENTRY(exp_rand), ENTRY(rnorm),    ENTRY(rcauchy),   ENTRY(rlogis),
      ENTRY(runif),     ENTRY(rexp),       ENTRY(rlnorm),   ENTRY(rweibull), ENTRY(rgamma),    ENTRY(rchisq),
      ENTRY(rbeta),     ENTRY(rt),         ENTRY(rf),       ENTRY(rpois),    ENTRY(rbinom),    ENTRY(rgeom),
      ENTRY(rnbinom),   ENTRY(rnbinom_mu), ENTRY(rhyper),   ENTRY(rnchisq),  ENTRY(rsignrank), ENTRY(rwilcox),
      ENTRY(rnbeta),    ENTRY(rnf),        ENTRY(rnt)};
  return kAll;
}

const Function& function(std::string_view name) { return find(functions(), name); }
const Generator& generator(std::string_view name) { return find(generators(), name); }

std::string describe(const Function& function, const Call& call) {
  std::ostringstream text;
  text.precision(17);
  text << function.name << '(' << call.numbers[0];
  for (int i = 1; i < function.numbers; ++i) text << ", " << call.numbers[i];
  if (function.flags == 2) text << ", " << call.lower;
  if (function.flags > 0) text << ", " << call.log;
  text << ')';
  return text.str();
}

}  // namespace clstats::nmath
