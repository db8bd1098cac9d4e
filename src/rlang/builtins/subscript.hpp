// R's subscripts (positive, negative, logical, names or empty) as positions counted from zero.
#pragma once

#include "rlang/builtins.hpp"

namespace clstats::rlang {

struct Selection {
  Value count = nullptr;
  ItemAt at;
  /// If not, a position may be past the end, or negative for NA and unknown names.
  bool in_range = false;
};

/// The positions that `subscript` picks along an extent with these labels.
Selection select(Call& call, const Actual& subscript, Value extent, const Labels& labels);
/// The positions for `x[subscript]`, where a matrix of two columns picks cells of a matrix.
Selection select_items(Call& call, const Vector& x, const Actual& subscript);
/// The position for `[[`, which may be past the end.
Value select_one(Call& call, const Actual& subscript, Value extent, const Labels& labels);

/// The same with a subscript for each dimension, and never past the end.
Value select_cell(Call& call, const Vector& x, const std::string& wrong_rank);
/// For `$` and `$<-`: calls the method for the object's class, or else `by_default`.
RValue dispatch_dollar(Call& call, RValue (*by_default)(Call&, const RValue& object));
/// The name after `$`.
RValue field_name(Call& call);

/// The cells of an array that a subscript for each dimension picks, and the axes that they make.
struct Block {
  Selection cells;
  Axes axes;
};
Block select_block(Call& call, const Vector& x, const std::string& wrong_rank);

Labels take_labels(Context& cx, const Axis& axis, const Selection& selection);

/// `read` of the position, or `otherwise` if it is out of range.
Value read_selected(Context& cx, const Selection& selection, Value index, Value extent, const ItemAt& read,
                    Value otherwise);

}  // namespace clstats::rlang
