# Tables that compare nested fits, as in chapters 4 to 6 of Chambers and Hastie (1992), Statistical Models in S.

.anova_table <- function(columns, row_names, kind, fits) {
  plans <- lapply(fits, function(fit) fit$.model$plan)
  family <- if (inherits(fits[[1L]], "glm")) fits[[1L]]$family
  heading <- .in_r("table_heading", kind, plans, family, .otherwise = "the fits' formulas must be known")
  .with_part(.result_table(columns, row_names, "anova"), "heading", heading)
}

# What each term adds to those before it. One whose columns are all aliased has no row.
.sequential_squares <- function(object, labels) {
  assign <- object$.model$assign
  terms <- seq_along(object$.model$plan$labels)
  by_term <- function(values) sapply(terms, function(k) sum(values * (assign == k)))
  df <- c(as.integer(by_term(!object$.qr$is_aliased)), object$df.residual)
  squares <- c(by_term(.bare(object$.qr$effects)^2), deviance(object))
  is_residual <- seq_along(df) == length(df)
  is_shown <- df > 0L | is_residual
  # A stratum mostly lacks some terms, so nothing is gained by speculating that it has all.
  shown <- function(x) if (is.null(.parts(object)$.is_stratum)) .where(x, is_shown) else x[is_shown]
  df <- shown(df)
  squares <- shown(squares)
  ratio <- .pick(shown(is_residual), NA_real_, squares / df / (deviance(object) / object$df.residual))
  p <- .optional(pf(ratio, df, object$df.residual, lower.tail = FALSE))
  list(
    columns = list(Df = df, `Sum Sq` = squares, `Mean Sq` = squares / df, `F value` = ratio, `Pr(>F)` = p),
    labels = shown(labels)
  )
}

anova.lm <- function(object, ..., test = "F") {
  if (...length() > 0L) return(.compare_linear(list(object, ...), test))
  if (deviance(object) < 1e-10 * sum(.prior_weights(object) * .bare(object$fitted.values)^2)) {
    warning("ANOVA F-tests on an essentially perfect fit are unreliable")
  }
  table <- .sequential_squares(object, c(object$.model$plan$labels, "Residuals"))
  .anova_table(table$columns, table$labels, "sequence", list(object))
}

.of_each <- function(fits, f, ...) unlist(lapply(unname(fits), f, ...))
.drops <- function(x) c(NA, -diff(x))

.check_comparable <- function(fits) {
  is_like <- function(fit) {
    .representation(fit) == "record" && inherits(fit, "glm") == inherits(fits[[1L]], "glm") &&
      names(fit$.model$plan$variables)[[1L]] == names(fits[[1L]]$.model$plan$variables)[[1L]]
  }
  if (!.likely(all(.of_each(fits, is_like)))) .refuse("anova() compares fits of one kind, with the same response")
  sizes <- .of_each(fits, function(fit) length(fit$residuals))
  if (any(sizes != sizes[[1L]])) stop("models were not all fitted to the same size of dataset")
}

.compare_linear <- function(fits, test) {
  .check_comparable(fits)
  df <- as.double(.of_each(fits, function(fit) df.residual(fit)))
  rss <- .of_each(fits, function(fit) deviance(fit))
  largest <- which.min(df)
  tests <- .nested_tests(.drops(rss), .drops(df), rss[[largest]] / df[[largest]], df[[largest]], test)
  columns <- c(list(Res.Df = df, RSS = rss, Df = .drops(df), `Sum of Sq` = .drops(rss)), tests)
  .anova_table(columns, .row_labels(length(fits)), "sequence", fits)
}

# The columns of a `test` of these changes in the deviance.
.nested_tests <- function(change, df, dispersion, dispersion_df, test, scores = NULL) {
  if (is.null(test)) return(list())
  test <- .known(.choice(test, "Chisq", "LRT", "F", "Rao", "Cp"), "`test`")
  if (test == "Cp" || (test == "Rao" && is.null(scores))) .refuse("this `test` is not supported on the device")
  if (test == "Rao") return(c(list(Rao = scores), .nested_tests(scores, df, dispersion, dispersion_df, "Chisq")))
  statistic <- change / dispersion / if (test == "F") df else sign(df)
  statistic <- .pick(!is.na(df) & (df == 0 | (!is.na(statistic) & statistic < 0)), NA_real_, statistic)
  if (test != "F") return(list(`Pr(>Chi)` = .chisq_tail(statistic, abs(df))))
  list(F = statistic, `Pr(>F)` = .optional(pf(statistic, abs(df), dispersion_df, lower.tail = FALSE)))
}

