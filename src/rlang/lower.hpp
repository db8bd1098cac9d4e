// The R front end: turns `sapply(X, FUN, ...)` into an IR function of one element.
//
// It is an abstract interpreter whose values are IR. A value's *type* is its static part: which alternative of `RValue`
// it is, its storage, classes and fields. Whatever may vary at run time (a vector's mode, length, dimensions and names,
// as well as its contents) is an IR value. Most of those fold to constants or are never used, and vanish.
//
// Where R's general rule would make common code slow (a subscript might be negative, operands might recycle), the front
// end *speculates* on the common case. If the sizes of the arguments settle the matter, it *specialises* on them.
// Otherwise it emits a guard; when that fails, the driver lowers the function again without the speculation. What the
// front end learns too late for its own purposes is a *demand*, with which it starts over in the same way.
#pragma once

#include <clstats/error.hpp>
#include <map>
#include <set>
#include <tuple>
#include <variant>

#include "ir/ir.hpp"
#include "rlang/inputs.hpp"

namespace clstats::rlang {

struct Refusal {
  std::string reason;
  Quotation source{};
  std::string cause{};     ///< within a package's code, which the `reason` does not go into
  std::string variable{};  ///< whose value would come from an earlier iteration of the caller's loop
};

/// R that we cannot compile.
class Unsupported : public Error {
 public:
  explicit Unsupported(std::vector<Refusal> refusals, bool is_final = false)
      : Error(refusals.at(0).reason), is_final(is_final), refusals_(std::move(refusals)) {}

  bool is_final;  ///< the function is too large, so no other way of lowering it is tried

  const std::vector<Refusal>& refusals() const { return refusals_; }

 private:
  std::vector<Refusal> refusals_;
};

/// The expression, the user's call that led to it, and what was claimed there.
using Speculation = std::tuple<Handle, Handle, std::string>;

/// A gap for one of a failed check's details, to be shown as R shows a value of this mode, or as sprintf() does.
struct Shown {
  Mode mode{};
  std::string format{};
  auto operator<=>(const Shown&) const = default;  // NOLINT(modernize-use-nullptr): the check misreads it
};

using MessageParts = std::vector<std::variant<std::string, Shown>>;

/// What it means when a check fails.
struct Site {
  /// A site's number is its index times this, plus the index of its `classes`, so that the device can tell those.
  static constexpr int kMaxClassLists = 32;

  MessageParts message;
  Quotation source;
  Classes classes;
  std::optional<Speculation> speculation;  ///< then it is no error, but a failed speculation
};

/// What a program gives for each element.
enum class Goal : std::uint8_t {
  Results,
  /// An element that raises an error gives that, and the job goes on.
  ResultsOrErrors,
  /// A log of its random calls, each a `LoggedDraw`, for a replay.
  Draws,
};

struct Request {
  using Arguments = std::vector<std::pair<std::string, Handle>>;

  /// The first arguments, of which each element takes its own part. An expression has none.
  Arguments mapped;
  Handle function = nullptr;
  Handle caller = nullptr;  ///< the environment of the call
  Arguments arguments;
  /// Whether results keep their dimensions even if they all have one length.
  bool keep_dimensions = false;
  /// With the placeholders that were used, and the other demands of earlier attempts.
  std::set<Speculation> failed_speculations;
  Goal goal = Goal::Results;
};

/// One fact about each element's result: the same integers for all, or the IR function's result of this index.
using Part = std::variant<Integers, std::size_t>;

/// Where to find each element's result. Parts that a vector cannot have are absent.
struct Layout {
  std::optional<Part> values, length, mode, names;
  std::optional<Part> has_empty_names;
  std::optional<Part> dim;  ///< three extents, with -1 for those that it lacks
  std::array<std::optional<Part>, kMaxDimensions> dimnames;

  /// A list has no `values`, but these.
  std::vector<Layout> fields;
  std::vector<std::string> field_names;

  /// The `values` are then doubles that describe any object, as inst/prelude/serialization.R says.
  bool is_serialized = false;
};

/// What a program takes from the objects of one call.
struct Dependence {
  ir::Function
      draft;  ///< the function before dead-code elimination, whose parameters and values the lists below refer to
  std::vector<ParameterSource> parameters;
  std::vector<int> used_parameters;
  std::vector<std::pair<ir::Value, ir::Literal>> specialized;
  std::vector<InputSource> inputs;
  /// False if the program holds more of this call's data than these describe.
  bool is_complete = true;
};

struct Program {
  ir::Function function;
  std::vector<ir::Literal> parameters;
  std::optional<std::size_t> seed_slot;  ///< the parameter that the caller fills with random bits
  std::vector<Input> inputs;
  std::vector<Site> sites;
  std::vector<std::string> warnings;
  /// Strings and names are indices into this, with NA_integer_ for NA and -1 for no names at all.
  std::vector<std::string> strings;
  Layout result;
  /// For `ResultsOrErrors`, the IR function's result that is each element's site, or -1. The next holds its details.
  std::optional<std::size_t> error_sites;
  std::set<Speculation> failed_speculations;

  std::set<std::string> skipped_output;  ///< the functions that would have printed
  std::set<std::string> evaluated_by_host;
  bool handles_errors = false;
  bool draws = false;  ///< even if only after set.seed(), and so with no `seed_slot`

  std::shared_ptr<const Dependence> dependence;

  const Site& site(int number) const { return sites.at(number / Site::kMaxClassLists); }
};

/// The program has no inputs yet. A refusal lists all that can be found.
Program lower(Host& host, Request request);
/// Gives the program its inputs, and adds their strings to its own.
void fetch_inputs(Host& host, const std::vector<InputSource>& sources, Program& program);

}  // namespace clstats::rlang
