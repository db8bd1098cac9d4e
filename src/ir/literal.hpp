#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace clstats::ir {

/// Int is 32 bits wide and wraps; it also holds every length and index.
enum class Scalar : std::uint8_t { Bool, Int, Long, Double };

constexpr std::int32_t kIntMin = std::numeric_limits<std::int32_t>::min();
constexpr std::int32_t kIntMax = std::numeric_limits<std::int32_t>::max();

/// Bytes that one value takes in a device buffer.
constexpr std::size_t size_of(Scalar type) { return type == Scalar::Long || type == Scalar::Double ? 8 : 4; }

/// A scalar known on the host. Doubles are kept as bits, so that NaN payloads compare and survive.
struct Literal {
  Scalar type = Scalar::Int;
  std::int64_t bits = 0;

  static constexpr Literal of(bool value) { return {Scalar::Bool, value ? 1 : 0}; }
  static constexpr Literal of(std::int32_t value) { return {Scalar::Int, value}; }
  static constexpr Literal of(std::int64_t value) { return {Scalar::Long, value}; }
  static constexpr Literal of(double value) { return {Scalar::Double, std::bit_cast<std::int64_t>(value)}; }

  constexpr double real() const { return std::bit_cast<double>(bits); }
  bool operator==(const Literal&) const = default;
};

}  // namespace clstats::ir
