#' Predictions from a Bayesian GLM
#'
#' `predict()` and `fitted()` give posterior means, of the linear predictor or of the mean response. `residuals()`
#' measures the response against `fitted()`. `simulate()` draws from the posterior predictive distribution: each of its
#' columns is a new response, made from one draw of the coefficients.
#'
#' @param object A fit from [cl_glm()] or [cl_glm_fit()].
#' @param newdata A data frame, or a design matrix for a fit from [cl_glm_fit()]. By default, the data of the fit.
#' @param type As for [predict.glm()] and [residuals.glm()].
#' @param se.fit Whether to give posterior standard deviations too.
#' @param draws Whether to give every draw, and not the mean.
#' @param offset For a fit from [cl_glm_fit()], the offset of `newdata`.
#' @param nsim,seed As for [simulate()].
#' @param interval With `"confidence"`, equal-tailed credible intervals too. For new responses, use `simulate()`.
#' @param level The probability that an interval holds.
#' @param na.action What to do with missing values in `newdata`. By default their predictions are `NA`.
#' @param ... For `fitted()`, arguments of `predict()`. Otherwise an error.
#' @return `predict()` gives a vector, or with `interval` a matrix of `fit`, `lwr` and `upr`; with `se.fit`, a list of
#'   that `fit` and `se.fit`; or with `draws`, a matrix with a row for each draw. `simulate()` gives a data frame whose
#'   columns have the response's form.
#' @examples
#' fit <- cl_glm(am ~ wt, binomial, mtcars, draws = 1000)
#' chances <- predict(fit, data.frame(wt = c(2, 3, 4)), type = "response", draws = TRUE)
#' apply(chances, 2, quantile, c(0.05, 0.5, 0.95))
#' colSums(simulate(fit, 5))
#' @export
predict.clstats_glm <- function(object, newdata = NULL, type = c("link", "response"), se.fit = FALSE, draws = FALSE,
                                offset = NULL, ..., interval = c("none", "confidence", "prediction"), level = 0.95,
                                na.action = stats::na.pass) {
  refuse_others(...)
  type <- match.arg(type)
  interval <- match.arg(interval)
  check_truth(se.fit)
  check_truth(draws)
  tails <- blaming(sys.call(), if (interval != "none") tails_of(level))
  if (interval == "prediction") stop("a prediction interval needs new responses. Take quantiles of `simulate()`.")
  if (interval == "none" && !missing(level)) stop("`level` is that of an interval. Add `interval = \"confidence\"`.")
  if (draws && (se.fit || interval != "none")) stop("with `draws = TRUE`, leave out `se.fit` and `interval`.")
  design <- blaming(sys.call(), design_for(object, newdata, offset, na.action))
  pad <- function(values) stats::napredict(design$na.action, values)
  if (draws) return(t(pad(predicted_draws(object, design, type))))
  moments <- predicted_moments(object, design, type, tails)
  if (se.fit) lapply(moments, pad) else pad(moments$fit)
}

design_for <- function(fit, newdata, offset, na.action) {
  if (is.null(newdata)) {
    if (!is.null(offset)) stop("`offset` is that of `newdata`. Give both, or neither.")
    return(fit)
  }
  if (is.null(fit$terms)) {
    x <- double_matrix(newdata, "newdata")
    if (ncol(x) != ncol(fit$x)) stop("`newdata` must have the design's ", ncol(fit$x), " columns, not ", ncol(x), ".")
    if (is.null(offset) && any(fit$offset != 0)) stop("the fit has an offset, so give `offset` for `newdata` too.")
    kept <- match.fun(na.action)(cbind(x, for_each_row(offset, "offset", nrow(x), 0)))
    last <- ncol(kept)
    return(list(x = kept[, -last, drop = FALSE], offset = unname(kept[, last]), na.action = attr(kept, "na.action")))
  }
  if (!is.null(offset)) stop("a fit from a formula takes its offset from `newdata`. Leave out `offset`.")
  terms <- stats::delete.response(fit$terms)
  frame <- eval(bquote(
    stats::model.frame(terms, newdata, offset = .(fit$call$offset), na.action = na.action, xlev = fit$xlevels)
  ))
  stats::.checkMFClasses(attr(terms, "dataClasses"), frame)
  x <- stats::model.matrix(terms, frame, fit$contrasts)
  offset <- for_each_row(stats::model.offset(frame), "offset", nrow(x), 0)
  list(x = x, offset = offset, na.action = attr(frame, "na.action"))
}

# A row for each of the design's `rows`, and a column for each draw.
predicted_draws <- function(fit, design, type, rows = seq_len(nrow(design$x))) {
  eta <- tcrossprod(design$x[rows, , drop = FALSE], as.matrix(fit)) + design$offset[rows]
  if (type == "response" && length(eta) > 0) eta[] <- fit$family$linkinv(eta)
  eta
}

