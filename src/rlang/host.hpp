// All that the front end knows of the running R session.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "ir/literal.hpp"
#include "rlang/syntax.hpp"

namespace clstats::rlang {

/// R's atomic types, in the order in which they coerce.
enum class Mode : std::uint8_t { Null, Logical, Integer, Double, Character };

constexpr std::size_t kMaxDimensions = 3;

struct Object {
  enum class Kind : std::uint8_t { Vector, List, Factor, DataFrame, Closure, Builtin, Unsupported };

  Kind kind = Kind::Unsupported;
  /// A Builtin's name in R's own packages, or what an Unsupported object is, such as "an object of class Date".
  std::string name{};

  Mode mode = Mode::Null;
  std::size_t length = 0;
  ir::Literal number{};             ///< the value of a single logical, integer or double
  std::vector<std::int32_t> dim{};  ///< none, two or three; for a data frame, only its rows
  Handle names = nullptr;
  std::array<Handle, kMaxDimensions> dimnames{};

  Handle levels = nullptr;
  bool is_ordered = false;
  bool has_row_numbers = false;  ///< a data frame whose rows are named by numbers, as after a subset

  Handle environment = nullptr;  ///< of a Closure
};

using Strings = std::vector<std::optional<std::string>>;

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
  /// Null past the end of the list.
  virtual Handle field(Handle list, std::size_t position) = 0;
  /// The elements of a list that has some, laid out as `stacked.hpp` describes.
  virtual Handle stack(Handle list) = 0;
  /// The 32-bit or 64-bit values of a logical, integer or double vector.
  virtual std::span<const std::byte> numbers(Handle vector) = 0;
  /// In UTF-8; NA is absent.
  virtual Strings strings(Handle vector) = 0;
  /// The first of a vector's integers, if they go up one at a time.
  virtual std::optional<std::int32_t> run_start(Handle vector) = 0;

  virtual const Expr& syntax_of(Handle closure) = 0;
  virtual std::string deparse(Handle code) = 0;
  /// A closure's code, without its environment. It outlives the host, and so do the handles into it.
  using Code = std::shared_ptr<const void>;
  virtual Code keep_code(Handle closure) = 0;
  virtual bool has_code(Handle closure, const Code& code) = 0;
};

}  // namespace clstats::rlang