anova.glm <- function(object, ..., test = .default_deviance_test(object)) {
  fits <- list(object, ...)
  if (...length() > 0L) {
    .check_comparable(fits)
    df <- as.double(.of_each(fits, function(fit) df.residual(fit)))
    deviances <- .of_each(fits, function(fit) deviance(fit))
    columns <- list(`Resid. Df` = df, `Resid. Dev` = deviances, Df = .drops(df), Deviance = .drops(deviances))
    labels <- .row_labels(length(fits))
    scores <- if (identical(test, "Rao")) c(NA, unlist(.unroll(...length(), function(k) {
      score <- function(small, large) .score_statistic(small$residuals, small$weights, large$.model$x, object)
      if (df[[k]] > df[[k + 1L]]) score(fits[[k]], fits[[k + 1L]]) else -score(fits[[k + 1L]], fits[[k]])
    })))
  } else {
    labels <- c("NULL", object$.model$plan$labels)
    df <- c(object$df.null, .recycle(object$df.residual, length(labels) - 1L))
    deviances <- c(object$null.deviance, .recycle(object$deviance, length(labels) - 1L))
    for (k in seq_len(max(length(labels) - 2L, 0L))) {
      fit <- .refit(object, object$.model$assign <= k)
      df[[k + 1L]] <- nobs(object) - fit$qr$rank
      deviances[[k + 1L]] <- fit$deviance
    }
    columns <- list(Df = .drops(df), Deviance = pmax(.drops(deviances), 0), `Resid. Df` = df, `Resid. Dev` = deviances)
    scores <- if (identical(test, "Rao")) c(NA, vapply(seq_len(length(labels) - 1L), function(k) {
      .score_without(object, object$.model$assign < k, object$.model$assign <= k)
    }, 0))
  }
  largest <- if (...length() > 0L) which.min(df) else 1L
  dispersion <- .of_each(fits, .dispersion)[[largest]]
  has_dispersion <- object$.family$has_dispersion
  if (identical(test, "F") && !has_dispersion) {
    warning("using F test with a '", object$family$family, "' family is inappropriate")
  }
  tests <- .nested_tests(columns$Deviance, columns$Df, dispersion, if (has_dispersion) min(df) else Inf, test, scores)
  .anova_table(c(columns, tests), labels, "sequence", fits)
}

# Rao's statistic is what the columns of x explain of a smaller fit's working residuals (Pregibon, 1982).
.score_statistic <- function(residuals, weights, x, like) {
  root <- sqrt(.bare(weights))
  effects <- .least_squares(x * root, .bare(residuals) * root, 1e-11)$qr$effects
  sum(effects^2) - like$.model$plan$has_intercept * effects[[1L]]^2
}

.score_without <- function(object, in_small, in_large) {
  small <- .refit(object, in_small)
  residuals <- (.bare(object$y) - small$mu) / .link_derivative(object$.family$link, small$eta)
  .score_statistic(residuals, small$weights, object$.model$x * .by_columns(in_large, object$.model$x), object)
}

.default_deviance_test <- function(object) {
  if (.anova_tests_by_default) if (object$.family$has_dispersion) "F" else "Chisq"
}

.droppable_terms <- function(fit, scope) {
  .in_r("droppable_terms", fit$.model$plan, scope, .otherwise = "`scope` must be known before the run")
}

# The rank and deviance of the fit itself, and then without each term.
.deletions <- function(object, scope, refit) {
  terms <- .droppable_terms(object, scope)
  ranks <- .recycle(object$rank, length(terms) + 1L)
  deviances <- .recycle(deviance(object), length(terms) + 1L)
  for (k in seq_along(terms)) {
    fit <- refit(object$.model$assign != terms[[k]])
    ranks[[k + 1L]] <- fit$qr$rank
    deviances[[k + 1L]] <- fit$deviance
  }
  change <- function(x) c(NA, x[-1L] - x[[1L]])
  list(
    ranks = ranks, deviances = deviances, df = as.double(change(-ranks)), change = change(deviances),
    labels = c("<none>", object$.model$plan$labels[terms])
  )
}

