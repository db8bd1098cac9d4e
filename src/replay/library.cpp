#include "replay/library.hpp"

#include <functional>
#include <map>

#include "replay/generators.hpp"
#include "replay/nmath.hpp"

namespace clstats::replay {
namespace {

using PlainFunction = std::function<double(std::span<const ir::Literal>)>;

double number_in(ir::Literal x) { return x.type == ir::Scalar::Double ? x.real() : static_cast<double>(x.bits); }

template <class... Parameters>
PlainFunction plain(double (*function)(Parameters...)) {
  return [=](std::span<const ir::Literal> x) {
    return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      return function(static_cast<Parameters>(number_in(x[kIndex]))...);
    }
    (std::index_sequence_for<Parameters...>{});
  };
}

#define PLAIN(name) \
  { #name, plain(nmath::name) }

}  // namespace

std::optional<ir::Literal> call(const std::string& callee, std::span<const ir::Literal> operands) {
  static const std::map<std::string, PlainFunction> kPlain{
      PLAIN(nm_log),  PLAIN(fround), PLAIN(fprec),  PLAIN(gammafn), PLAIN(lgammafn), PLAIN(choose),
      PLAIN(lchoose), PLAIN(dnorm),  PLAIN(pnorm),  PLAIN(qnorm),   PLAIN(plogis),   PLAIN(qlogis),
      PLAIN(pt),      PLAIN(qt),     PLAIN(pchisq), PLAIN(pf),      PLAIN(dbinom),   PLAIN(dpois)};
  if (const auto found = kPlain.find(callee); found != kPlain.end()) return ir::Literal::of(found->second(operands));

  constexpr std::size_t kPlaceOperands = 4;
  if (operands.size() < kPlaceOperands) return std::nullopt;
  const Place place{static_cast<std::uint64_t>(operands[0].bits), operands[2].bits, operands[1].bits};
  const auto position = static_cast<int>(operands[3].bits);
  if (callee == "draw_bits") return ir::Literal::of(bits(place, position));
  if (callee == "draw_fork") return ir::Literal::of(fork_key(place, position));
  if (!is_generator(callee)) return std::nullopt;
  std::vector<double> parameters;
  for (const ir::Literal x : operands.subspan(kPlaceOperands)) parameters.push_back(number_in(x));
  return ir::Literal::of(draw_one(callee, place, position, parameters));
}

}  // namespace clstats::replay
