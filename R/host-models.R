# What inst/prelude asks of R about a model before the run. A variable is a formula with one side.

one_sided <- function(code, scope) structure(call("~", code), class = "formula", .Environment = scope)

plan_model <- function(formula, columns) {
  formula <- stats::as.formula(formula, env = parent.frame())
  data <- if (length(columns) > 0) as.data.frame(matrix(0, 0, length(columns), dimnames = list(NULL, columns)))
  terms <- stats::terms(formula, data = data)
  code <- as.list(attr(terms, "variables"))[-1]
  factors <- attr(terms, "factors")
  scope <- environment(formula)
  # The terms of a fit say how to make its variables again.
  remade <- attr(terms, "predvars")
  lacks_bases <- identical(remade, unknown_bases)
  evaluated <- if (is.null(remade) || lacks_bases) code else as.list(remade)[-1]
  list(
    variables = stats::setNames(lapply(evaluated, one_sided, scope), vapply(code, deparse1, "")),
    remembers = vapply(code, function(each) any(vapply(remembering_functions, is_call_to, NA, code = each)), NA),
    lacks_bases = lacks_bases, whole = stats::formula(terms),
    factors = if (length(factors) > 0) factors else matrix(0, length(code), 0),
    offsets = as.integer(attr(terms, "offset")), has_response = attr(terms, "response") == 1,
    has_intercept = attr(terms, "intercept") == 1, labels = attr(terms, "term.labels"), formula = stats::formula(terms),
    scaled = lapply(evaluated,
                    function(each) if (is_call_to(each, "scale") && length(each) == 2) one_sided(each[[2]], scope))
  )
}

unknown_bases <- quote(stop("these terms lack what poly(), scale() or a spline took from the data", call. = FALSE))

terms_of <- function(plan) {
  terms <- stats::terms(plan$formula)
  code <- attr(terms, "variables")
  structure(terms, predvars = if (any(vapply(as.list(code), remembers_data, NA))) unknown_bases else code)
}

# Whether a variable's value for one row depends on the other rows, in a way that R keeps for predict().
remembers_data <- function(code) {
  is_raw <- is_call_to(code, "poly") && (isTRUE(code$raw) || identical(code$raw, as.name("T")))
  !is_raw && any(setdiff(all.names(code), all.vars(code)) %in% remembering_functions)
}

remembering_functions <- c("poly", "polym", "scale", "ns", "bs", "pspline")

is_call_to <- function(code, name) is.call(code) && sub(".*::", "", deparse1(code[[1]])) == name

# The name of R's own function for missing values, or "" for any other. As in model.frame(), the call's comes first,
# then that of the data, and then the option.
na_policy <- function(given, of_data) {
  action <- c(given, of_data, list(getOption("na.action", stats::na.fail)))[[1]]
  if (is.null(action)) return("na.pass")
  if (is.character(action)) action <- get0(action, asNamespace("stats"), mode = "function")
  own <- mget(c("na.omit", "na.exclude", "na.fail", "na.pass"), asNamespace("stats"))
  c(names(Filter(function(each) identical(each, action), own)), "")[[1]]
}

is_in_terms <- function(plan) unname(rowSums(plan$factors) > 0)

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

# How to make each variable for new data. One with a basis, such as poly(x, 2), is made from its first argument. One
# that needs nothing of the function that made the fit can be evaluated after that has returned.
plan_prediction <- function(plan, has_basis, columns) {
  is_predictor <- seq_along(has_basis) > 1
  data_of <- function(code) if (is.null(code[["x"]])) code[[2]] else code[["x"]]
  codes <- Map(function(variable, has_basis) if (has_basis) data_of(variable[[2]]) else variable[[2]],
               plan$variables[is_predictor], has_basis[is_predictor])
  scope <- environment(plan$formula)
  detached <- function(code) {
    needs_scope <- is.null(attr(scope, "clstats_frame")) || any(setdiff(all.names(code), columns) %in% names(scope))
    one_sided(code, if (needs_scope) scope else parent.env(scope))
  }
  list(variables = lapply(codes, detached), can_predict = !any(vapply(codes, remembers_data, NA)),
       is_fixed = (is_in_terms(plan) | seq_along(has_basis) %in% plan$offsets)[is_predictor])
}

interaction_names <- function(term, parts) {
  labels <- Map(function(variable, part) {
    paste0(variable$label, if (is.null(part$suffixes) && part$width > 1) seq_len(part$width) else part$suffixes)
  }, term, parts)
  Reduce(function(a, b) c(outer(a, b, paste, sep = ":")), labels)
}

kind_of_contrasts <- function(is_ordered, given) {
  if (is.null(given)) given <- getOption("contrasts")[[1 + is_ordered]]
  # Given as a function, contr.treatment() numbers its columns.
  kinds <- Filter(function(kind) identical(given, function_named(kind)), c("contr.sum", "contr.helmert", "contr.poly"))
  if (is.character(given)) given[[1]] else c(kinds, "other")[[1]]
}

polynomial_suffixes <- function() colnames(stats::contr.poly(20))

assigned_contrasts <- function(levels, count, value) {
  attr(do.call(stats::`contrasts<-`, c(list(factor(levels, levels), value = value), how.many = count)), "contrasts")
}

contrast_matrix <- function(levels, is_ordered, given) {
  x <- factor(levels, levels, ordered = is_ordered)
  if (is.matrix(given)) stats::contrasts(x, ncol(given)) <- given else if (!is.null(given)) stats::contrasts(x) <- given
  coding <- stats::contrasts(x)
  matrix(coding, nrow(coding), dimnames = list(NULL, if (is.null(colnames(coding))) seq_len(ncol(coding)) else
    colnames(coding)))
}

