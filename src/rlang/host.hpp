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

using Classes = std::vector<std::string>;

struct Object {
  enum class Kind : std::uint8_t { Vector, List, Factor, DataFrame, Formula, Closure, Builtin, Unsupported };

  Kind kind = Kind::Unsupported;
  /// The name of a Builtin or of a package's Closure, or what an Unsupported object is, such as "an environment".
  std::string name{};

  Mode mode = Mode::Null;
  std::size_t length = 0;
  ir::Literal number{};             ///< the value of a single logical, integer or double
  std::vector<std::int32_t> dim{};  ///< up to three; for a data frame, only its rows
  Handle names = nullptr;
  std::array<Handle, kMaxDimensions> dimnames{};  ///< of a data frame, its row names unless they are automatic
  Handle titles = nullptr;                        ///< the names of the list of dimnames

  Handle levels = nullptr;
  Classes classes{};
  Handle attributes = nullptr;  ///< a list of those that have no field here

  /// It stands for a variable that the caller's loop changes, whose value no iteration may take from another.
  bool is_loop_variable = false;

  Handle environment = nullptr;  ///< of a Closure or a Formula
  int frame = -1;                ///< in place of that, the frame of the `Evaluation` that made a Formula
};

using Strings = std::vector<std::optional<std::string>>;

using NamedHandles = std::vector<std::pair<std::string, Handle>>;

/// An object for the host to make: a vector, a list of `items`, or the `function` of R's that has this name.
struct Datum {
  Mode mode = Mode::Null;
  std::vector<std::int64_t> bits{};  ///< of numbers
  Strings strings{};
  std::optional<std::vector<Handle>> items{};
  std::string function{};
  NamedHandles attributes{};
  auto operator<=>(const Datum&) const = default;  // NOLINT(modernize-use-nullptr): the check misreads it
};

/// Code for the host to evaluate, in a new environment that holds the `variables`.
struct Evaluation {
  /// Or a function, which is called with the `variables` as its arguments.
  Handle code = nullptr;
  Handle environment = nullptr;  ///< the parent of the new one; null for that of the prelude's helpers
  int frame = -1;                ///< which the new one stands for
  NamedHandles variables{};
  std::vector<std::string> unknown{};  ///< variables whose values only the device knows
  std::string result{};                ///< the variable that holds the result afterwards, if the code's value is not it
  auto operator<=>(const Evaluation&) const = default;  // NOLINT(modernize-use-nullptr): the check misreads it
};

/// The fields of the list that an evaluation gives.
enum class Outcome : std::uint8_t { Value, Error, ErrorClasses, Warnings };

/// Handles and syntax trees stay valid, and unchanged, for as long as the host lives.
class Host {
 public:
  virtual ~Host() = default;

  /// What `name` means in `environment`, or null. For the head of a call, R skips all but functions.
  virtual Handle find(Handle environment, const std::string& name, bool only_functions) = 0;
  /// `package::name`, or with `is_internal` `package:::name`; null if there is none. It loads the package.
  virtual Handle find_in_package(const std::string& package, const std::string& name, bool is_internal) = 0;
  virtual bool is_loaded(const std::string& package) = 0;
  /// The S3 method of this name that `caller` sees, or that is registered for R or for the generic's `home`; or null.
  virtual Handle find_method(Handle caller, Handle home, const std::string& name) = 0;
  /// Whether R's function of this name calls UseMethod().
  virtual bool is_generic(const std::string& name) = 0;
  /// Our own R definition of one of R's functions, or null.
  virtual Handle find_in_prelude(const std::string& name) = 0;
  virtual bool is_prelude(Handle environment) = 0;

  virtual const Object& inspect(Handle object) = 0;
  /// Null past the end of the list.
  virtual Handle field(Handle list, std::size_t position) = 0;
  /// The elements of a list that has some, laid out as `struct_of_arrays.hpp` describes.
  virtual Handle stack(Handle list) = 0;
  /// The 32-bit or 64-bit values of a logical, integer or double vector.
  virtual std::span<const std::byte> numbers(Handle vector) = 0;
  /// In UTF-8; NA is absent.
  virtual Strings strings(Handle vector) = 0;
  /// The first of a vector's integers, if they go up one at a time.
  virtual std::optional<std::int32_t> run_start(Handle vector) = 0;

  virtual Handle make(const Datum& datum) = 0;
  /// An `Outcome`; or null if the code read an unknown variable, or drew a random number.
  virtual Handle evaluate(const Evaluation& evaluation) = 0;

  /// Of a closure or a formula.
  virtual const Expr& syntax_of(Handle closure) = 0;
  virtual std::string deparse(Handle code) = 0;
  /// The code of a closure or a formula, without its environment. It outlives the host, and so do the handles into it.
  using Code = std::shared_ptr<const void>;
  virtual Code keep_code(Handle closure) = 0;
  /// If a closure has, `syntax_of` and `keep_code` go by that code from now on, so that old handles into it apply.
  virtual bool has_code(Handle closure, const Code& code) = 0;
};

}  // namespace clstats::rlang
