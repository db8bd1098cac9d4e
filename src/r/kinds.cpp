#include "r/kinds.hpp"

#include <algorithm>

#include "r/syntax.hpp"

namespace clstats::r {
namespace {

/// Whether all the object's classes are among these, so that no other has methods for it.
bool has_only_classes(SEXP object, std::initializer_list<std::string_view> known) {
  SEXP classes = Rf_getAttrib(object, R_ClassSymbol);
  for (R_xlen_t k = 0; k < Rf_xlength(classes); ++k) {
    if (std::ranges::count(known, CHAR(STRING_ELT(classes, k))) == 0) return false;
  }
  return true;
}

R_xlen_t rank_of(SEXP object) { return Rf_xlength(Rf_getAttrib(object, R_DimSymbol)); }

}  // namespace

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
  const bool is_list = TYPEOF(object) == VECSXP;
  if (!is_list && mode_of(object) == rlang::Mode::Null) return Unsupported;
  const R_xlen_t rank = rank_of(object);
  if (rank > 0) {
    const bool is_plain_array = Rf_isObject(object) == 0 && !is_list;
    return is_plain_array && rank > 1 && rank <= static_cast<R_xlen_t>(rlang::kMaxDimensions) ? Vector : Unsupported;
  }
  if (Rf_isObject(object) == 0) return is_list ? List : Vector;
  if (is_list && has_only_classes(object, {"data.frame"})) return DataFrame;
  return Rf_isFactor(object) != 0 && has_only_classes(object, {"factor", "ordered"}) ? Factor : Unsupported;
}

std::string describe_unsupported(SEXP object) {
  if (Rf_isObject(object) != 0) {
    const char* way_out = Rf_inherits(object, "data.frame") != 0 ? "as.data.frame()" : "as.numeric() or unclass()";
    return "an object of class " + text_of(STRING_ELT(Rf_getAttrib(object, R_ClassSymbol), 0)) +
           ", whose methods would be missed (convert it with " + way_out + " before the call)";
  }
  switch (rank_of(object)) {
    case 0: return std::string("an object of type ") + Rf_type2char(TYPEOF(object));
    case 1: return "an array of one dimension (make it a vector with c() before the call)";
    default: return "an array that has over three dimensions, or does not hold numbers or strings";
  }
}

}  // namespace clstats::r
