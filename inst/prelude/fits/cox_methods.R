# What is asked of a Cox model.

`survival::vcov.coxph` <- function(object) {
  .with_axes(object$var, dim(object$var), list(names(object$coefficients), names(object$coefficients)))
}

`survival::logLik.coxph` <- function(object) {
  .object(object$loglik[[2L]], list(df = .estimated_count(object), nobs = object$nevent), "logLik")
}

extractAIC.coxph <- function(fit, k = 2) c(.estimated_count(fit), AIC(fit, k = k))
formula.coxph <- function(x) x$.model$plan$whole
`survival::nobs.coxph` <- function(object) object$nevent
`survival::fitted.coxph` <- function(object) object$linear.predictors
.estimated_count <- function(fit) sum(!is.na(fit$coefficients))
.is_robust <- function(fit) !is.null(.parts(fit)$.clusters)

`survival::predict.coxph` <- function(object, newdata = NULL, type = "lp", ..., reference = "strata") {
  type <- .choice(type, "lp", "risk", "expected", "terms", "survival")
  reference <- .choice(reference, "strata", "sample", "zero")
  is_plain <- ...length() == 0L && (reference != "strata" || length(object$.model$plan$strata) == 0L)
  if (!is_plain || (type != "lp" && type != "risk") || length(object$.model$plan$offsets) > 0L) {
    .refuse("predict() of coxph() gives \"lp\" and \"risk\", with no offset, and with strata needs a `reference`")
  }
  eta <- if (is.null(newdata)) .padded(object, setNames(object$linear.predictors, object$.model$rows)) else
    .cox_predictor(object, newdata)$eta
  if (is.null(newdata) && reference != "zero") eta <- .bare(eta)
  if (reference == "zero") eta <- eta + sum(object$means * .or_zero(object$coefficients))
  if (type == "lp") eta else exp(eta)
}

.cox_predictor <- function(fit, data) {
  new <- .new_design(fit, data)
  x <- .without_intercept(new$x)
  x <- x - .by_columns(.bare(fit$means), x)
  list(x = x, eta = setNames(.combination(x, .or_zero(.bare(fit$coefficients))), new$rows))
}

`survival::residuals.coxph` <- function(object, type = "martingale") {
  type <- .choice(type, "martingale", "deviance", "score", "schoenfeld", "dfbeta", "dfbetas", "scaledsch", "partial")
  if (type != "martingale" && type != "deviance") .refuse("coxph() has martingale and deviance residuals on the device")
  values <- .martingale_residuals(object)
  status <- .take(object$.data$status, .inverse(object$.data$at))
  .padded(object, if (type == "martingale") values else
    sign(values) * sqrt(-2 * (values + log(.pick(status == 0, 1, status - .bare(values))))))
}

.martingale_residuals <- function(fit) {
  setNames(.take(.cox_residuals(fit$.data, fit$.beta)$martingale, .inverse(fit$.data$at)), fit$.model$rows)
}

# Harrell's C, with its standard error by the infinitesimal jackknife. Each pair is counted from both its rows.
.harrell_c <- function(fit) {
  data <- fit$.data
  eta <- .take(fit$linear.predictors, data$at)
  w <- .recycle(if (is.null(data$weights)) 1 else data$weights, length(eta))
  # Of a pair, the one that comes later here died first, if it died.
  place <- 2L * (cumsum(data$ends_time) - data$ends_time) + as.integer(data$status)
  counts <- sapply(seq_along(eta), function(i) {
    side <- (place[[i]] > place) * data$status[[i]] - (place[[i]] < place) * data$status
    peers <- if (is.null(data$strata)) w else w * (data$strata == data$strata[[i]])
    ranked <- sign(eta[[i]] - eta)
    is_tied <- place[[i]] == place & data$status == 1 & seq_along(eta) != i
    c(sum(peers * (side * ranked > 0)), sum(peers * (side * ranked < 0)), sum(peers * (side != 0 & ranked == 0)),
      sum(peers * (is_tied & ranked != 0)), sum(peers * (is_tied & ranked == 0)))
  })
  totals <- .combination(counts, w) / 2
  pairs <- sum(totals[1:3])
  share <- (totals[[1L]] + totals[[3L]] / 2) / pairs
  influence <- w * .combination(t(counts), c(1 - share, -share, 0.5 - share, 0, 0)) / pairs
  if (.is_robust(fit)) influence <- .totals_by(influence, .take(fit$.clusters, data$at), max(fit$.clusters))
  unknown <- if (is.null(data$leaving)) 0 else .unknown_number("the concordance needs right-censored times")
  setNames(c(totals, share, sqrt(sum(influence^2))) + unknown,
           c("concordant", "discordant", "tied.x", "tied.y", "tied.xy", "concordance", "std"))
}

`survival::concordance.coxph` <- function(object) {
  found <- .harrell_c(object)
  .record("concordance", concordance = found[[6L]], var = found[[7L]]^2, n = object$n,
          count = if (is.null(object$.data$strata)) found[1:5])
}

.field_of_cox <- function(fit, name) {
  switch(name, concordance = .harrell_c(fit), residuals = .martingale_residuals(fit), .not_computed())
}

# The score test with the variance of the clusters' scores.
.robust_score <- function(fit) {
  scores <- .cluster_scores(fit$.data, numeric(length(fit$.beta)), fit$.clusters)
  sum(colSums(scores) * .combination(.swept_inverse(crossprod(scores)), colSums(scores)))
}

