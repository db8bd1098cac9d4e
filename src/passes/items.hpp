#pragma once

#include <optional>

#include "ir/ir.hpp"

namespace clstats::ir {

/// A function of one task whose first result is an array, turned into a task for each of the array's items.
struct Items {
  Function item;
  Value count = nullptr;         ///< uniform, in the original function
  std::optional<Function> rest;  ///< one task that gives the other results, if any, after a dummy
};

/// Nothing if the number of items is not known at launch.
std::optional<Items> split_into_items(const Function& function);

}  // namespace clstats::ir
