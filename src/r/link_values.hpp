// Source text and paths between R and the linker. Their bytes pass unchanged, whatever R's locale.
#pragma once

#include <cpp11/list.hpp>
#include <cpp11/strings.hpp>

#include "link/files.hpp"
#include "link/text.hpp"

namespace clstats::r {

inline link::Strings strings_from(SEXP vector) {
  link::Strings strings;
  for (const cpp11::r_string& item : cpp11::strings(vector)) {
    const bool is_latin1 = Rf_getCharCE(item) == CE_LATIN1;
    strings.push_back(is_latin1 ? std::string(item) : CHAR(static_cast<SEXP>(item)));
  }
  return strings;
}

inline std::string string_from(SEXP vector) { return strings_from(vector).at(0); }

inline std::vector<link::Path> paths_from(SEXP vector) {
  const link::Strings strings = strings_from(vector);
  return {strings.begin(), strings.end()};
}

}  // namespace clstats::r
