#include <array>

#include "r/device_arrays.hpp"
#include "r/entry_points.hpp"
#include "r/guarded.hpp"

// R's headers come after cpp11's, which configure them.
#include <R_ext/Visibility.h>

namespace {

template <auto Function, class... Arguments>
R_CallMethodDef entry(const char* name, SEXP (* /*signature*/)(Arguments...)) {
  auto* untyped = reinterpret_cast<void (*)()>(&clstats::r::guarded<Function, Arguments...>);
  return {name, reinterpret_cast<DL_FUNC>(untyped), sizeof...(Arguments)};
}

}  // namespace

#define ENTRY(name) entry<clstats::r::name>(#name, clstats::r::name)

extern "C" attribute_visible void R_init_clstats(DllInfo* library) {  // NOLINT(readability-identifier-naming)
  static const std::array kEntries{ENTRY(run_task),       ENTRY(explain_task), ENTRY(set_attributes),
                                   ENTRY(copy_to_device), ENTRY(list_devices), ENTRY(choose_device),
                                   ENTRY(why_no_device),  R_CallMethodDef{}};
  R_registerRoutines(library, nullptr, kEntries.data(), nullptr, nullptr);
  R_useDynamicSymbols(library, FALSE);
  clstats::r::register_device_arrays(library);
}