# Takes the rows in batches, since all the draws for all of them may not fit in memory.
predicted_moments <- function(fit, design, type, tails = NULL) {
  rows <- seq_len(nrow(design$x))
  centre <- spread <- stats::setNames(numeric(length(rows)), rownames(design$x))
  limits <- matrix(0, length(rows), 2, dimnames = list(NULL, c("lwr", "upr")))
  for (batch in split(rows, rows %/% ceiling(1e6 / nrow(as.matrix(fit))))) {
    values <- predicted_draws(fit, design, type, batch)
    centre[batch] <- rowMeans(values)
    spread[batch] <- sqrt(rowSums((values - centre[batch])^2) / (ncol(values) - 1))
    if (!is.null(tails)) limits[batch, ] <- t(apply(values, 1, stats::quantile, tails, na.rm = TRUE))
  }
  list(fit = if (is.null(tails)) centre else cbind(fit = centre, limits), se.fit = spread)
}

#' @rdname predict.clstats_glm
#' @export
fitted.clstats_glm <- function(object, ..., type = "response") stats::predict(object, ..., type = type)

#' @rdname predict.clstats_glm
#' @export
residuals.clstats_glm <- function(object, type = c("deviance", "pearson", "working", "response"), ...) {
  refuse_others(...)
  family <- object$family
  fitted <- predicted_moments(object, object, "response")$fit
  miss <- object$y - fitted
  stats::naresid(object$na.action, switch(match.arg(type),
    deviance = sign(miss) * sqrt(pmax(family$dev.resids(object$y, fitted, object$prior.weights), 0)),
    pearson = miss * sqrt(object$prior.weights / family$variance(fitted)),
    working = miss / family$mu.eta(family$linkfun(fitted)),
    response = miss
  ))
}

#' @rdname predict.clstats_glm
#' @export
simulate.clstats_glm <- function(object, nsim = 1, seed = NULL, ..., newdata = NULL, offset = NULL) {
  refuse_others(...)
  if (startsWith(object$family$family, "quasi")) {
    stop("the ", object$family$family, " family has no distribution to simulate from. Use `predict(draws = TRUE)`.")
  }
  nsim <- blaming(sys.call(), one_count(nsim, "nsim"))
  if (!is.null(newdata) || !is.null(offset)) object <- blaming(sys.call(), with_new_rows(object, newdata, offset))
  if (is.null(random_state())) stats::runif(1)
  state <- random_state()
  if (!is.null(seed)) {
    on.exit(set_random_state(state))
    set.seed(seed)
  }
  draws <- as.matrix(object)
  chosen <- sample.int(nrow(draws), nsim, replace = nsim > nrow(draws))
  columns <- lapply(chosen, function(draw) {
    mean <- object$family$linkinv(drop(object$x %*% draws[draw, ]) + object$offset)
    stats::naresid(object$na.action, simulate_response(object, mean, object$dispersion[draw]))
  })
  rows <- stats::naresid(object$na.action, stats::setNames(object$y, rownames(object$x)))
  structure(
    columns, names = paste0("sim_", seq_len(nsim)), class = "data.frame",
    row.names = if (is.null(names(rows))) seq_along(rows) else make.unique(names(rows)),
    seed = if (is.null(seed)) state else structure(seed, kind = as.list(RNGkind()))
  )
}

# The fit, as if it had been made on `newdata`.
with_new_rows <- function(fit, newdata, offset) {
  design <- design_for(fit, newdata, offset, stats::na.exclude)
  if (any(fit$prior.weights != 1) || (NCOL(fit$response) == 2 && any(rowSums(fit$response) != 1))) {
    stop("the fit has weights or numbers of trials, which `newdata` does not give. Use `predict(draws = TRUE)`.")
  }
  ones <- rep(1, nrow(design$x))
  fit[c("x", "offset", "na.action", "prior.weights", "y")] <- c(design[c("x", "offset", "na.action")], list(ones, ones))
  if (NCOL(fit$response) == 2) fit$response <- fit$response[ones, , drop = FALSE]
  fit
}

# An observation of weight 0 has no distribution, except in a Poisson model, whose weights only repeat observations.
simulate_response <- function(fit, mean, dispersion) {
  weights <- ifelse(fit$prior.weights > 0, fit$prior.weights, 1)
  values <- switch(fit$family$family,
    binomial = return(simulate_binomial(fit, mean)),
    poisson = return(stats::rpois(length(mean), mean)),
    gaussian = stats::rnorm(length(mean), mean, sqrt(dispersion / weights)),
    Gamma = stats::rgamma(length(mean), weights / dispersion, scale = mean * dispersion / weights)
  )
  replace(values, fit$prior.weights == 0, NA)
}

simulate_binomial <- function(fit, chance) {
  like <- fit$response
  trials <- if (is.factor(like)) 1 else if (NCOL(like) == 2) rowSums(like) else fit$prior.weights
  if (any(trials != round(trials))) stop("binomial trials must be whole numbers to simulate from. Check `weights`.")
  successes <- stats::rbinom(length(chance), trials, chance)
  if (is.factor(like)) return(factor(levels(like)[1 + successes], levels(like)))
  if (NCOL(like) == 2) return(matrix(c(successes, trials - successes), ncol = 2, dimnames = list(NULL, colnames(like))))
  successes / trials
}
