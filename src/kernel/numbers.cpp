#include "kernel/numbers.hpp"

#include <algorithm>
#include <array>
#include <clstats/error.hpp>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include "support/decimal.hpp"

namespace clstats::kernel {
namespace {

/// IEEE 754's binary16: a sign, five bits of exponent and ten of fraction.
struct Half {
  static constexpr double kLargest = 65504;
  static constexpr int kSign = 0x8000, kInfinity = 0x7c00, kUnit = 0x400;

  Half() = default;
  explicit Half(double x) {
    const int exponent = std::max(std::ilogb(x), -14);
    const double size = std::isfinite(x)
                            ? (exponent + 14) * kUnit + std::nearbyint(std::ldexp(std::abs(x), 10 - exponent))
                            : kInfinity + (std::isnan(x) ? kUnit / 2 : 0);
    bits = static_cast<std::uint16_t>(static_cast<int>(size) | (std::signbit(x) ? kSign : 0));
  }

  double value() const {
    const int exponent = (bits & kInfinity) / kUnit, fraction = bits % kUnit;
    double size = std::ldexp(fraction + (exponent > 0 ? kUnit : 0), std::max(exponent, 1) - 25);
    if ((bits & kInfinity) == kInfinity) size = fraction == 0 ? INFINITY : NAN;
    return (bits & kSign) != 0 ? -size : size;
  }

  std::uint16_t bits;
};

double number_in(Half half) { return half.value(); }
template <class T>
T number_in(T number) {
  return number;
}

/// Calls `visit(T{}, name)` for each type that we convert.
template <class Visit>
void for_each_type(Visit visit) {
  visit(std::int8_t{}, "char");
  visit(std::uint8_t{}, "uchar");
  visit(std::int16_t{}, "short");
  visit(std::uint16_t{}, "ushort");
  visit(std::int32_t{}, "int");
  visit(std::uint32_t{}, "uint");
  visit(std::int64_t{}, "long");
  visit(std::uint64_t{}, "ulong");
  visit(Half{}, "half");
  visit(float{}, "float");
  visit(double{}, "double");
}

template <class T>
constexpr NumberType type_of(T /*example*/) {
  using Kind = NumberType::Kind;
  return {!std::is_integral_v<T> ? Kind::Floating : std::is_signed_v<T> ? Kind::Signed : Kind::Unsigned, sizeof(T)};
}

template <class To, class From>
bool fits(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_same_v<To, Half>) {
    return !std::isfinite(value) || std::abs(static_cast<double>(value)) <= Half::kLargest;
  } else if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
    return std::in_range<To>(value);
  } else if constexpr (std::is_integral_v<To>) {
    return value == std::trunc(value) && value >= static_cast<From>(Limits::min()) &&
           value < std::ldexp(From{1}, Limits::digits);
  } else if constexpr (std::is_integral_v<From>) {
    // An integer passed for a float is rounded as the same number in a double would be.
    const auto widened = static_cast<double>(value);
    return fits<From>(widened) && static_cast<From>(widened) == value;
  } else {
    return !std::isfinite(value) || std::abs(value) <= Limits::max();
  }
}

template <class From>
[[noreturn]] void refuse(From value, NumberType to, std::size_t position, std::size_t count, const std::string& what) {
  std::string text;
  if constexpr (std::is_integral_v<From>)
    text = std::to_string(value);
  else
    text = std::isnan(value) ? "NA or NaN" : shortest_decimal(value);
  throw Error(what + (count == 1 ? " is " : " has, at position " + std::to_string(position + 1) + ", ") + text +
              ", which the type " + std::string(to.name()) + " cannot hold. Change the value or the type.");
}

template <class From, class To>
void convert_all(std::span<const std::byte> values, std::span<std::byte> results, const std::string& what) {
  const std::size_t count = values.size() / sizeof(From);
  for (std::size_t i = 0; i < count; ++i) {
    From stored;
    std::memcpy(&stored, values.data() + i * sizeof stored, sizeof stored);
    const auto value = number_in(stored);
    if (!fits<To>(value)) refuse(value, type_of(To{}), i, count, what);
    const auto result = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): it is a number.
    std::memcpy(results.data() + i * sizeof result, &result, sizeof result);
  }
}

}  // namespace

std::string_view NumberType::name() const {
  std::string_view found;
  for_each_type([&](auto example, std::string_view name) {
    if (type_of(example) == *this) found = name;
  });
  return found;
}

std::span<const NumberType> number_types() {
  static const std::vector<NumberType> types = [] {
    std::vector<NumberType> all;
    for_each_type([&](auto example, std::string_view) { all.push_back(type_of(example)); });
    return all;
  }();
  return types;
}

void convert(NumberType from, std::span<const std::byte> values, NumberType to, std::span<std::byte> results,
             const std::string& what) {
  if (from.name().empty() || to.name().empty() || values.size() / from.bytes != results.size() / to.bytes)
    throw InternalError("cannot convert " + what);
  for_each_type([&]<class From>(From source, std::string_view) {
    for_each_type([&]<class To>(To target, std::string_view) {
      if (type_of(source) == from && type_of(target) == to) convert_all<From, To>(values, results, what);
    });
  });
}

}  // namespace clstats::kernel
