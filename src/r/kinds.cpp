#include "r/kinds.hpp"

#include <cpp11/function.hpp>

#include "r/syntax.hpp"

namespace clstats::r {
namespace {

R_xlen_t rank_of(SEXP object) { return Rf_xlength(Rf_getAttrib(object, R_DimSymbol)); }

}  // namespace

rlang::Classes classes_of(SEXP object) {
  SEXP names = Rf_getAttrib(object, R_ClassSymbol);
  rlang::Classes classes;
  for (R_xlen_t k = 0; k < Rf_xlength(names); ++k) classes.push_back(text_of(STRING_ELT(names, k)));
  return classes;
}

rlang::Mode mode_of(SEXP object) {
  switch (TYPEOF(object)) {
    case LGLSXP: return rlang::Mode::Logical;
    case INTSXP: return rlang::Mode::Integer;
    case REALSXP: return rlang::Mode::Double;
    case STRSXP: return rlang::Mode::Character;
    default: return rlang::Mode::Null;
  }
}

rlang::Object::Kind kind_of(SEXP object) {
  using enum rlang::Object::Kind;
  if (object == R_NilValue) return Vector;
  if (Rf_isFunction(object) != 0) return Closure;
  if (TYPEOF(object) == LANGSXP &&
      (classes_of(object) == rlang::Classes{"formula"} || classes_of(object) == rlang::Classes{"terms", "formula"}))
    return Formula;
  if (Rf_isS4(object) != 0) return Unsupported;
  const bool is_list = TYPEOF(object) == VECSXP;
  if (!is_list && mode_of(object) == rlang::Mode::Null) return Unsupported;
  const R_xlen_t rank = rank_of(object);
  if (rank > 0) {
    return !is_list && Rf_isFactor(object) == 0 && rank <= static_cast<R_xlen_t>(rlang::kMaxDimensions) ? Vector
                                                                                                        : Unsupported;
  }
  if (is_list) return Rf_inherits(object, "data.frame") != 0 ? DataFrame : List;
  return Rf_isFactor(object) != 0 ? Factor : Vector;
}

std::string describe_unsupported(SEXP object) {
  if (Rf_isObject(object) != 0)
    return "an object of class " + classes_of(object).at(0) +
           ", which only R can use (take what is needed from it before the call)";
  if (rank_of(object) == 0) return std::string("an object of type ") + Rf_type2char(TYPEOF(object));
  return "an array that has over three dimensions, or does not hold numbers or strings";
}

SEXP given_row_names(SEXP data_frame) {
  static const cpp11::function kRowNamesInfo = cpp11::package("base")[".row_names_info"];
  const bool are_automatic = cpp11::as_cpp<int>(kRowNamesInfo(data_frame)) <= 0;
  return are_automatic ? R_NilValue : cpp11::safe[Rf_getAttrib](data_frame, R_RowNamesSymbol);
}

}  // namespace clstats::r
