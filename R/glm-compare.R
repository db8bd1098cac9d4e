#' Checking and comparing Bayesian GLMs
#'
#' These are methods for other packages' generics, so call them as `loo::loo(fit)`, or attach the package.
#'
#' | Generic | Gives |
#' |---|---|
#' | `rstantools::log_lik()` | Each observation's log-likelihood, with a row for each draw |
#' | `loo::loo()`, `loo::waic()` | Estimates of predictive accuracy, for `loo::loo_compare()` |
#' | `rstantools::posterior_predict()` | New responses, with a row for each draw. Shares and rates come as counts |
#' | `rstantools::posterior_linpred()`, `posterior_epred()` | Each draw's linear predictors, or its mean responses |
#' | `rstantools::posterior_interval()`, `predictive_interval()` | Intervals for parameters, or for new responses |
#' | `bayesplot::pp_check()` | A plot of the response against such draws |
#' | `broom::tidy()`, `broom::glance()` | A data frame with a row for each coefficient, or one for the fit |
#' | `logLik()` | Its value at the posterior mean |
#' | `deviance()` | The deviance of each draw |
#' | `extractAIC()` | `pD` and DIC |
#' | `anova()` | A table of DIC, for several fits or for one fit's terms added in turn |
#'
#' @param object,x,fit A fit from [cl_glm()] or [cl_glm_fit()].
#' @param newdata,offset As for [predict.clstats_glm()]. If the fit has weights or trials, `newdata` must give them.
#' @param draws,nreps How many of the fit's draws to use, chosen at random. By default `posterior_predict()` uses all.
#' @param seed `NULL`, or a number for [set.seed()].
#' @param transform Whether to give mean responses, as `posterior_epred()` does.
#' @param prob The probability that an equal-tailed interval holds.
#' @param plotfun The name of one of bayesplot's `ppc_` functions, with or without that prefix.
#' @param conf.int,conf.level Whether to give equal-tailed credible intervals, and their probability.
#' @param exponentiate Whether to give the exponentials of the estimates and limits.
#' @param scale,k For `extractAIC()`: `scale` must be 0, and `k` is the penalty for each effective parameter.
#' @param ... For `anova()`, more fits. For `loo()`, `waic()`, `pp_check()` and `predictive_interval()`, arguments of
#'   what they call.
#' @return As in the table.
#' @examples
#' small <- cl_glm(breaks ~ wool, poisson, warpbreaks, draws = 1000)
#' anova(small, update(small, . ~ . + tension))
#' @importFrom stats anova deviance extractAIC logLik
#' @name clstats_glm-checks
NULL

# nolint start: object_name_linter, object_length_linter. The generics are in suggested packages.

#' @rdname clstats_glm-checks
#' @exportS3Method rstantools::log_lik
log_lik.clstats_glm <- function(object, newdata = NULL, ...) {
  refuse_others(...)
  blaming(sys.call(), pointwise_log_lik(with_new_rows(object, newdata, NULL, needs_response = TRUE)))
}

#' @rdname clstats_glm-checks
#' @exportS3Method loo::loo
loo.clstats_glm <- function(x, ...) {
  values <- blaming(sys.call(), pointwise_log_lik(x))[, x$prior.weights > 0, drop = FALSE]
  chain <- chain_of_draws(x)
  r_eff <- if (max(chain) == 1) rep(1, ncol(values)) else loo::relative_eff(exp(values), chain)
  loo::loo(values, r_eff = r_eff, ...)
}

#' @rdname clstats_glm-checks
#' @exportS3Method loo::waic
waic.clstats_glm <- function(x, ...) {
  loo::waic(blaming(sys.call(), pointwise_log_lik(x))[, x$prior.weights > 0, drop = FALSE], ...)
}

#' @rdname clstats_glm-checks
#' @exportS3Method rstantools::posterior_predict
posterior_predict.clstats_glm <- function(object, newdata = NULL, draws = NULL, offset = NULL, seed = NULL, ...) {
  refuse_others(...)
  if (!is.null(seed)) set.seed(seed)
  blaming(sys.call(), {
    check_simulates(object$family)
    fit <- with_new_rows(object, newdata, offset)
    if (!is.null(draws)) fit <- with_some_draws(fit, one_count(draws, "draws"))
    values <- random_responses(fit, predicted_draws(fit, fit, "link"))
    rownames(values) <- rownames(fit$x)
    t(if (is.null(newdata)) values else stats::napredict(fit$na.action, values))
  })
}

