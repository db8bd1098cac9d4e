#include "tensor/dtype.hpp"

#include <algorithm>
#include <array>

namespace clstats {
namespace tensor {
namespace {

constexpr std::array<DTypeInfo, 11> kDTypes{{
    {"bool", "uchar", 1, 0, 1},
    {"int8", "char", 1, INT8_MIN, INT8_MAX},
    {"uint8", "uchar", 1, 0, UINT8_MAX},
    {"int16", "short", 2, INT16_MIN, INT16_MAX},
    {"uint16", "ushort", 2, 0, UINT16_MAX},
    {"int32", "int", 4, INT32_MIN, INT32_MAX},
    {"uint32", "uint", 4, 0, UINT32_MAX},
    {"int64", "long", 8, INT64_MIN, INT64_MAX},
    {"float16", "half", 2, 0, 0},
    {"float32", "float", 4, 0, 0},
    {"float64", "double", 8, 0, 0},
}};

}  // namespace

const DTypeInfo& info(DType dtype) { return kDTypes.at(static_cast<std::size_t>(dtype)); }

DType promote(std::string_view op, DType a, DType b) {
  if (a == b) return a;
  if (is_float(a) && is_float(b)) {
    throw DTypeError(std::string(op) + ": the operands' dtypes differ, " + describe(a) + " and " + describe(b) +
                     ". Convert one with astype().");
  }
  if (is_float(a) || is_float(b)) return std::max(a, b);
  const auto holds_both = [&](const DTypeInfo& row) {
    return row.low <= std::min(info(a).low, info(b).low) && row.high >= std::max(info(a).high, info(b).high);
  };
  return static_cast<DType>(std::ranges::find_if(kDTypes, holds_both) - kDTypes.begin());
}

}  // namespace tensor

std::string_view name_of(DType dtype) { return tensor::info(dtype).name; }

std::size_t size_of(DType dtype) { return tensor::info(dtype).size; }

DType dtype_named(std::string_view name) {
  std::string known;
  for (const tensor::DTypeInfo& row : tensor::kDTypes) {
    if (row.name == name) return static_cast<DType>(&row - tensor::kDTypes.data());
    known.append(known.empty() ? "" : ", ").append(row.name);
  }
  throw DTypeError("A tensor cannot hold " + std::string(name) + ". Convert the data to one of " + known + ".");
}

}  // namespace clstats
