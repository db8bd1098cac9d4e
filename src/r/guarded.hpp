#pragma once

#include <cpp11/declarations.hpp>

namespace clstats::r {

/// For functions that R calls: turns C++ exceptions into R errors, and resumes R's own jumps once the destructors have
/// run.
template <auto Function, class... Arguments>
SEXP guarded(Arguments... arguments) {
  BEGIN_CPP11
  return Function(arguments...);
  END_CPP11
}

}  // namespace clstats::r
