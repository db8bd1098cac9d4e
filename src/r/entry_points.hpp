// What R/ calls. After `CLSTATS_ENTRY_POINT(f);`, R reaches `SEXP f(SEXP...)` as `.Call(C_f, ...)`.
#pragma once

#include <cpp11/declarations.hpp>
#include <vector>

namespace clstats::r {

/// For functions that R calls: turns C++ exceptions into R errors, and resumes R's own jumps once the destructors have
/// run.
template <auto Function, class... Arguments>
SEXP guarded(Arguments... arguments) {
  BEGIN_CPP11
  return Function(arguments...);
  END_CPP11
}

std::vector<R_CallMethodDef>& entry_points();

template <auto Function, class... Arguments>
bool add_entry_point(const char* name, SEXP (* /*signature*/)(Arguments...)) noexcept {
  auto* untyped = reinterpret_cast<void (*)()>(&guarded<Function, Arguments...>);
  entry_points().push_back({name, reinterpret_cast<DL_FUNC>(untyped), sizeof...(Arguments)});
  return true;
}

}  // namespace clstats::r

#define CLSTATS_ENTRY_POINT(function) \
  [[maybe_unused]] const bool is_entry_point_##function = clstats::r::add_entry_point<function>(#function, function)
