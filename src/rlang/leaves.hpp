// The *leaves* of a value are the IR values in it. Its type is what is left without them.
#pragma once

#include "ir/builder.hpp"
#include "rlang/value.hpp"

namespace clstats::rlang {

/// In an order that puts the length before the data.
template <class AnyVector>
auto leaves_of(AnyVector& x) {
  // clang-format off
  return std::array{&x.mode, &x.length, &x.data, &x.is_matrix, &x.nrow, &x.ncol, &x.layers,
                    &x.names.present, &x.names.ids, &x.rownames.present, &x.rownames.ids,
                    &x.colnames.present, &x.colnames.ids, &x.layernames.present, &x.layernames.ids};
  // clang-format on
}

struct Leaf {
  Value& value;
  const Vector* vector;  ///< null for the tag of a union
  bool may_be_garbage;   ///< it lies in an alternative of a union

  bool is_data() const { return vector != nullptr && &value == &vector->data; }
  bool is_mode() const { return vector != nullptr && &value == &vector->mode; }
  bool is_extent() const {
    return vector != nullptr && (&value == &vector->length || &value == &vector->nrow || &value == &vector->ncol);
  }
};

void for_each_leaf(RValue& value, const std::function<void(Leaf)>& visit);
/// The value with null for each leaf that `is_abstracted` accepts. Those go to `leaves`.
RValue abstract(RValue value, const std::function<bool(Leaf)>& is_abstracted, Values& leaves);
/// Gives each null leaf a value, and restates what its place implies about its range.
RValue instantiate(ir::Builder& builder, RValue pattern, const std::function<Value(Leaf)>& next);
/// Text that is equal for values of the same type with the same leaves, null ones included.
std::string key_of(const RValue& value);
/// Whether the value holds a closure that needs a frame.
bool needs_frame(const RValue& value);
/// The same without formulas, which seldom outlive their frame and would keep those of every fit.
bool holds_local_function(const RValue& value);

}  // namespace clstats::rlang