#' @rdname clstats_glm-checks
#' @exportS3Method rstantools::posterior_linpred
posterior_linpred.clstats_glm <- function(object, transform = FALSE, newdata = NULL, offset = NULL, ...) {
  refuse_others(...)
  check_flag(transform)
  blaming(sys.call(), stats::predict(object, newdata, if (transform) "response" else "link", FALSE, TRUE, offset))
}

#' @rdname clstats_glm-checks
#' @exportS3Method rstantools::posterior_epred
posterior_epred.clstats_glm <- function(object, newdata = NULL, offset = NULL, ...) {
  refuse_others(...)
  blaming(sys.call(), stats::predict(object, newdata, "response", draws = TRUE, offset = offset))
}

#' @rdname clstats_glm-checks
#' @exportS3Method rstantools::posterior_interval
posterior_interval.clstats_glm <- function(object, prob = 0.9, ...) {
  refuse_others(...)
  rstantools::posterior_interval(cbind(as.matrix(object), other_draws(object)), prob)
}

#' @rdname clstats_glm-checks
#' @exportS3Method rstantools::predictive_interval
predictive_interval.clstats_glm <- function(object, prob = 0.9, newdata = NULL, ...) {
  blaming(sys.call(), rstantools::predictive_interval(posterior_predict.clstats_glm(object, newdata, ...), prob))
}

#' @rdname clstats_glm-checks
#' @exportS3Method bayesplot::pp_check
pp_check.clstats_glm <- function(object, plotfun = "dens_overlay", nreps = NULL, ...) {
  check_string(plotfun)
  name <- sub("^(ppc_)?", "ppc_", plotfun)
  if (!name %in% bayesplot::available_ppc()) {
    refuse_argument("plotfun", "among `bayesplot::available_ppc()`", plotfun, sys.call())
  }
  # Some plots show each draw, and the others a summary of all.
  most <- if (grepl("overlay", name)) 50 else if (grepl("hist|dens|box|freqpoly|scatter$", name)) 8 else Inf
  if (is.null(nreps)) nreps <- min(most, nrow(as.matrix(object)))
  used <- object$prior.weights > 0
  replicates <- posterior_predict.clstats_glm(object, draws = nreps)[, used, drop = FALSE]
  observed <- object$y * sizes_of(object)
  if (is.integer(replicates) && is_whole(observed)) observed <- round(observed)
  getExportedValue("bayesplot", name)(observed[used], replicates, ...)
}

#' @rdname clstats_glm-checks
#' @exportS3Method generics::tidy
tidy.clstats_glm <- function(x, conf.int = FALSE, conf.level = 0.95, exponentiate = FALSE, ...) {
  refuse_others(...)
  check_flag(conf.int)
  check_flag(exponentiate)
  shown <- if (exponentiate) exp else identity
  table <- data.frame(
    term = colnames(x$x), estimate = shown(stats::coef(x)), std.error = sqrt(diag(stats::vcov(x))), row.names = NULL
  )
  if (conf.int) table[c("conf.low", "conf.high")] <- unname(shown(stats::confint(x, level = conf.level)))
  table
}

#' @rdname clstats_glm-checks
#' @exportS3Method generics::glance
glance.clstats_glm <- function(x, ...) {
  refuse_others(...)
  data.frame(
    method = if (is.null(x$chains)) "exact" else "hmc", draws = nrow(as.matrix(x)), sigma = stats::sigma(x),
    logLik = as.double(stats::logLik(x)), deviance = deviance_at_mean(x), glm_dic(x), nobs = stats::nobs(x)
  )
}

# nolint end

with_some_draws <- function(fit, count) {
  available <- nrow(as.matrix(fit))
  if (count > available) stop("the fit has ", available, " draws, not the ", count, " asked for. Ask for fewer.")
  with_chosen_draws(fit, sample.int(available, count))
}

#' @export
deviance.clstats_glm <- function(object, ...) object$deviances

deviance_at_mean <- function(fit) sum(unit_deviances(fit, linear_predictors(fit)))

#' @export
logLik.clstats_glm <- function(object, ...) {
  refuse_others(...)
  dispersion <- mean(object$dispersion)
  saturated <- if (has_likelihood(object)) sum(saturated_log_lik(object, dispersion)) else NA_real_
  has_nuisance <- object$dispersion_is == "estimated" || isTRUE(object$family$is_estimated) ||
    !is.null(other_draws(object))
  structure(
    saturated - deviance_at_mean(object) / (2 * dispersion),
    df = ncol(object$x) + has_nuisance, nobs = stats::nobs(object), class = "logLik"
  )
}

