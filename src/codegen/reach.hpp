// Which part of an input a launch can read, by interval arithmetic on the subscripts. It lets a job send the device
// only the columns that its elements use, and work through an input that is too large for one buffer.
#pragma once

#include <cstddef>

#include "ir/evaluate.hpp"

namespace clstats::ir {

struct Window {
  std::int64_t first = 0, end = 0;
};

struct Launch {
  std::int32_t first_element = 0;
  std::int64_t tasks = 0;
  /// The values of an input that the host holds, by its slot, and otherwise nothing.
  std::function<std::span<const std::byte>(int)> contents;
};

/// `input` is an Input of the function, and has `length` values.
Window reach(const Function& function, Value input, std::int64_t length, Evaluator& uniform, const Launch& launch);

}  // namespace clstats::ir