interval_names <- function(level) {
  paste(format(50 * c(1 - level, 1 + level), trim = TRUE, scientific = FALSE, digits = 3), "%")
}

standard_links <- c("identity", "logit", "probit", "cauchit", "cloglog", "log", "sqrt", "inverse", "1/mu^2")

# A family is standard if its functions are those that its names promise.
describe_family <- function(family) {
  if (is.character(family)) family <- get(family, mode = "function", envir = parent.frame())
  if (is.function(family)) family <- family()
  if (is.null(family$family)) stop("'family' not recognized")
  theta <- if (startsWith(family$family, "Negative Binomial")) environment(family$variance)$.Theta
  variances <- c(constant = "gaussian", `mu(1-mu)` = "binomial", mu = "poisson", `mu^2` = "Gamma",
                 `mu^3` = "inverse.gaussian")
  is_quasi <- startsWith(family$family, "quasi")
  kind <- if (!is.null(theta)) "negbin" else
    if (family$family == "quasi") unname(variances[family$varfun]) else sub("^quasi", "", family$family)
  recipe <- list(name = family$family, link = family$link, variance = family$varfun, theta = theta)
  list(
    object = family, recipe = recipe, kind = kind, link = family$link, theta = theta, is_quasi = is_quasi,
    is_bare = family$family == "quasi", has_dispersion = !family$family %in% c("binomial", "poisson"),
    is_standard = kind %in% c(variances, "negbin") && family$link %in% standard_links &&
      identical(family, family_from(recipe), ignore.environment = TRUE)
  )
}

count_family <- function(link, theta) family_from(list(name = "poisson", link = link, theta = theta))

family_from <- function(recipe) {
  if (!is.null(recipe$theta)) return(do.call(MASS::negative.binomial, list(recipe$theta, recipe$link)))
  do.call(recipe$name, c(list(recipe$link), variance = recipe$variance), envir = asNamespace("stats"))
}

describe_control <- function(control) {
  is_plain <- sum(names(control) %in% c("epsilon", "maxit", "trace")) == length(control)
  c(if (is_plain) do.call(stats::glm.control, control), list(is_plain = is_plain))
}

simulated_method <- function(method, count) paste(method, "with simulated p-value\n\t (based on", count, "replicates)")

proportions_method <- function(count, is_of_equality, is_corrected) {
  kind <- if (count == 1) "proportions test" else
    paste("test for", if (is_of_equality) "equality of" else "given", "proportions")
  paste0(count, "-sample ", kind, if (is_corrected) " with" else " without", " continuity correction")
}

# The text around a table of anova() or drop1(). `plans` are those of the fits.
table_heading <- function(kind, plans, family = NULL) {
  title <- paste("Analysis of", if (is.null(family)) "Variance" else "Deviance", "Table")
  formulas <- vapply(plans, function(plan) paste(deparse(plan$formula), collapse = "\n"), "")
  response <- names(plans[[1]]$variables)[[1]]
  if (kind == "deletions") return(c("Single term deletions", "\nModel:", deparse(plans[[1]]$whole)))
  if (length(plans) > 1) {
    return(c(paste0(title, "\n"), paste0("Model ", format(seq_along(plans)), ": ", formulas, collapse = "\n")))
  }
  if (is.null(family)) return(c(paste0(title, "\n"), paste("Response:", response)))
  paste0(title, "\n\nModel: ", family$family, ", link: ", family$link, "\n\nResponse: ", response,
         "\n\nTerms added sequentially (first to last)\n\n")
}

right_side_text <- function(formula) deparse1(formula[[length(formula)]])
test_labels <- function(count) c("", paste(seq_len(count - 1), "vs", seq_len(count - 1) + 1))

# A column of the labels for each width.
padded_labels <- function(plan) {
  labels <- c(plan$labels, "Residuals")
  widths <- nchar(labels, "width")
  list(widths = widths, texts = outer(labels, seq_len(max(widths, 11)), Vectorize(function(label, width) {
    format(label, width = width)
  }, USE.NAMES = FALSE)))
}

# A term's variables, and the terms that are made of no others.
tukey_term <- function(plan, label) {
  has <- if (label %in% plan$labels) plan$factors[, label] > 0 else FALSE
  list(variables = unname(which(has)), margins = unname(which(colSums(plan$factors > 0 & !has) == 0)))
}

# The numbers of the terms that drop1() tries.
droppable_terms <- function(plan, scope) {
  if (is.null(scope)) scope <- stats::drop.scope(plan$formula)
  if (!is.character(scope)) scope <- attr(stats::terms(stats::update.formula(plan$formula, scope)), "term.labels")
  if (!all(scope %in% plan$labels)) stop("scope is not a subset of term labels")
  match(scope, plan$labels)
}

kind_of_psi <- function(psi) {
  kinds <- c("psi.huber", "psi.bisquare")
  c(Filter(function(kind) identical(psi, kind) || identical(psi, getExportedValue("MASS", kind)), kinds), "")[[1]]
}

sides_of <- function(formula) {
  if (length(formula) != 3) stop("the formula needs a response")
  list(left = one_sided(formula[[2]], environment(formula)), right = one_sided(formula[[3]], environment(formula)))
}

nls_control <- function(control) {
  control <- do.call(stats::nls.control, as.list(control))
  if (!control$nDcentral) control
}

wants_interval <- function(type, name) any(type %in% c("all", name))

has_nlm_controls <- function(names) any(names %in% names(formals(stats::nlm)))
