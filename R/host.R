# What the compiler asks of R. Code and formulas come in a list, so that passing them does not evaluate them.

# The name that one of R's own functions has in its namespace, for one that was passed as a value or renamed.
name_of_function <- function(fun, home) {
  exported <- if (isNamespace(home)) getNamespaceExports(home) else names(home)
  for (name in sort(exported, decreasing = TRUE, method = "radix")) {
    if (identical(get0(name, home, inherits = FALSE), fun)) return(name)
  }
  name_of_link_function(fun)
}

# Those of make.link() have no names of their own, so they get such as `.logit$linkinv`, which the prelude defines.
name_of_link_function <- function(fun) {
  for (link in standard_links) {
    is_part <- vapply(stats::make.link(link)[c("linkfun", "linkinv", "mu.eta")], identical, NA, fun)
    if (any(is_part)) return(paste0(".", link, "$", names(which(is_part))[[1]]))
  }
  "<internal>"
}

# Attaching lme4 makes S4 generics of summary(), diag() and many more, with methods only for objects that we never hold.
# This gives the name of R's own function, or "" if the generic is any other or has methods from elsewhere.
name_behind_generic <- function(fun) {
  if (!methods::is(fun, "standardGeneric") || !fun@package %in% c("base", "stats", "utils")) return("")
  homes <- eapply(environment(fun)$.MTable, function(method) environmentName(topenv(environment(method))))
  if (all(homes %in% c("base", "stats", "utils", "methods", "Matrix", "lme4", "stats4"))) c(fun@generic) else ""
}

deparse_code <- function(wrapped) deparse1(wrapped[[1]], backtick = TRUE)

# One of R's functions, or a helper of the prelude's.
function_named <- function(name) {
  if (grepl("^[.].+[$]", name)) return(stats::make.link(sub("^[.](.*)[$].*", "\\1", name))[[sub(".*[$]", "", name)]])
  if (grepl(".::", name) && name != ":::") return(eval(str2lang(name)))
  for (package in c("base", "stats", "utils", "clstats", "tools", "splines")) {
    found <- get0(name, asNamespace(package), mode = "function", inherits = FALSE)
    if (!is.null(found)) return(found)
  }
}

is_generic <- function(name) {
  homes <- lapply(c("base", "stats", "utils"), asNamespace)
  fun <- unlist(lapply(homes, function(home) get0(name, home, mode = "function", inherits = FALSE)))[[1]]
  is.function(fun) && "UseMethod" %in% all.names(body(fun))
}

method_tables <- function() lapply(c("base", "stats", "utils"), function(name) asNamespace(name)$.__S3MethodsTable__.)

find_in_package <- function(package, name, is_internal) {
  if (!requireNamespace(package, quietly = TRUE)) return(NULL)
  find <- if (is_internal) utils::getFromNamespace else function(name, package) getExportedValue(package, name)
  tryCatch(list(find(name, package)), error = function(error) NULL)
}

other_attributes <- function(x) {
  own <- c("names", "dim", "dimnames", "class", if (is.factor(x)) "levels", if (is.data.frame(x)) "row.names")
  others <- attributes(x)[!names(attributes(x)) %in% own]
  if (length(others) > 0) others
}

have_first_attributes <- function(objects) {
  vapply(objects, function(x, first) identical(other_attributes(x), first), NA, other_attributes(objects[[1]]))
}

# The environment of a formula, or else the compiler's frame that this stood for.
scope_of_formula <- function(wrapped) {
  scope <- environment(wrapped[[1]])
  frame <- attr(scope, "clstats_frame")
  if (is.null(frame)) list(if (is.null(scope)) globalenv() else scope, -1L) else list(NULL, frame)
}

# See `Evaluation` and `Outcome` in src/rlang/host.hpp.
evaluate_for_compiler <- function(wrapped, parent, frame, variables, unknown, result) {
  code <- wrapped[[1]]
  scope <- structure(new.env(parent = if (is.null(parent)) baseenv() else parent), clstats_frame = frame)
  for (name in unknown) makeActiveBinding(name, read_unknown, scope)
  if (is.function(code)) {
    code <- as.call(c(code, lapply(variables, enquote_language)))
  } else {
    list2env(variables, scope)
  }

  outcome <- list(value = NULL, error = NULL, classes = NULL, warnings = character())
  seed <- globalenv()$.Random.seed
  the$has_read_unknown <- FALSE
  tryCatch(
    withCallingHandlers(
      {
        value <- eval(code, scope)
        if (inherits(code, "formula")) environment(value) <- scope
        outcome["value"] <- list(if (nzchar(result)) scope[[result]] else value)
      },
      warning = function(warning) {
        outcome$warnings <<- c(outcome$warnings, conditionMessage(warning))
        invokeRestart("muffleWarning")
      },
      message = function(message) invokeRestart("muffleMessage")
    ),
    error = function(error) outcome[c("error", "classes")] <<- list(conditionMessage(error), class(error))
  )
  if (!the$has_read_unknown && identical(seed, globalenv()$.Random.seed)) outcome
}

# Such a value may differ each time that it is read. See src/r/session.cpp for the symbols.
reaches_active_binding <- function(x, depth = 4) {
  if (is.environment(x)) {
    if (any(vapply(names(x), bindingIsActive, NA, x))) return(TRUE)
    x <- if (!identical(topenv(x), x)) as.list.environment(x, all.names = TRUE)
  }
  if (!is.list(x) || depth == 0) return(is.symbol(x) && as.character(x) %in% c("<active binding>", "<loop variable>"))
  any(vapply(Filter(Negate(is.atomic), unclass(x)), reaches_active_binding, NA, depth - 1))
}

read_unknown <- function(value) {
  the$has_read_unknown <- TRUE
  stop("only the device knows this variable")
}

enquote_language <- function(value) if (is.language(value) && !inherits(value, "formula")) enquote(value) else value

# The rest are for inst/prelude.

representation_for <- function(classes) {
  modes <- c("numeric", "double", "integer", "logical", "character", "complex", "list", "function")
  if (length(classes) == 1 && classes %in% c(modes, "matrix", "array")) return("implicit")
  c(intersect(c("data.frame", "factor", "formula"), classes), "object")[[1]]
}

may_name_attribute <- function(which, omitted) {
  any(startsWith(c(omitted, "names", "dim", "dimnames", "class", "row.names"), which))
}

quantile_names <- function(probs) names(stats::quantile(0, probs))

is_unknown_to_s4 <- function(wanted, classes) wanted %in% classes || !methods::isClass(wanted)
