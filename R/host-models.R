# What inst/prelude asks of R about a model before the run. A variable is a formula with one side.

one_sided <- function(code, scope) structure(call("~", code), class = "formula", .Environment = scope)

sides_of <- function(formula) {
  variables <- plan_model(formula, NULL)$variables
  if (length(formula) != 3 || length(variables) != 2) return(list(is_simple = FALSE))
  list(is_simple = TRUE, left = variables[[1]], right = variables[[2]])
}

plan_model <- function(formula, columns) {
  formula <- stats::as.formula(formula, env = parent.frame())
  data <- if (length(columns) > 0) as.data.frame(matrix(0, 0, length(columns), dimnames = list(NULL, columns)))
  terms <- stats::terms(formula, data = data)
  code <- as.list(attr(terms, "variables"))[-1]
  factors <- attr(terms, "factors")
  list(
    variables = stats::setNames(lapply(code, one_sided, environment(formula)), vapply(code, deparse1, "")),
    factors = if (length(factors) > 0) factors else matrix(0, length(code), 0),
    offsets = as.integer(attr(terms, "offset")), has_response = attr(terms, "response") == 1,
    has_intercept = attr(terms, "intercept") == 1
  )
}

# The name of R's own function for missing values, or "" for any other. As in model.frame(), the call's comes first,
# then that of the data, and then the option.
na_policy <- function(given, of_data) {
  action <- if (length(given) > 0) given[[1]] else if (is.null(of_data) || is.numeric(of_data)) {
    getOption("na.action", stats::na.fail)
  } else {
    of_data
  }
  if (is.null(action)) return("na.pass")
  if (is.character(action)) action <- get0(action, asNamespace("stats"), mode = "function")
  own <- mget(c("na.omit", "na.exclude", "na.fail", "na.pass"), asNamespace("stats"))
  c(names(Filter(function(each) identical(each, action), own)), "")[[1]]
}

# For each term, its variables, and whether each has a column for every level or only for its contrasts.
plan_terms <- function(plan, is_discrete) {
  factors <- plan$factors
  first_factor <- which(factors > 0 & is_discrete)[1]
  if (!plan$has_intercept && !is.na(first_factor)) factors[first_factor] <- 2
  lapply(seq_len(ncol(factors)), function(term) {
    lapply(unname(which(factors[, term] > 0)), function(k) {
      list(variable = k, label = rownames(factors)[[k]], has_all_levels = factors[[k, term]] == 2)
    })
  })
}

# A variable that needs nothing of the function that made the fit can be evaluated after that has returned.
plan_prediction <- function(plan, columns) {
  detached <- function(variable) {
    scope <- environment(variable)
    needs_scope <- is.null(attr(scope, "clstats_frame")) || any(setdiff(all.names(variable), columns) %in% names(scope))
    if (needs_scope) variable else one_sided(variable[[2]], parent.env(scope))
  }
  predictors <- plan$variables[-1]
  remembers_data <- c("poly", "polym", "scale", "ns", "bs", "pspline")
  calls <- unlist(lapply(predictors, function(variable) setdiff(all.names(variable), all.vars(variable))))
  list(variables = lapply(predictors, detached), can_predict = !any(calls %in% remembers_data))
}

interaction_names <- function(term, parts) {
  labels <- Map(function(variable, part) {
    paste0(variable$label, if (is.null(part$suffixes) && part$width > 1) seq_len(part$width) else part$suffixes)
  }, term, parts)
  Reduce(function(a, b) c(outer(a, b, paste, sep = ":")), labels)
}

uses_treatment_contrasts <- function(is_ordered) getOption("contrasts")[[1 + is_ordered]] == "contr.treatment"

contrast_matrix <- function(levels, is_ordered, given) {
  coding <- stats::contrasts(structure(factor(levels, levels, ordered = is_ordered), contrasts = given))
  matrix(coding, nrow(coding), dimnames = list(NULL, if (is.null(colnames(coding))) seq_len(ncol(coding)) else
    colnames(coding)))
}

interval_names <- function(level) {
  paste(format(50 * c(1 - level, 1 + level), trim = TRUE, scientific = FALSE, digits = 3), "%")
}

# A family is standard if its functions are those that its names promise.
describe_family <- function(family) {
  if (is.character(family)) family <- get(family, mode = "function", envir = parent.frame())
  if (is.function(family)) family <- family()
  if (is.null(family$family)) stop("'family' not recognized")
  own <- function() do.call(family$family, list(family$link), envir = asNamespace("stats"))
  is_standard <- family$family %in% c("gaussian", "binomial", "poisson", "Gamma", "quasibinomial", "quasipoisson") &&
    family$link %in% c("identity", "logit", "probit", "cloglog", "log", "sqrt", "inverse") &&
    identical(family, own(), ignore.environment = TRUE)
  list(
    object = family, is_standard = is_standard, distribution = sub("^quasi", "", family$family), link = family$link,
    is_quasi = startsWith(family$family, "quasi")
  )
}

describe_control <- function(control) {
  is_plain <- sum(names(control) %in% c("epsilon", "maxit", "trace")) == length(control)
  c(if (is_plain) do.call(stats::glm.control, control), is_plain = is_plain)
}
