// What R's API gained in 4.5. The older spellings are gone from 4.6.
#pragma once

#include <Rversion.h>

#include <cpp11/R.hpp>

#if R_VERSION < R_Version(4, 5, 0)
// NOLINTBEGIN(readability-identifier-naming)
inline SEXP R_ClosureEnv(SEXP closure) { return CLOENV(closure); }
inline SEXP R_ClosureFormals(SEXP closure) { return FORMALS(closure); }
inline SEXP R_ParentEnv(SEXP environment) { return ENCLOS(environment); }
inline int ANY_ATTRIB(SEXP object) { return ATTRIB(object) != R_NilValue ? 1 : 0; }
inline SEXP R_mkClosure(SEXP formals, SEXP body, SEXP environment) {
  SEXP closure = Rf_allocSExp(CLOSXP);
  SET_FORMALS(closure, formals);
  SET_BODY(closure, body);
  SET_CLOENV(closure, environment);
  return closure;
}
// NOLINTEND(readability-identifier-naming)
#endif
