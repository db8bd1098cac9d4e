#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <string>
#include <type_traits>

namespace clstats {

/// Few digits that read back as `value`, in fixed or scientific notation, whichever is shorter. It stands in for
/// std::to_chars, which macOS has for floating point only from version 13.3.
template <class Real>
std::string shortest_decimal(Real value) {
  if (!std::isfinite(value)) return std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf";
  const Real size = std::abs(value);
  std::array<char, 40> text{};
  for (int count = std::numeric_limits<Real>::digits10; count <= std::numeric_limits<Real>::max_digits10; ++count) {
    std::snprintf(text.data(), text.size(), "%.*e", count - 1, static_cast<double>(size));
    if ((std::is_same_v<Real, float> ? std::strtof(text.data(), nullptr) : std::strtod(text.data(), nullptr)) == size)
      break;
  }
  std::string digits = text.data();
  const int exponent = std::stoi(digits.substr(digits.rfind('e') + 1));
  digits.resize(digits.rfind('e'));
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });  // The point is the locale's.
  digits.resize(std::max<std::size_t>(digits.find_last_not_of('0') + 1, 1));

  const int count = static_cast<int>(digits.size());
  const std::string fixed = exponent < 0           ? "0." + std::string(-exponent - 1, '0') + digits
                            : exponent + 1 < count ? std::string(digits).insert(exponent + 1, 1, '.')
                                                   : digits + std::string(exponent + 1 - count, '0');
  if (count > 1) digits.insert(1, 1, '.');
  digits.append(exponent < 0 ? "e-" : "e+").append(std::abs(exponent) < 10 ? "0" : "") +=
      std::to_string(std::abs(exponent));
  return (std::signbit(value) ? "-" : "") + (fixed.size() <= digits.size() ? fixed : digits);
}

}  // namespace clstats
