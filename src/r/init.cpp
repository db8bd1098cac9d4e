#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

#include <array>
#include <cpp11/declarations.hpp>

#include "r/entry_points.hpp"

namespace {

/// Turns C++ exceptions into R errors, and resumes R's own jumps once the destructors have run.
template <auto Function, class... Arguments>
SEXP guarded(Arguments... arguments) {
  BEGIN_CPP11
  return Function(arguments...);
  END_CPP11
}

template <auto Function, class... Arguments>
R_CallMethodDef entry(const char* name, SEXP (* /*signature*/)(Arguments...)) {
  return {name, reinterpret_cast<DL_FUNC>(reinterpret_cast<void (*)()>(&guarded<Function, Arguments...>)),
          sizeof...(Arguments)};
}

}  // namespace

#define ENTRY(name) entry<clstats::r::name>(#name, clstats::r::name)

extern "C" attribute_visible void R_init_clstats(DllInfo* library) {  // NOLINT(readability-identifier-naming)
  static const std::array kEntries{ENTRY(run_task),      ENTRY(explain_task),  ENTRY(list_devices),
                                   ENTRY(choose_device), ENTRY(why_no_device), R_CallMethodDef{}};
  R_registerRoutines(library, nullptr, kEntries.data(), nullptr, nullptr);
  R_useDynamicSymbols(library, FALSE);
}
