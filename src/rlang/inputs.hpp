// Where a program's parameters and inputs come from, so that it can be given those of another call.
#pragma once

#include <unordered_map>
#include <variant>

#include "rlang/host.hpp"

namespace clstats::rlang {

/// On the device a string is its index in this table, and NA is NA_integer_.
class StringTable {
 public:
  explicit StringTable(const std::vector<std::string>& texts = {""});
  std::int32_t intern(const std::optional<std::string>& text);
  const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::vector<std::string> texts_;
  std::unordered_map<std::string, std::int32_t> ids_;
};

struct ParameterSource {
  enum class Aspect : std::uint8_t { Number, Length, Extent, IsRun, RunStart };
  Handle object = nullptr;
  Aspect aspect{};
  std::size_t dimension = 0;  ///< of an Extent
};

ir::Literal fetch(Host& host, const ParameterSource& source);

struct WholeVector {
  Handle vector = nullptr;
  bool unless_run = false;  ///< then a run of integers is not read, and can stay in R's compact form
};
/// How many strings there are, and then each of them with this prefix.
struct PrefixedStrings {
  std::string prefix;
};
using Integers = std::vector<std::int32_t>;
using InputSource = std::variant<WholeVector, PrefixedStrings, Integers>;

/// A vector of numbers that the host holds, or values of our own.
using Input = std::variant<Handle, Integers>;

std::vector<Input> fetch(Host& host, const std::vector<InputSource>& sources, StringTable& strings);

}  // namespace clstats::rlang
