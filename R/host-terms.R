# Plans for formulas with special terms, such as `strata(g)` or `(1 | g)`, which go before R expands the rest.

summands <- function(code) {
  if (is_call_to(code, "+") && length(code) == 3) return(c(summands(code[[2]]), summands(code[[3]])))
  if (is_call_to(code, "-") && length(code) == 3) c(summands(code[[2]]), call("-", code[[3]])) else list(code)
}

# The plan of the formula with these terms on its right.
plan_of_terms <- function(formula, terms, columns) {
  join <- function(sum, term) if (is_call_to(term, "-")) call("-", sum, term[[2]]) else call("+", sum, term)
  part <- formula
  part[[length(part)]] <- if (length(terms) > 0) Reduce(join, terms[-1], terms[[1]]) else 1
  replace(plan_model(part, columns), "whole", list(formula))
}

# The plan with more variables, which are in none of its terms.
with_variables <- function(plan, codes) {
  names(codes) <- vapply(codes, deparse1, "")
  codes <- codes[!duplicated(names(codes)) & !names(codes) %in% names(plan$variables)]
  plan$variables <- c(plan$variables, lapply(codes, one_sided, environment(plan$formula)))
  plan$remembers <- c(plan$remembers, logical(length(codes)))
  plan$scaled <- c(plan$scaled, vector("list", length(codes)))
  plan$factors <- rbind(plan$factors, matrix(0, length(codes), ncol(plan$factors)))
  plan
}

places_of <- function(codes, plan) match(vapply(codes, deparse1, ""), names(plan$variables))

# A plan of other terms, over all the variables of the model.
plan_within <- function(own, plan) {
  factors <- matrix(0, length(plan$variables), ncol(own$factors), dimnames = list(names(plan$variables), NULL))
  factors[places_of(codes_of(own), plan), ] <- own$factors
  c(own[c("has_intercept", "formula", "labels")], list(factors = factors))
}

codes_of <- function(plan) unname(lapply(plan$variables, `[[`, 2))

plan_aov <- function(formula, columns) {
  formula <- stats::as.formula(formula, env = parent.frame())
  if (!"Error" %in% all.names(formula)) return(plan_model(formula, columns))
  terms <- summands(formula[[length(formula)]])
  is_error <- vapply(terms, is_call_to, NA, "Error")
  if (sum(is_error) != 1) return(list(refusal = "aov() takes one `Error()`, as a term of its own"))
  error <- plan_model(one_sided(terms[is_error][[1]][[2]], environment(formula)), NULL)
  plan <- with_variables(plan_of_terms(formula, terms[!is_error], columns), codes_of(error))
  if (!plan$has_intercept || !error$has_intercept) return(list(refusal = "aov() needs an intercept with `Error()`"))
  c(plan, list(error = plan_within(error, plan), strata = c(error$labels, "Within")))
}

plan_survival <- function(formula, columns) {
  formula <- stats::as.formula(formula, env = parent.frame())
  terms <- summands(formula[[length(formula)]])
  is_special <- vapply(terms, function(term) is_call_to(term, "strata") || is_call_to(term, "cluster"), NA)
  arguments_of <- function(name) {
    as.list(do.call(c, lapply(Filter(function(term) is_call_to(term, name), terms), function(term) as.list(term)[-1])))
  }
  strata <- arguments_of("strata")
  cluster <- arguments_of("cluster")
  plan <- plan_of_terms(formula, terms[!is_special], columns)
  calls <- unlist(lapply(terms[!is_special], function(term) setdiff(all.names(term), all.vars(term))))
  if (any(grepl("^(strata|cluster|tt|frailty.*|pspline|ridge)$", calls), nzchar(names(strata)), length(cluster) > 1)) {
    return(list(refusal = "of survival's special terms, only a plain strata() and cluster() are supported"))
  }
  groups <- which(is_in_terms(plan))
  plan <- with_variables(plan, c(strata, cluster))
  plan$has_intercept <- TRUE
  c(plan, list(groups = groups, strata = places_of(strata, plan), cluster = places_of(cluster, plan)))
}

cox_control <- function(given) {
  settings <- c("iter.max", "eps", "toler.inf")
  if (sum(names(given) %in% names(formals(survival::coxph.control))) != length(given)) return(NULL)
  control <- do.call(survival::coxph.control, given)
  others <- setdiff(names(control), c(settings, "outer.max"))
  if (control$iter.max > 1 && identical(control[others], survival::coxph.control()[others])) control[settings]
}

ratio_interval_names <- function(level) paste0(c("lower .", "upper ."), round(100 * level, 2))

unbracketed <- function(code) if (is_call_to(code, "(")) unbracketed(code[[2]]) else code
is_bar <- function(code) is_call_to(unbracketed(code), "|") || is_call_to(unbracketed(code), "||")

# The groupings of `a / b`, from the innermost, each as the variables whose combinations are its levels.
groupings <- function(code) {
  code <- unbracketed(code)
  if (is_call_to(code, ":")) return(list(c(groupings(code[[2]])[[1]], groupings(code[[3]])[[1]])))
  if (!is_call_to(code, "/")) return(list(list(code)))
  outer <- groupings(code[[2]])
  c(lapply(groupings(code[[3]]), c, outer[[1]]), outer)
}

# `(x || g)` is `(1 | g) + (0 + x | g)`.
random_terms <- function(bar, scope) {
  bar <- unbracketed(bar)
  sides <- list(one_sided(bar[[2]], scope))
  if (is_call_to(bar, "||")) {
    terms <- stats::terms(sides[[1]])
    labels <- c(if (attr(terms, "intercept") == 1) "1", sprintf("0 + %s", attr(terms, "term.labels")))
    sides <- lapply(labels, stats::reformulate, env = scope)
  }
  unlist(lapply(sides, function(side) {
    lapply(groupings(bar[[3]]), function(groups) list(plan = plan_model(side, NULL), groups = groups))
  }), recursive = FALSE)
}

plan_mixed <- function(formula, columns, bars = NULL) {
  formula <- stats::as.formula(formula, env = parent.frame())
  terms <- summands(formula[[length(formula)]])
  is_random <- vapply(terms, is_bar, NA)
  random <- unlist(lapply(c(terms[is_random], bars), random_terms, environment(formula)), recursive = FALSE)
  if (length(random) == 0) stop("No random effects terms specified in formula")
  codes <- lapply(random, function(term) c(codes_of(term$plan), term$groups))
  plan <- with_variables(plan_of_terms(formula, terms[!is_random], columns), unlist(codes, recursive = FALSE))
  labels <- vapply(random, function(term) paste(vapply(term$groups, deparse1, ""), collapse = ":"), "")
  plan$random <- stats::setNames(Map(function(term, grouping) {
    list(plan = plan_within(term$plan, plan), groups = places_of(term$groups, plan), grouping = grouping)
  }, random, match(labels, unique(labels))), labels)
  plan
}

plan_lme <- function(formula, columns, random) {
  sides <- if (is.list(random) && !is.null(names(random))) unique(vapply(random, deparse1, ""))
  if (length(sides) == 1 && inherits(random[[1]], "formula")) {
    nesting <- Reduce(function(outer, inner) call("/", outer, inner), lapply(names(random), as.name))
    random <- one_sided(call("|", random[[1]][[2]], nesting), NULL)
  }
  if (!inherits(random, "formula") || !is_call_to(random[[length(random)]], "|")) {
    return(list(refusal = "`random` must be a formula such as `~ x | g` or `~ 1 | a / b` on the device"))
  }
  plan_mixed(stats::as.formula(formula, env = parent.frame()), columns, list(random[[length(random)]]))
}
