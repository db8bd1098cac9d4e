// Making, reading and coercing R vectors.
#pragma once

#include "rlang/context.hpp"

namespace clstats::rlang {

/// R's NA is a NaN with this in its low word.
constexpr std::int32_t kNaWord = 1954;
constexpr std::int64_t kNaReal = 0x7FF8000000000000 + kNaWord;

using ItemAt = std::function<Value(Value)>;

Value mode_value(Context& cx, Mode mode);
Value na_of(Context& cx, Mode storage);
/// NA or NaN, as is.na() has it.
Value is_missing(Context& cx, Value item);
/// NA and not NaN.
Value is_na(Context& cx, Value item);

/// A vector with no attributes.
Vector wrap(Context& cx, Mode mode, Value length, Value data);
Vector scalar(Context& cx, Mode mode, Value item);
Vector logical_scalar(Context& cx, Value condition);
Vector null(Context& cx);
Value is_null(Context& cx, const Vector& x);
/// `x`, with R's error if it is NULL, as a misspelt field is.
Vector unless_null(Context& cx, const Vector& x, const std::string& message);
Vector make_vector(Context& cx, Mode mode, Value length, const ItemAt& item_at);
/// Gives `x` other contents of the same length, and keeps its attributes.
Vector map(Context& cx, const Vector& x, Mode mode, const ItemAt& transform);
Vector without_attributes(Context& cx, const Vector& x);
Vector with_dimensions(Context& cx, Vector x, Value nrow, Value ncol);

/// Of one axis it makes a named vector.
Vector with_axes(Context& cx, Vector x, const Axes& axes);
/// The first `rank` axes.
Axes axes_of(const Vector& x, std::size_t rank);
Value has_rank(Context& cx, const Vector& x, std::size_t rank);
Value has_dimensions(Context& cx, const Vector& x);
/// Gives `x` the names, dimensions and dimnames of `source` where the condition holds.
void take_attributes(Context& cx, Vector& x, Value condition, const Vector& source);

/// `index` must be in range.
Value item(Context& cx, const Vector& x, Value index);
/// `x[[index + 1]]`.
Vector element(Context& cx, const Vector& x, Value index);
Value as_array(Context& cx, const Vector& x);
Value to_real(Context& cx, Value item);
/// Truncates; what has no integer becomes NA, silently.
Value to_integer(Context& cx, Value item);
Value to_logical(Context& cx, Value item);
Value from_condition(Context& cx, Value condition);
/// An item in the storage of a mode at least as wide.
Value widen(Context& cx, Value item, Mode storage);
/// Changes only how the items are stored.
Vector widen(Context& cx, const Vector& x, Mode storage);
bool mixes_strings_and_numbers(Mode a, Mode b);
/// The storage that holds both, as c() would choose.
Mode common_storage(Context& cx, Mode a, Mode b);
/// `a * b` as a length, with R's error if it is too long for us.
Value multiply_lengths(Context& cx, Value a, Value b);
Message dimensions_mismatch(Context& cx, Value product, Value length);

bool may_hold(Value condition);
Value label_at(Context& cx, const Labels& labels, Value index);
Labels make_labels(Context& cx, Value present, Value length, const ItemAt& id_at);
Labels choose(Context& cx, Value condition, const Labels& yes, const Labels& no);
Labels only_if(Context& cx, Value condition, const Labels& labels);

/// Each of `length` names with a prefix: its own after `separator`, or else its position if there are several.
Labels prefixed_labels(Context& cx, const std::string& prefix, const std::string& separator, const Labels& own,
                       Value length);

/// The indices at which `test` holds, and how many there are.
std::pair<Value, Value> indices_where(Context& cx, Value length, const ItemAt& test);

/// Reads operands of an elementwise function, which R recycles to the longest.
class Recycled {
 public:
  Recycled(Context& cx, std::vector<Vector> operands, bool warn_of_remainder);
  /// To a given length instead. No operand may then be empty, unless the length is zero.
  Recycled(Context& cx, std::vector<Vector> operands, Value length);

  Value length() const { return length_; }
  Values items(Value index) const;
  /// Whether this operand is as long as the result.
  Value spans(std::size_t operand) const;

 private:
  Context& cx_;
  std::vector<Vector> operands_;
  Value length_ = nullptr;
  bool wraps_ = false;
};

}  // namespace clstats::rlang