.deletion_tests <- function(object, fits, test, ratio) {
  df <- .pick(fits$df > 0, fits$df, NA_real_) + 0
  if (test == "none") return(list())
  if (test != "F") return(list(`Pr(>Chi)` = .chisq_tail(ratio, df)))
  statistic <- fits$change / df / (deviance(object) / object$df.residual)
  list(`F value` = statistic, `Pr(>F)` = .optional(pf(statistic, df, object$df.residual, lower.tail = FALSE)))
}

drop1.lm <- function(object, scope = NULL, ..., test = "none", k = 2) {
  if (...length() > 0L) .refuse("drop1() takes only `scope`, `test` and `k` on the device")
  if (inherits(object, "rlm")) .refuse("drop1() takes no fit of rlm() on the device")
  root <- sqrt(.prior_weights(object))
  x <- object$.model$x * root
  y <- .linear_target(object) * root
  fits <- .deletions(object, scope, function(is_kept) {
    fit <- .least_squares(x * .by_columns(is_kept, x), y, 1e-7)
    list(qr = fit$qr, deviance = sum((y - .combination(x, .or_zero(fit$coefficients)))^2))
  })
  fit <- length(y) * log(fits$deviances / length(y))
  columns <- list(Df = fits$df, `Sum of Sq` = fits$change, RSS = fits$deviances, AIC = fit + k * fits$ranks)
  tests <- .deletion_tests(object, fits, .known(.choice(test, "none", "Chisq", "F"), "`test`"), fit - fit[[1L]])
  .anova_table(c(columns, tests), fits$labels, "deletions", list(object))
}

drop1.glm <- function(object, scope = NULL, ..., test = "none", k = 2) {
  if (...length() > 0L) .refuse("drop1() takes only `scope`, `test` and `k` on the device")
  test <- .known(.choice(test, "none", "LRT", "Chisq", "F", "Rao"), "`test`")
  family <- object$.family
  fits <- .deletions(object, scope, function(is_kept) .refit(object, is_kept))
  n <- length(object$y)
  fit <- if (object$family$family == "gaussian") n * log(fits$deviances / n) else fits$deviances / .dispersion(object)
  ratio <- c(NA, pmax(fit[-1L] - fit[[1L]], 0))
  columns <- list(Df = fits$df, Deviance = fits$deviances)
  if (!family$is_quasi) columns$AIC <- fit - fit[[1L]] + k * fits$ranks + object$aic - 2 * object$rank
  if (test == "LRT" || test == "Chisq") columns[[if (family$has_dispersion) "scaled dev." else "LRT"]] <- ratio
  if (test == "Rao") {
    ratio <- c(NA, vapply(.droppable_terms(object, scope), function(k) {
      .score_without(object, object$.model$assign != k, TRUE) / .dispersion(object)
    }, 0))
    columns[[if (family$has_dispersion) "scaled Rao sc." else "Rao score"]] <- ratio
  }
  if (test == "F" && !family$has_dispersion) warning("F test assumes 'quasi", family$kind, "' family")
  fits$change <- pmax(fits$change, 0)
  .anova_table(c(columns, .deletion_tests(object, fits, test, ratio)), fits$labels, "deletions", list(object))
}

`lmtest::lrtest.default` <- function(object, ...) {
  if (...length() == 0L) .refuse("lrtest() compares two or more fits on the device")
  .omits("heading")
  fits <- list(object, ...)
  if (any(.of_each(fits, function(fit) nobs(fit)) != nobs(object))) {
    stop("models were not all fitted to the same size of dataset")
  }
  likelihoods <- .of_each(fits, function(fit) .contents(logLik(fit)))
  df <- as.double(.of_each(fits, function(fit) attr(logLik(fit), "df")))
  ratio <- 2 * abs(.drops(likelihoods))
  columns <- list(`#Df` = df, LogLik = likelihoods, Df = -.drops(df), Chisq = ratio)
  .result_table(c(columns, list(`Pr(>Chisq)` = .chisq_tail(ratio, abs(.drops(df))))), .row_labels(length(fits)),
                "anova")
}
