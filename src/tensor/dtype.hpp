#pragma once

#include <clstats/tensor/tensor.hpp>

namespace clstats::tensor {

struct DTypeInfo {
  std::string_view name;
  std::string_view stored;  ///< the OpenCL type of one value in a buffer
  std::size_t size;
  std::int64_t low, high;  ///< zeros for a float
};

const DTypeInfo& info(DType dtype);
inline bool is_float(DType dtype) { return dtype >= DType::Float16; }
inline std::string describe(DType dtype) { return std::string(name_of(dtype)); }

/// The dtype in which two tensors meet. Two widths of float never do: one would silently lose digits, or speed.
DType promote(std::string_view op, DType a, DType b);

}  // namespace clstats::tensor
