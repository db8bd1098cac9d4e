#include "r/session.hpp"

#include <algorithm>
#include <cpp11/as.hpp>
#include <cpp11/function.hpp>
#include <cpp11/list.hpp>

#include "r/backports.hpp"
#include "r/data.hpp"
#include "r/kinds.hpp"
#include "r/lists.hpp"
#include "r/stacks.hpp"
#include "rlang/lower.hpp"

namespace clstats::r {
namespace {

using cpp11::literals::operator""_nm;
using rlang::Expr;
using rlang::Handle;
using rlang::Mode;
using rlang::Object;

/// A closure with no environment of its own, or a formula.
struct KeptCode {
  cpp11::sexp object;
};

cpp11::function helper(const char* name) { return cpp11::package("clstats")[name]; }

Object unsupported(const std::string& what) { return {.kind = Object::Kind::Unsupported, .name = what}; }

/// Unlike missing(), false for an argument with a default. It allocates, so it runs under cpp11::unwind_protect().
bool is_missing_argument(SEXP symbol, SEXP frame) {
  SEXP call = PROTECT(Rf_lang2(Rf_findFun(Rf_install("substitute"), R_BaseEnv), symbol));
  const bool is_missing = Rf_eval(call, frame) == R_MissingArg;
  UNPROTECT(1);
  return is_missing;
}

/// What is found in place of an active binding, which a kernel could read only once.
SEXP active_binding() { return Rf_install("<active binding>"); }

/// The same for one that hide_variables() has made.
SEXP loop_variable() { return Rf_install("<loop variable>"); }

/// The namespace of R's own that a function comes from, or null. Such a function is known by name, not by its code.
SEXP home_in_r(SEXP function) {
  if (TYPEOF(function) != CLOSXP) return R_BaseEnv;
  SEXP home = R_ClosureEnv(function);
  if (!R_IsNamespaceEnv(home)) return nullptr;
  const std::string package = text_of(STRING_ELT(R_NamespaceEnvSpec(home), 0));
  for (const char* own :
       {"base", "stats", "utils", "methods", "graphics", "grDevices", "parallel", "tools", "splines", "clstats"}) {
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
  Variable variable{environment, nullptr, nullptr};
  SEXP value = cpp11::unwind_protect([&] {
    SEXP symbol = variable.symbol = Rf_installChar(Rf_mkCharCE(name.c_str(), CE_UTF8));
    for (; environment != R_EmptyEnv; environment = inherits ? R_ParentEnv(environment) : R_EmptyEnv) {
      if (!R_existsVarInFrame(environment, symbol)) continue;
      if (R_BindingIsActive(symbol, environment) != 0) {
        SEXP reader = R_ActiveBindingFunction(symbol, environment);
        if (only_functions && Rf_inherits(reader, "loop_data") != 0) continue;
        return Rf_inherits(reader, "loop_variable") != 0 ? loop_variable() : active_binding();
      }
      if (only_functions && is_missing_argument(symbol, environment)) continue;
      // R forces a promise, or gives its own error for a missing argument.
      SEXP found = Rf_eval(symbol, environment);
      if (!only_functions || Rf_isFunction(found) != 0) return found;
    }
    return SEXP{};
  });
  if (value == nullptr) return nullptr;
  found_as_.try_emplace(value, name);
  variable.value = value;
  if (inherits && variable.environment != prelude_) variables_read_.push_back(variable);
  return kept_.emplace_back(value);
}

SEXP Session::variables_read() const {
  const auto column = [&](SEXP Variable::*part) {
    return list_of_each(variables_read_, [&](const Variable& variable) { return variable.*part; });
  };
  return List({"environments"_nm = column(&Variable::environment), "names"_nm = column(&Variable::symbol),
               "values"_nm = column(&Variable::value)});
}

Handle Session::find(Handle environment, const std::string& name, bool only_functions) {
  return get(sexp_of(environment), name, only_functions, true);
}

Handle Session::find_in_package(const std::string& package, const std::string& name, bool is_internal) {
  SEXP found = kept_.emplace_back(helper("find_in_package")(package, name, is_internal));
  if (found == R_NilValue) return nullptr;
  found_as_.try_emplace(VECTOR_ELT(found, 0), name);
  return VECTOR_ELT(found, 0);
}

bool Session::is_loaded(const std::string& package) {
  return cpp11::as_cpp<bool>(cpp11::package("base")["isNamespaceLoaded"](package));
}

Handle Session::find_method(Handle caller, Handle home, const std::string& name) {
  if (SEXP visible = get(sexp_of(caller), name, true, true)) return visible;
  static const cpp11::list kTables(helper("method_tables")());
  for (SEXP table : kTables) {
    if (SEXP registered = get(table, name, true, false)) return registered;
  }
  SEXP own_table = get(Rf_topenv(R_NilValue, sexp_of(home)), ".__S3MethodsTable__.", false, false);
  return own_table != nullptr ? get(own_table, name, true, false) : nullptr;
}

bool Session::is_generic(const std::string& name) {
  static std::unordered_map<std::string, bool> known;
  if (!known.contains(name)) known[name] = cpp11::as_cpp<bool>(helper("is_generic")(name));
  return known.at(name);
}

Handle Session::make(const rlang::Datum& datum) {
  if (!made_.contains(datum))
    made_[datum] =
        kept_.emplace_back(datum.function.empty() ? make_object(datum) : helper("function_named")(datum.function))
            .data();
  return made_.at(datum);
}

Handle Session::evaluate(const rlang::Evaluation& evaluation) {
  if (evaluated_.contains(evaluation)) return evaluated_.at(evaluation);
  rlang::Datum names{.mode = Mode::Character};
  rlang::Datum variables{.items = std::vector<Handle>{}};
  for (const auto& [name, value] : evaluation.variables) {
    names.strings.emplace_back(name);
    variables.items->push_back(value);
  }
  variables.attributes = {{"names", make(names)}};
  const cpp11::sexp code = make_object({.items = std::vector{evaluation.code}});
  return evaluated_[evaluation] =
             keep(helper("evaluate_for_compiler")(code, sexp_of(evaluation.environment), evaluation.frame,
                                                  make_object(variables), evaluation.unknown, evaluation.result));
}

Handle Session::find_in_prelude(const std::string& name) {
  const auto [entry, is_new] = in_prelude_.try_emplace(name);
  return is_new ? entry->second = get(prelude_, name, true, false) : entry->second;
}

const Object& Session::inspect(Handle object) {
  if (const auto known = objects_.find(object); known != objects_.end()) return known->second;
  SEXP x = sexp_of(object);
  return objects_[object] = Rf_isFunction(x) ? inspect_function(x) : inspect_data(x);
}

Handle Session::field(Handle list, std::size_t position) {
  const auto index = static_cast<R_xlen_t>(position);
  return index < Rf_xlength(sexp_of(list)) ? VECTOR_ELT(sexp_of(list), index) : nullptr;
}

Handle Session::stack(Handle list) {
  if (!stacks_.contains(list)) stacks_[list] = keep(stack_elements(sexp_of(list)));
  return stacks_.at(list);
}

Object Session::inspect_function(SEXP function) {
  if (Rf_isS4(function)) {
    const auto name = cpp11::as_cpp<std::string>(helper("name_behind_generic")(function));
    return name.empty() ? unsupported("an S4 function") : Object{.kind = Object::Kind::Builtin, .name = name};
  }
  SEXP home = home_in_r(function);
  if (home == nullptr) {
    Object closure{
        .kind = Object::Kind::Closure, .classes = classes_of(function), .environment = R_ClosureEnv(function)};
    const auto alias = found_as_.find(function);
    if (R_IsNamespaceEnv(R_ClosureEnv(function)) != 0 && alias != found_as_.end() &&
        get(R_ClosureEnv(function), alias->second, true, false) == function)
      closure.name = text_of(STRING_ELT(R_NamespaceEnvSpec(R_ClosureEnv(function)), 0)) + "::" + alias->second;
    return closure;
  }
  // A search of the namespace takes milliseconds, so its answers are kept. The address may since have been reused.
  static std::unordered_map<SEXP, std::string> searched;
  for (const auto* names : {&found_as_, &searched}) {
    const auto alias = names->find(function);
    if (alias != names->end() && get(home, alias->second, true, false) == function)
      return {.kind = Object::Kind::Builtin, .name = alias->second};
  }
  searched[function] = cpp11::as_cpp<std::string>(cpp11::package("clstats")["name_of_function"](function, home));
  return {.kind = Object::Kind::Builtin, .name = searched[function]};
}

Object Session::inspect_data(SEXP data) {
  if (data == loop_variable()) return {.name = "a variable of the loop", .is_loop_variable = true};
  if (data == active_binding())
    return unsupported("an active binding (assign its value to a variable before the call)");
  if (kind_of(data) == Object::Kind::Unsupported)
    return {.name = describe_unsupported(data), .classes = Rf_isS4(data) != 0 ? classes_of(data) : rlang::Classes{}};
  Object object{.kind = kind_of(data), .mode = mode_of(data), .length = static_cast<std::size_t>(Rf_xlength(data))};
  if (data == R_NilValue) return object;
  if (object.kind == Object::Kind::Formula) {
    const cpp11::list scope(helper("scope_of_formula")(cpp11::writable::list({data})));
    return {.kind = object.kind,
            .classes = classes_of(data),
            .environment = keep(scope[0]),
            .frame = cpp11::as_cpp<int>(scope[1])};
  }
  inspect_attributes(data, object);
  if (object.length == 1 && object.mode != Mode::Character && TYPEOF(data) != VECSXP) {
    object.number = object.mode == Mode::Double ? ir::Literal::of(cpp11::safe[Rf_asReal](data))
                                                : ir::Literal::of(std::int32_t{cpp11::safe[Rf_asInteger](data)});
  }
  inspect_dimensions(data, object);
  if (object.kind == Object::Kind::DataFrame) inspect_rows(data, object);
  if (object.kind == Object::Kind::Factor) object.levels = keep(Rf_getAttrib(data, R_LevelsSymbol));
  object.names = keep(Rf_getAttrib(data, R_NamesSymbol));
  return object;
}

void Session::inspect_attributes(SEXP data, Object& object) {
  if (Rf_inherits(data, "gpuMatrix") != 0) return;  // Its host's copy is a plain matrix.
  object.classes = classes_of(data);
  if (ANY_ATTRIB(data) != 0) object.attributes = keep(helper("other_attributes")(data));
}

void Session::inspect_dimensions(SEXP array, Object& object) {
  SEXP dim = Rf_getAttrib(array, R_DimSymbol);
  SEXP dimnames = Rf_getAttrib(array, R_DimNamesSymbol);
  object.titles = keep(Rf_getAttrib(dimnames, R_NamesSymbol));
  for (R_xlen_t k = 0; k < Rf_xlength(dim); ++k) {
    object.dim.push_back(INTEGER_ELT(dim, k));
    if (dimnames != R_NilValue) object.dimnames.at(k) = keep(VECTOR_ELT(dimnames, k));
  }
}

void Session::inspect_rows(SEXP data_frame, Object& object) {
  object.dim = {Rf_length(cpp11::safe[Rf_getAttrib](data_frame, R_RowNamesSymbol))};
  object.dimnames[0] = keep(given_row_names(data_frame));
}

rlang::Strings Session::strings(Handle vector) {
  SEXP x = sexp_of(vector);
  rlang::Strings strings(Rf_xlength(x));
  cpp11::unwind_protect([&] {
    for (R_xlen_t k = 0; k < Rf_xlength(x); ++k) {
      if (STRING_ELT(x, k) != NA_STRING) strings[k] = Rf_translateCharUTF8(STRING_ELT(x, k));
    }
  });
  return strings;
}

std::optional<std::int32_t> Session::run_start(Handle vector) {
  // The first answer stands, since another use of the vector may expand it.
  const auto [entry, is_new] = run_starts_.try_emplace(vector);
  if (!is_new) return entry->second;
  static SEXP compact_class = ALTREP_CLASS(cpp11::sexp(cpp11::package("base")["seq_len"](2)));
  SEXP x = sexp_of(vector);
  // Once it has been expanded, R may have changed it in place.
  if (ALTREP(x) == 0 || ALTREP_CLASS(x) != compact_class || DATAPTR_OR_NULL(x) != nullptr) return std::nullopt;
  if (INTEGER_ELT(x, 1) > INTEGER_ELT(x, 0)) entry->second = INTEGER_ELT(x, 0);
  return entry->second;
}

SEXP Session::original_of(SEXP closure) const {
  const auto found = originals_.find(closure);
  return found != originals_.end() ? static_cast<const KeptCode*>(found->second.get())->object.data() : closure;
}

const Expr& Session::syntax_of(Handle closure) {
  SEXP code = original_of(sexp_of(closure));
  return Rf_isFunction(code) != 0 ? syntax_.of_closure(code) : syntax_.of_formula(code);
}

std::string Session::deparse(Handle code) {
  static const cpp11::function kDeparse = cpp11::package("clstats")["deparse_code"];
  return cpp11::as_cpp<std::string>(kDeparse(cpp11::writable::list({sexp_of(code)})));
}

Session::Code Session::keep_code(Handle closure) {
  SEXP original = original_of(sexp_of(closure));
  if (Rf_isFunction(original) == 0) return std::make_shared<const KeptCode>(KeptCode{original});
  const cpp11::sexp code = cpp11::safe[R_mkClosure](R_ClosureFormals(original), R_ClosureExpr(original), R_EmptyEnv);
  cpp11::safe[Rf_setAttrib](code, Rf_install("srcref"), Syntax::place_of(original));
  return std::make_shared<const KeptCode>(KeptCode{code});
}

bool Session::has_code(Handle closure, const Code& code) {
  const auto is_same = [](SEXP a, SEXP b) {
    return R_compute_identical(a, b, IDENT_NUM_AS_BITS | IDENT_NA_AS_BITS | IDENT_USE_CLOENV | IDENT_USE_SRCREF) != 0;
  };
  SEXP kept = static_cast<const KeptCode*>(code.get())->object;
  SEXP given = sexp_of(closure);
  if (Rf_isFunction(given) == 0 ? !is_same(CDR(kept), CDR(given))
                                : !is_same(R_ClosureExpr(kept), R_ClosureExpr(given)) ||
                                      !is_same(R_ClosureFormals(kept), R_ClosureFormals(given)) ||
                                      !is_same(Syntax::place_of(kept), Syntax::place_of(given)))
    return false;
  kept_.emplace_back(kept);
  if (Rf_isFunction(given) != 0) originals_[given] = code;
  return true;
}

}  // namespace clstats::r
