// The table of array routines: algorithms in inst/cl/kernel, which a lane, a work-group or the whole device can run.
// Matrices are column-major. A new routine is a name here and a row in routines.cpp.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/literal.hpp"

namespace clstats::ir {

/// The first operand is the length of the first array among the results, or else among the operands.
enum class Routine : std::uint8_t {
  Blank,    ///< (n) -> doubles that will be replaced before they matter
  Where,    ///< (n, flags) -> (indices, count): the indices of the non-zero flags come first
  Order,    ///< (n, keys, k) -> indices: the first k are those of the least keys, stably, NaN last
  Select,   ///< (n, keys, k) -> (a, b): the keys of rank k and k + 1, from 0; no key may be NaN
  Shuffle,  ///< (n, population, k, key, element, call) -> indices: the first k are drawn without replacement
  /// (cells, a, b, rows, inner, columns, slabs) -> a matrix for each of that many equal parts of the inner dimension.
  /// They add up to a b.
  Multiply,
  /// (cells, a, n) -> upper triangular u with u'u = a, from a's upper triangle. Its diagonal is positive up to the
  /// first leading minor that is not.
  Cholesky,
  /// (cells, a, n) -> (l and u in one matrix, the row of a that each of its rows is, the row swapped with each in
  /// turn), by partial pivoting. A zero pivot's column is left as it is.
  Lu,
  /// (cells, b, t, n, columns, is_transposed, is_upper, is_unit) -> x with s x = b, where s is a triangle of t or of
  /// its transpose
  Solve,
  /// (cells, x, scales, rows, q) -> the upper triangle of x'x as pairs of a leading part and a correction, once the q
  /// columns are scaled to lengths of at most 1. A pass always expands it.
  Gram,
  /// (cells, gram, q, p, rows, tolerance) -> (the first p rows of its Cholesky factor as such pairs, flags). A column
  /// is flagged, and has a row of zeros, if those before it leave less than `tolerance` of its length.
  Triangle,
  /// (cells, w, n, inner, columns) -> (w with each pair of its n rows rotated once, to be orthogonal over the first
  /// `inner` columns; whether any pair needed it)
  Rotate,
};

struct RoutineArray {
  Scalar type;
  int length;                    ///< the operand that gives it
  std::optional<int> indexes{};  ///< the operand that its values are below
};

struct RoutineCost {
  double work;          ///< instructions, which lanes can share
  double rounds = 0;    ///< of exchange between the lanes of a group; 0 when one lane does all the work
  double accesses = 0;  ///< of the arrays, by a group
  double steps = 1;
  bool is_scattered = false;  ///< neighbouring lanes reach for places far apart
  bool diverges = false;      ///< lone lanes take paths of their own
};

struct RoutineInfo {
  std::string_view name;  ///< of the function in the kernel library
  std::vector<RoutineArray> arrays{};
  std::vector<Scalar> scalar_results{};
  std::vector<RoutineArray> scratch{};
  /// From the likely values of the operands, and the lanes that share the work.
  using Sizes = std::array<double, 6>;
  RoutineCost (*cost)(const Sizes&, double lanes) = nullptr;
  /// The function takes a step's number, and says whether another follows. Work-groups can share each step.
  bool has_steps = false;
  /// The first result starts as operand 1, which the function is not given.
  bool works_in_place = false;
  /// A lone lane has a function with `_alone` after the name, and with no group, steps or scratch.
  bool has_lone_form = false;
  /// It takes tiles through local memory.
  bool is_tiled = false;
};

const RoutineInfo& info(Routine routine);

}  // namespace clstats::ir
