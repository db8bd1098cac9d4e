#pragma once

#include <cpp11/sexp.hpp>

namespace clstats::r {

/// The elements of a list that has some, laid out as `rlang::SoaField` describes.
cpp11::sexp stack_elements(SEXP list);

}  // namespace clstats::r