glm_dic <- function(fit) {
  dispersion <- mean(fit$dispersion)
  parameters <- mean(fit$deviances / fit$dispersion) - deviance_at_mean(fit) / dispersion
  if (fit$dispersion_is == "drawn") {
    # A Gaussian model's saturated log-likelihood is linear in log(dispersion).
    saturated <- function(dispersion) sum(saturated_log_lik(fit, dispersion))
    at <- if (fit$family$family == "gaussian") exp(mean(log(fit$dispersion))) else fit$dispersion
    parameters <- parameters + 2 * (saturated(dispersion) - mean(vapply(at, saturated, 0)))
  }
  if (!is.null(fit$theta)) {
    used <- fit$prior.weights > 0
    counts <- sort(unique(fit$y[used]))
    weights <- rowsum(fit$prior.weights[used], match(fit$y[used], counts))
    at_theta <- function(theta) sum(weights * negative_binomial_log_lik(counts, counts, theta))
    parameters <- parameters + 2 * (at_theta(fit$family$theta) - mean(vapply(fit$theta, at_theta, 0)))
  }
  list(DIC = 2 * parameters - 2 * as.double(stats::logLik(fit)), pD = parameters)
}

#' @rdname clstats_glm-checks
#' @export
extractAIC.clstats_glm <- function(fit, scale = 0, k = 2, ...) {
  refuse_others(..., .harmless = "trace")
  if (!isTRUE(scale == 0)) stop("`scale` must be 0. To fix the dispersion, give `dispersion` to cl_glm().")
  dic <- glm_dic(fit)
  c(dic$pD, dic$DIC + (k - 2) * dic$pD)
}

#' @rdname clstats_glm-checks
#' @export
anova.clstats_glm <- function(object, ...) {
  fits <- list(object, ...)
  if (!all(vapply(fits, inherits, NA, "clstats_glm"))) stop("give only fits from cl_glm(). There is no `test`.")
  if (!all(vapply(fits, function(fit) identical(fit$y, object$y), NA))) {
    stop("the fits have different responses, so their DICs cannot be compared. Fit them to the same rows.")
  }
  heading <- if (length(fits) == 1) "Terms added in turn" else paste0(
    "Model ", seq_along(fits), ": ",
    vapply(fits, function(fit) deparse1(if (is.null(fit$terms)) fit$call else stats::formula(fit)), "")
  )
  if (length(fits) == 1) fits <- blaming(sys.call(), nested_fits(object))
  table <- do.call(rbind, lapply(fits, function(fit) {
    size <- list(Coefficients = ncol(fit$x), "Mean deviance" = mean(fit$deviances))
    data.frame(size, glm_dic(fit)[c("pD", "DIC")], check.names = FALSE)
  }))
  table[["DIC change"]] <- c(NA, diff(table$DIC))
  structure(table, heading = c("Analysis of DIC\n", heading, ""), class = c("anova", "data.frame"))
}

# Each smaller model has the default prior, or its part of the fit's.
nested_fits <- function(fit) {
  if (is.null(fit$terms)) stop("a fit from a design matrix has no terms to add in turn. Give several fits.")
  term <- attr(fit$x, "assign")
  family <- if (is.null(fit$theta)) fit$family else cl_negative_binomial()
  fits <- lapply(unique(term), function(last) {
    if (last == max(term)) return(fit)
    kept <- term <= last
    prior <- fit$prior
    prior[c("mean", "covariance")] <- list(prior$mean[kept], prior$covariance[kept, kept, drop = FALSE])
    if (isTRUE(prior$is_default)) prior <- if (isTRUE(prior$is_independent)) cl_prior_gamma(prior$shape, prior$rate)
    smaller <- cl_glm_fit(
      fit$x[, kept, drop = FALSE], fit$y, family, prior, nrow(fit$draws), fit$prior.weights, fit$offset,
      dispersion = if (fit$dispersion_is %in% c("given", "estimated")) fit$dispersion[1]
    )
    replace(smaller, "response", list(fit$response))
  })
  stats::setNames(fits, c("NULL", attr(fit$terms, "term.labels"))[unique(term) + 1])
}
