// All that the front end knows of the running R session.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "rlang/syntax.hpp"

namespace clstats::rlang {

/// R's atomic types, in the order in which they coerce.
enum class Mode : std::uint8_t { Null, Logical, Integer, Double, Character };

struct Object {
  enum class Kind : std::uint8_t { Vector, List, Closure, Builtin, Unsupported };

  Kind kind = Kind::Unsupported;
  /// A Builtin's name in R's own packages, or what an Unsupported object is, such as "an object of class Date".
  std::string name{};

  Mode mode = Mode::Null;
  std::size_t length = 0;
  std::optional<std::array<std::int32_t, 2>> dim{};
  Handle names = nullptr, rownames = nullptr, colnames = nullptr;

  std::vector<Handle> fields{};
  bool is_data_frame = false;

  const Expr* function = nullptr;
  Handle environment = nullptr;
};

/// Handles and syntax trees stay valid, and unchanged, for as long as the host lives.
class Host {
 public:
  virtual ~Host() = default;

  /// What `name` means in `environment`, or null. For the head of a call, R skips all but functions.
  virtual Handle find(Handle environment, const std::string& name, bool only_functions) = 0;
  /// `package::name`, or null.
  virtual Handle find_exported(const std::string& package, const std::string& name) = 0;
  /// Our own R definition of one of R's functions, or null.
  virtual Handle find_in_prelude(const std::string& name) = 0;
  virtual bool is_prelude(Handle environment) = 0;

  virtual const Object& inspect(Handle object) = 0;
  /// The 32-bit or 64-bit values of a logical, integer or double vector.
  virtual std::span<const std::byte> numbers(Handle vector) = 0;
  /// In UTF-8; NA is absent.
  virtual std::vector<std::optional<std::string>> strings(Handle vector) = 0;
};

}  // namespace clstats::rlang
