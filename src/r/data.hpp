// Makes R's objects from the compiler's descriptions of them.
#pragma once

#include <cpp11/sexp.hpp>
#include <span>

#include "rlang/lower.hpp"

namespace clstats::r {

cpp11::sexp make_object(const rlang::Datum& datum);
/// For format_message() in R/conditions.R.
cpp11::sexp message_parts(const rlang::Program& program, int site, std::span<const double> details);
/// A result that inst/prelude/serialization.R has laid out.
cpp11::sexp deserialize(const rlang::Program& program, std::span<const double> cells);

}  // namespace clstats::r
