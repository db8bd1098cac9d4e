#pragma once

#include "ir/evaluate.hpp"

namespace clstats::ir {

/// Replaces reads of generated arrays by the code that generates them, wherever that saves memory traffic without
/// repeating real work or changing which checks and warnings happen. With `chosen`, only of Generates that it accepts.
/// `for_vectors`, it keeps an array that gathers its items if they are read again, since a gather costs many loads.
Function fuse(const Function& function, const Chooser& chosen = {}, Evaluator* sizes = nullptr,
              bool for_vectors = false);

/// Whether this Generate is no dearer to evaluate again than to read back.
bool is_view(const Node& generate);

}  // namespace clstats::ir
