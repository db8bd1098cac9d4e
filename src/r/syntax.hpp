#pragma once

#include <cpp11/R.hpp>
#include <deque>
#include <unordered_map>

#include "rlang/syntax.hpp"

namespace clstats::r {

/// In UTF-8.
std::string text_of(SEXP string);

/// Makes the front end's syntax trees from R's, and owns them.
class Syntax {
 public:
  const rlang::Expr& of_closure(SEXP closure);
  const rlang::Expr& of_formula(SEXP formula);
  /// The reference to a closure's source, or NULL.
  static SEXP place_of(SEXP closure) { return Rf_getAttrib(closure, Rf_install("srcref")); }

 private:
  const rlang::Expr* convert(SEXP code, SEXP place, int depth);
  const rlang::Expr* convert_function(SEXP source, SEXP formals, SEXP body, SEXP place, int depth);
  /// `places` is NULL, or a list with one for the call and one for each argument.
  std::vector<rlang::Argument> convert_arguments(SEXP pairs, SEXP places, SEXP place, int depth);

  std::deque<rlang::Expr> nodes_;
  std::unordered_map<SEXP, const rlang::Expr*> closures_;
};

}  // namespace clstats::r
