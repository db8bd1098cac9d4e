// A chain as scalar IR. Every float is a Double there and every integer a Long: a kernel computes in one type of real,
// and an op's result is rounded or wrapped to its dtype. So fusing changes no value.
#pragma once

#include "tensor/sweep.hpp"

namespace clstats::tensor {

struct Formula {
  /// Parameter k is the chain's source k, and result k is what goes to the sweep's target k.
  ir::Function function;
  bool in_double = false;
  /// OpenCL C for the users' ops that it calls.
  std::string definitions;
};

Formula lower(const Chain& chain, const Sweep& sweep);

/// The IR's type for values of this dtype.
ir::Scalar scalar_of(DType dtype);

}  // namespace clstats::tensor