`survival::summary.coxph` <- function(object, conf.int = 0.95) {
  estimate <- object$coefficients
  beta <- .bare(estimate)
  error <- sqrt(.diagonal(object$var))
  df <- .estimated_count(object)
  reach <- qnorm((1 + conf.int) / 2) * error
  test <- function(statistic, shown = statistic) c(test = shown, df = df, pvalue = .chisq_tail(statistic, df))
  limits <- .on_demand(2L, .in_r("ratio_interval_names", conf.int,
                                 .otherwise = "`conf.int` must be known; or use unname()"))
  naive <- if (.is_robust(object)) sqrt(.diagonal(object$naive.var))
  columns <- c("coef", "exp(coef)", "se(coef)", if (.is_robust(object)) "robust se", "z", "Pr(>|z|)")
  .record("summary.coxph",
    n = object$n, loglik = object$loglik, nevent = object$nevent,
    coefficients = .table_by_term(estimate, columns, exp(beta), naive, error, beta / error,
                                  .chisq_tail((beta / error)^2, 1)),
    conf.int = .table_by_term(exp(estimate), c("exp(coef)", "exp(-coef)", limits), exp(-beta), exp(beta - reach),
                              exp(beta + reach)),
    logtest = test(2 * diff(object$loglik)), sctest = test(object$score),
    rsq = c(rsq = 1 - exp(-2 * diff(object$loglik) / object$n), maxrsq = 1 - exp(2 * object$loglik[[1L]] / object$n)),
    waldtest = test(object$wald.test[[1L]], round(object$wald.test[[1L]], 2)),
    robscore = if (.is_robust(object)) .optional(test(.robust_score(object))),
    concordance = .optional(setNames(.harrell_c(object)[6:7], c("C", "se(C)")))
  )
}

`survival::anova.coxph` <- function(object, ..., test = "Chisq") {
  .omits("heading")
  fits <- list(object, ...)
  if (!all(.of_each(fits, function(fit) .representation(fit) == "record" && inherits(fit, "coxph")))) {
    .refuse("anova() compares a Cox model only with others that the function makes")
  }
  if (any(.of_each(fits, .is_robust))) stop("Can't do anova tables with robust variances")
  if (...length() > 0L) {
    if (any(.of_each(fits, function(fit) fit$n) != object$n)) {
      stop("models were not all fit to the same size of dataset")
    }
    likelihoods <- .of_each(fits, function(fit) fit$loglik[[2L]])
    df <- abs(.drops(.of_each(fits, .estimated_count)))
    ratio <- 2 * abs(.drops(likelihoods))
    labels <- .row_labels(length(fits))
  } else {
    if (!is.null(object$.data$weights)) .refuse("anova() of one weighted Cox model is not supported; compare two fits")
    labels <- c("NULL", object$.model$plan$labels)
    steps <- vapply(seq_len(length(labels) - 1L), function(k) {
      data <- object$.data
      data$x <- data$x * (object$.model$assign[-1L] <= k)
      fit <- .cox_newton(function(beta) .partial_likelihood(data, beta), nrow(data$x), object$.control)
      c(fit$loglik[[2L]], sum(.diagonal(fit$variance) != 0))
    }, numeric(2L))
    likelihoods <- c(object$loglik[[1L]], steps[1L, ])
    df <- -.drops(c(0, steps[2L, ]))
    ratio <- -2 * .drops(likelihoods)
  }
  columns <- list(loglik = likelihoods, Chisq = ratio, Df = df)
  .result_table(c(columns, if (!is.null(test)) list(`Pr(>|Chi|)` = .chisq_tail(ratio, df))), labels, "anova")
}

# The curve of one subject, with the variance of their section 10.2.3.
`survival::survfit.coxph` <- function(formula, newdata = NULL, ..., conf.int = 0.95, conf.type = "log") {
  fit <- formula
  data <- fit$.data
  is_plain <- is.null(data$strata) && is.null(data$leaving) && is.null(data$weights) && !.is_robust(fit)
  if (...length() > 0L || !is_plain || length(fit$.model$plan$offsets) > 0L) {
    .refuse("the curve of a Cox model needs right-censored times with no strata, weights, clusters or offset")
  }
  x <- if (is.null(newdata)) numeric(length(fit$.beta)) else .cox_predictor(fit, newdata)$x
  if (!.likely(length(x) == length(fit$.beta))) .refuse("survfit() takes one row of `newdata` on the device")
  x <- .bare(x) / fit$.scales
  risk <- exp(sum(x * fit$.beta))
  ends <- rev(which(data$ends_time))
  totals <- .take_rows(.hazards(data, fit$.beta)$totals, ends)
  slopes <- outer(totals[, 1L], x) - totals[, seq_along(x) + 1L, drop = FALSE]
  variance <- fit$var * outer(fit$.scales, fit$.scales)
  error <- risk * sqrt(totals[, ncol(totals)] + rowSums(slopes %*% variance * slopes))
  deaths <- -diff(c(.take(cumsum(data$status), ends), 0))
  steps <- list(
    time = .take(data$time, ends), n.risk = as.double(ends), n.event = deaths, n.censor = -diff(c(ends, 0)) - deaths,
    surv = exp(-risk * totals[, 1L]), std.err = error, cumhaz = risk * totals[, 1L], .curve = .recycle(1L, length(ends))
  )
  .curves(steps, fit$n, conf.int, conf.type, c("survfitcox", "survfit"))
}

`survival::basehaz` <- function(fit, ..., centered = TRUE) {
  if (.representation(fit) != "record" || !inherits(fit, "coxph") || ...length() > 0L) {
    .refuse("basehaz() takes a fit that the function makes, and `centered` by name")
  }
  curve <- `survival::survfit.coxph`(fit)
  shift <- if (centered) 0 else sum(fit$means * .or_zero(fit$coefficients))
  .result_table(list(hazard = curve$cumhaz * exp(-shift), time = curve$time))
}
