// The R front end: turns `sapply(X, FUN, ...)` into an IR function of one element.
//
// It is an interpreter whose values are IR. Functions are inlined as they are called, and everything about a value
// that may vary at run time (its type, length, dimensions and names, as well as its contents) is an IR value too.
// Most of those fold to constants or are never used, and vanish.
//
// Where R's general rule would make common code slow (a subscript might be negative, operands might recycle), the front
// end *expects* the common case. If the sizes of the arguments settle the matter, it looks at them. Otherwise it
// guesses, and checks the guess on the device; after a wrong guess the caller lowers the function again without it.
// Lowering is quick and happens on every call, so the IR itself is the key of every cache.
#pragma once

#include <clstats/error.hpp>
#include <map>
#include <set>
#include <tuple>
#include <variant>

#include "ir/ir.hpp"
#include "rlang/host.hpp"

namespace clstats::rlang {

/// R that we cannot compile.
class Unsupported : public Error {
 public:
  Unsupported(const std::string& reason, Handle source) : Error(reason), source_(source) {}
  Handle source() const { return source_; }

 private:
  Handle source_;
};

/// The expression, the user's call that led to it, and what was claimed there.
using Guess = std::tuple<const Expr*, const Expr*, std::string>;

/// Text, with gaps for a failed check's details, each to be shown as R shows a value of that mode.
using MessageParts = std::vector<std::variant<std::string, Mode>>;

/// What it means when a check fails.
struct Site {
  MessageParts message;
  Handle source = nullptr;
  std::optional<Guess> guess;  ///< then it is no error, but a wrong guess
};

struct Request {
  Handle x = nullptr;  ///< null for an expression, which is a function of no arguments
  Handle function = nullptr;
  Handle caller = nullptr;  ///< the environment of the call
  std::vector<std::pair<std::string, Handle>> arguments;
  /// Whether results keep their dimensions even if they all have one length.
  bool keep_dimensions = false;
  std::set<Guess> wrong_guesses;
};

/// One fact about each element's result: the same integers for all, or the IR function's result of this index.
using Part = std::variant<std::vector<std::int32_t>, std::size_t>;

struct Program {
  ir::Function function;
  std::vector<ir::Literal> parameters;
  std::optional<std::size_t> seed_slot;  ///< the parameter that the caller fills with random bits
                                         /// Vectors of numbers, which the host holds, or the ids of strings.
  std::vector<std::variant<Handle, std::vector<std::int32_t>>> inputs;
  std::vector<Site> sites;
  std::vector<std::string> warnings;
  /// Strings and names are indices into this, with NA_integer_ for NA and -1 for no names at all.
  std::vector<std::string> strings;
  /// "values", "length" and "mode"; and where there can be any, "names", "dim", "rownames" and "colnames".
  std::map<std::string, Part> result;
};

Program lower(Host& host, const Request& request);

}  // namespace clstats::rlang
