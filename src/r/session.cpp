#include "r/session.hpp"

#include <cpp11/as.hpp>
#include <cpp11/function.hpp>

#include "rlang/lower.hpp"

namespace clstats::r {
namespace {

using rlang::Expr;
using rlang::Handle;
using rlang::Mode;
using rlang::Object;

constexpr int kMaxSyntaxDepth = 500;

std::string text_of(SEXP string) { return cpp11::safe[Rf_translateCharUTF8](string); }

Object unsupported(const std::string& what) { return {.kind = Object::Kind::Unsupported, .name = what}; }

/// The namespace of R's own that a function comes from, or null. Such a function is known by name, not by its code.
SEXP home_in_r(SEXP function) {
  if (TYPEOF(function) != CLOSXP) return R_BaseEnv;
  SEXP home = CLOENV(function);
  if (!R_IsNamespaceEnv(home)) return nullptr;
  const std::string package = text_of(STRING_ELT(R_NamespaceEnvSpec(home), 0));
  for (const char* own :
       {"base", "stats", "utils", "methods", "graphics", "grDevices", "parallel", "tools", "clstats"}) {
    if (package == own) return home;
  }
  return nullptr;
}

}  // namespace

std::span<const std::byte> bytes_of(SEXP vector) {
  return {static_cast<const std::byte*>(cpp11::safe[DATAPTR_RO](vector)),
          Rf_xlength(vector) * item_size(TYPEOF(vector))};
}

std::span<std::byte> writable_bytes_of(SEXP fresh_vector) {
  const auto bytes = bytes_of(fresh_vector);
  return {const_cast<std::byte*>(bytes.data()), bytes.size()};
}

runtime::Device& requested_device(SEXP request) { return *runtime::choose_device(cpp11::as_cpp<std::string>(request)); }

Handle Session::keep(SEXP object) { return object == R_NilValue ? nullptr : kept_.emplace_back(object).data(); }

SEXP Session::get(SEXP environment, const std::string& name, bool only_functions, bool inherits) {
  static const cpp11::function kGet = cpp11::package("base")["get0"];
  const cpp11::sexp value = kGet(name, environment, only_functions ? "function" : "any", inherits, R_EmptyEnv);
  if (value.data() == R_EmptyEnv) return nullptr;
  found_as_.try_emplace(value, name);
  return kept_.emplace_back(value);
}

Handle Session::find(Handle environment, const std::string& name, bool only_functions) {
  return get(sexp_of(environment), name, only_functions, true);
}

Handle Session::find_exported(const std::string& package, const std::string& name) {
  SEXP value = kept_.emplace_back(cpp11::package("base")["getExportedValue"](package, name));
  found_as_.try_emplace(value, name);
  return value;
}

Handle Session::find_in_prelude(const std::string& name) { return get(prelude_, name, true, false); }

const Object& Session::inspect(Handle object) {
  if (!objects_.contains(object)) {
    SEXP x = sexp_of(object);
    objects_[object] = Rf_isFunction(x) ? inspect_function(x) : inspect_vector(x);
  }
  return objects_.at(object);
}

Object Session::inspect_function(SEXP function) {
  if (Rf_isS4(function)) return unsupported("an S4 function");
  SEXP home = home_in_r(function);
  if (home == nullptr) {
    return {.kind = Object::Kind::Closure,
            .function = convert_function(FORMALS(function), R_ClosureExpr(function), 0),
            .environment = CLOENV(function)};
  }
  const auto alias = found_as_.find(function);
  const std::string name = alias != found_as_.end() ? alias->second : "";
  if (!name.empty() && get(home, name, true, false) == function) return {.kind = Object::Kind::Builtin, .name = name};
  return {.kind = Object::Kind::Builtin,
          .name = cpp11::as_cpp<std::string>(cpp11::package("clstats")["name_of_function"](function, home))};
}

Object Session::inspect_vector(SEXP vector) {
  Object object{.kind = Object::Kind::Vector, .is_data_frame = Rf_inherits(vector, "data.frame") != 0};
  if (Rf_isObject(vector) && !object.is_data_frame) {
    return unsupported("an object of class " + text_of(STRING_ELT(Rf_getAttrib(vector, R_ClassSymbol), 0)) +
                       ", whose methods would be missed");
  }
  switch (TYPEOF(vector)) {
    case NILSXP: return object;
    case LGLSXP: object.mode = Mode::Logical; break;
    case INTSXP: object.mode = Mode::Integer; break;
    case REALSXP: object.mode = Mode::Double; break;
    case STRSXP: object.mode = Mode::Character; break;
    case VECSXP: object.kind = Object::Kind::List; break;
    default: return unsupported(std::string("an object of type ") + Rf_type2char(TYPEOF(vector)));
  }
  object.length = Rf_xlength(vector);
  for (R_xlen_t k = 0; TYPEOF(vector) == VECSXP && k < Rf_xlength(vector); ++k)
    object.fields.push_back(VECTOR_ELT(vector, k));

  SEXP dim = Rf_getAttrib(vector, R_DimSymbol);
  if (dim != R_NilValue) {
    if (Rf_xlength(dim) != 2 || TYPEOF(vector) == VECSXP)
      return unsupported("an array that is not a matrix of numbers or strings");
    object.dim = {INTEGER_ELT(dim, 0), INTEGER_ELT(dim, 1)};
    SEXP dimnames = Rf_getAttrib(vector, R_DimNamesSymbol);
    object.rownames = dimnames != R_NilValue ? keep(VECTOR_ELT(dimnames, 0)) : nullptr;
    object.colnames = dimnames != R_NilValue ? keep(VECTOR_ELT(dimnames, 1)) : nullptr;
  }
  object.names = keep(Rf_getAttrib(vector, R_NamesSymbol));
  return object;
}

std::vector<std::optional<std::string>> Session::strings(Handle vector) {
  SEXP x = sexp_of(vector);
  std::vector<std::optional<std::string>> strings(Rf_xlength(x));
  cpp11::unwind_protect([&] {
    for (R_xlen_t k = 0; k < Rf_xlength(x); ++k) {
      if (STRING_ELT(x, k) != NA_STRING) strings[k] = Rf_translateCharUTF8(STRING_ELT(x, k));
    }
  });
  return strings;
}

std::vector<rlang::Argument> Session::convert_arguments(SEXP pairs, int depth) {
  std::vector<rlang::Argument> arguments;
  for (; pairs != R_NilValue; pairs = CDR(pairs)) {
    arguments.push_back({TAG(pairs) != R_NilValue ? text_of(PRINTNAME(TAG(pairs))) : "",
                         CAR(pairs) != R_MissingArg ? convert(CAR(pairs), depth + 1) : nullptr});
  }
  return arguments;
}

const Expr* Session::convert_function(SEXP formals, SEXP body, int depth) {
  Expr function{
      .kind = Expr::Kind::Function, .head = convert(body, depth + 1), .arguments = convert_arguments(formals, depth)};
  return &syntax_.emplace_back(std::move(function));
}

const Expr* Session::convert(SEXP code, int depth) {
  if (depth > kMaxSyntaxDepth) throw rlang::Unsupported("an expression is nested more than 500 deep", nullptr);
  Expr expr{.kind = Expr::Kind::Constant, .source = code};
  if (TYPEOF(code) == SYMSXP) {
    expr.kind = Expr::Kind::Symbol;
    expr.name = text_of(PRINTNAME(code));
  } else if (TYPEOF(code) == LANGSXP) {
    static SEXP function_symbol = Rf_install("function");
    if (CAR(code) == function_symbol && Rf_length(code) >= 3 && Rf_isList(CADR(code))) {
      return convert_function(CADR(code), CADDR(code), depth);
    }
    expr.kind = Expr::Kind::Call;
    expr.head = convert(CAR(code), depth + 1);
    expr.arguments = convert_arguments(CDR(code), depth);
  }
  return &syntax_.emplace_back(std::move(expr));
}

}  // namespace clstats::r
