// The tables of scalar ops and of array routines. A new one is a name here and a row in ops.cpp.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ir/literal.hpp"

namespace clstats::ir {

/// Every op is pure and defined for all operands, so it may be moved and evaluated early.
// clang-format off
enum class Op : std::uint8_t {
  Add, Sub, Mul, Div, Neg, Abs, Min, Max, Fma, Fmod, Pow,
  Quotient, Remainder,  // truncating; a divisor under 1 counts as 1
  ScaleBits,            // 64 random bits and n give an index below n
  Eq, Ne, Lt, Le, IsNan, IsFinite,
  Below,                // 0 <= a < b, for b >= 0
  And, Or, Not, Select,
  ToInt, ToLong, ToDouble, LowWord,
  Exponent, Unscaler,   // of a positive normal number in [2^k, 2^(k + 1)): k as a Long, and 2^-k
  Floor, Ceil, Trunc, Rint, Sqrt, Exp, Expm1, Log, Log1p, Log2, Log10,
  Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Erfc,
};
// clang-format on

struct OpInfo {
  Op op;
  std::string_view name;
  int arity;
  std::optional<Scalar> result;  ///< absent: the type of the last operand
  int cost;                      ///< roughly, instructions
  /// OpenCL C for a Double last operand and for any other; empty where the op does not take the type.
  /// `$0` to `$2` stand for the operands and `#` for the vector width.
  std::string_view on_reals, on_integers;
  double (*fold_reals)(double, double, double);
  std::int64_t (*fold_integers)(std::int64_t, std::int64_t);
  /// The library's function for doubles, where a driver's own may miss a result that R gives exactly. Its vector form
  /// has `_` and the width after that name.
  std::string_view exact{};
};

const OpInfo& info(Op op);
Literal fold(Op op, std::span<const Literal> operands);

/// Array algorithms written in OpenCL C. The first operand is an extent n, the length of every array involved.
enum class Routine : std::uint8_t {
  Where,    ///< (n, flags) -> (indices, count): the indices of the non-zero flags come first
  Order,    ///< (n, keys, k) -> indices: the first k are those of the least keys, stably, NaN last
  Select,   ///< (n, keys, k) -> (a, b): the keys of rank k and k + 1, from 0; no key may be NaN
  Shuffle,  ///< (n, population, k, key, element, call) -> indices: the first k are drawn without replacement
};

struct RoutineInfo {
  std::string_view name;  ///< of the function in the kernel library
  bool gives_indices;
  std::vector<Scalar> scalar_results;
  std::vector<Scalar> scratch;
  int cost_per_value;
  int rounds;  ///< of exchange between the lanes of a group; 0 when one lane does all the work
};

const RoutineInfo& info(Routine routine);

}  // namespace clstats::ir
