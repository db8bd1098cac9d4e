# Turns R's ways of giving a model into the numbers that src/r/glm.cpp reads. The core checks their values.
glm_model <- function(x, y, family, weights, offset, dispersion) {
  family <- as_family(family)
  x <- double_matrix(x, "x")
  if (is.null(colnames(x))) colnames(x) <- character(ncol(x))
  colnames(x) <- ifelse(nzchar(colnames(x)), colnames(x), paste0("x", seq_len(ncol(x))))
  response <- numeric_response(y, family)
  weights <- for_each_row(weights, "weights", nrow(x), 1)
  has_dispersion <- !family$family %in% c("binomial", "poisson", "negative_binomial", "custom")
  model <- list(
    family = family, family_name = family_name(family), x = x, y = response$y, response = y, prior.weights = weights,
    offset = for_each_row(offset, "offset", nrow(x), 0),
    dispersion = if (is.null(dispersion)) 1 else one_number(dispersion, "dispersion"),
    dispersion_is = if (!is.null(dispersion)) "given" else if (has_dispersion) "unknown" else "fixed"
  )
  .Call(C_glm_check, checkable(model))
  model$prior.weights <- weights * response$trials

  is_counted <- switch(family$family,
    binomial = is_whole(model$y * model$prior.weights),
    poisson = is_whole(model$y * sizes_of(model)),
    negative_binomial = is_whole(model$y),
    TRUE
  )
  if (!is_counted) {
    warning(
      "a ", family$family, " response has counts that are not whole numbers. They are used as they are.", call. = FALSE
    )
  }
  model
}

# The model with stand-ins for what is settled later, or by R alone.
checkable <- function(model) {
  family <- model$family
  if (is_custom(family)) model$loss <- family$loglik
  if (is.null(family$theta)) model$family$theta <- 1
  if (is_one_proportion(model)) model$family$link <- "logit"
  model
}

is_one_proportion <- function(model) {
  model$family_name == "binomial" && ncol(model$x) == 1 && isTRUE(all(model$x == 1 & model$offset == 0))
}

check_na_action <- function(na.action) {
  if (is.null(na.action) || is.function(na.action) || is.character(na.action)) return()
  stop(
    "`na.action` must be a function or its name, not ", quote_code(na.action), ".",
    if (is.numeric(na.action)) " R takes `n` to be short for it; the number of draws is `draws`."
  )
}

# To model.frame(), the `(1 | g)` of a mixed model is a logical or.
check_no_groups <- function(formula, data) {
  formula <- stats::as.formula(formula)
  is_logical <- function(code) is.logical(try(eval(code, data, environment(formula)), silent = TRUE))
  for (term in as.list(attr(stats::terms(formula, allowDotAsName = TRUE), "variables"))[-1]) {
    has_bar <- is.call(term) && deparse1(term[[1]]) %in% c("|", "||")
    if (has_bar && !all(vapply(as.list(term)[-1], is_logical, NA))) {
      stop(
        "`formula` has the group term ", quote_code(term), ", but cl_glm() fits no random effects. ",
        "Make the group a `factor()`, or put a logical or in `I()`. The examples of ?cl_glm fit a hierarchical model ",
        "by Gibbs steps."
      )
    }
  }
}

numeric_response <- function(y, family) {
  is_binomial <- endsWith(family_name(family), "binomial")
  if (is_binomial && is.factor(y)) y <- as.integer(y) > 1
  if (!is.numeric(y) && !is.logical(y)) {
    stop(
      "a ", family$family, " response must be numeric", if (is_binomial) ", logical or a factor", ", not of class ",
      class(y)[1], "."
    )
  }
  if (NCOL(y) == 1) return(list(y = as.double(unname(y)), trials = 1))
  if (!is_binomial || NCOL(y) != 2) {
    stop("a ", family$family, " response must have one column", if (is_binomial) " or two", ", not ", NCOL(y), ".")
  }
  bad <- which(rowSums(!is.finite(y) | y < 0) > 0)[1]
  if (!is.na(bad)) {
    stop(
      "a binomial response's successes and failures must be finite and not negative, but row ", bad, " has ",
      toString(y[bad, ]), "."
    )
  }
  trials <- unname(rowSums(y))
  list(y = unname(ifelse(trials > 0, y[, 1] / trials, 0)), trials = trials)
}

# Settles a dispersion that the family and the user left open.
with_dispersion <- function(model, prior) {
  if (!is.null(prior$shape) && !is_negative_binomial(model$family)) {
    if (model$dispersion_is == "given") {
      stop("this prior makes the dispersion unknown. Leave out `dispersion`, or use `cl_prior_normal()`.")
    }
    if (isTRUE(prior$is_independent) && model$family_name %in% c("gaussian", "Gamma")) {
      # The chains start from a compromise between the prior and the data.
      estimate <- pearson_dispersion(model)
      half <- if (is.na(estimate)) 0 else sum(model$prior.weights > 0) / 2
      model$dispersion <- sum(prior$rate, half * estimate, na.rm = TRUE) / (prior$shape + half)
    }
    model$dispersion_is <- "drawn"
  } else if (model$dispersion_is == "unknown") {
    model$dispersion <- pearson_dispersion(model)
    model$dispersion_is <- "estimated"
    if (is.na(model$dispersion)) {
      stop(
        "the dispersion cannot be estimated, since the maximum-likelihood fit to these ", sum(model$prior.weights > 0),
        " observations is exact or does not converge. Give `dispersion`",
        if (model$family_name == "gaussian") ", or use `cl_prior_normal_gamma()`", "."
      )
    }
  }
  model
}

likelihood_fit <- function(model, family) {
  tryCatch(
    suppressWarnings(stats::glm.fit(
      model$x, model$y, model$prior.weights, offset = model$offset, family = family, control = list(maxit = 100)
    )),
    error = function(error) list(converged = FALSE)
  )
}

# NA if there is no estimate.
pearson_dispersion <- function(model) {
  fit <- likelihood_fit(model, model$family)
  estimate <- if (fit$converged) sum((fit$weights * fit$residuals^2)[fit$weights > 0]) / fit$df.residual else NA
  if (is.finite(estimate) && estimate > 0) estimate else NA
}

double_matrix <- function(x, name) {
  if (is.data.frame(x) || (is.atomic(x) && !is.null(x) && is.null(dim(x)) && !is.factor(x))) x <- as.matrix(x)
  if (!is.matrix(x) || !(is.numeric(x) || is.logical(x))) {
    refuse_argument(name, "a numeric matrix", utils::head(x), NULL)
  }
  storage.mode(x) <- "double"
  x
}

for_each_row <- function(values, name, rows, default) {
  if (is.null(values)) values <- default
  if (!is.numeric(values) || !length(values) %in% c(1, rows)) {
    refuse_argument(name, paste("one number, or one for each of the", rows, "observations"), values, NULL)
  }
  rep_len(as.double(values), rows)
}

one_number <- function(value, name) {
  if (!is.numeric(value) || length(value) != 1 || is.na(value) || value <= 0) {
    refuse_argument(name, "one positive number", value, NULL)
  }
  as.double(value)
}

one_count <- function(value, name) {
  if (one_number(value, name) != round(value) || value > .Machine$integer.max) {
    refuse_argument(name, "a whole number below 2^31", value, NULL)
  }
  as.integer(value)
}
