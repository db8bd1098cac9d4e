#include "r/syntax.hpp"

#include "r/backports.hpp"

#include <cpp11/protect.hpp>

#include "rlang/lower.hpp"

namespace clstats::r {

using rlang::Expr;

std::string text_of(SEXP string) { return cpp11::safe[Rf_translateCharUTF8](string); }

const Expr& Syntax::of_closure(SEXP closure) {
  if (!closures_.contains(closure))
    closures_[closure] =
        convert_function(nullptr, R_ClosureFormals(closure), R_ClosureExpr(closure), place_of(closure), 0);
  return *closures_.at(closure);
}

const Expr& Syntax::of_formula(SEXP formula) {
  if (!closures_.contains(formula)) closures_[formula] = convert(formula, R_NilValue, 0);
  return *closures_.at(formula);
}

std::vector<rlang::Argument> Syntax::convert_arguments(SEXP pairs, SEXP places, SEXP place, int depth) {
  std::vector<rlang::Argument> arguments;
  for (R_xlen_t k = 1; pairs != R_NilValue; pairs = CDR(pairs), ++k) {
    SEXP own_place = TYPEOF(places) == VECSXP && k < Rf_xlength(places) ? VECTOR_ELT(places, k) : place;
    arguments.push_back({TAG(pairs) != R_NilValue ? text_of(PRINTNAME(TAG(pairs))) : "",
                         CAR(pairs) != R_MissingArg ? convert(CAR(pairs), own_place, depth + 1) : nullptr});
  }
  return arguments;
}

const Expr* Syntax::convert_function(SEXP source, SEXP formals, SEXP body, SEXP place, int depth) {
  Expr function{.kind = Expr::Kind::Function,
                .source = source,
                .head = convert(body, place, depth + 1),
                .arguments = convert_arguments(formals, R_NilValue, place, depth)};
  return &nodes_.emplace_back(std::move(function));
}

const Expr* Syntax::convert(SEXP code, SEXP place, int depth) {
  constexpr int kMaxDepth = 500;
  if (depth > kMaxDepth)
    throw rlang::Unsupported({{"an expression is nested more than 500 deep; give its parts names"}});
  Expr expr{.kind = Expr::Kind::Constant, .source = code, .place = place};
  if (TYPEOF(code) == SYMSXP) {
    expr.kind = Expr::Kind::Symbol;
    expr.name = text_of(PRINTNAME(code));
  } else if (TYPEOF(code) == LANGSXP) {
    static SEXP function_symbol = Rf_install("function");
    if (CAR(code) == function_symbol && Rf_length(code) >= 3 && Rf_isList(CADR(code)))
      return convert_function(code, CADR(code), CADDR(code), place, depth);
    expr.kind = Expr::Kind::Call;
    expr.head = convert(CAR(code), place, depth + 1);
    expr.arguments = convert_arguments(CDR(code), Rf_getAttrib(code, Rf_install("srcref")), place, depth);
  }
  return &nodes_.emplace_back(std::move(expr));
}

}  // namespace clstats::r
