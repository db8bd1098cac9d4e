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
#' @param interval With `"confidence"`, equal-tailed credible intervals too. With `"prediction"`, intervals for new
#'   responses, from one random response for each draw.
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
  interval <- match.arg(interval)
  type <- if (interval == "prediction" && missing(type)) "response" else match.arg(type)
  check_truth(se.fit)
  check_truth(draws)
  tails <- blaming(sys.call(), if (interval != "none") tails_of(level))
  if (interval == "prediction" && type == "link" && object$family$link != "identity") {
    stop("a prediction interval is for the response. Leave out `type`.")
  }
  if (interval == "none" && !missing(level)) stop("`level` is that of an interval. Add `interval = \"confidence\"`.")
  if (draws && (se.fit || interval != "none")) stop("with `draws = TRUE`, leave out `se.fit` and `interval`.")
  design <- blaming(sys.call(), design_for(object, newdata, offset, na.action))
  if (interval == "prediction") {
    limits <- blaming(sys.call(), prediction_limits(with_new_rows(object, newdata, offset), tails))
  }
  pad <- function(values) stats::napredict(design$na.action, values)
  if (draws) return(t(pad(predicted_draws(object, design, type))))
  moments <- predicted_moments(object, design, type, tails)
  if (interval == "prediction") moments$fit[!is.na(moments$fit[, "fit"]), -1] <- limits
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

# All the draws for all the rows may not fit in memory.
batches_of <- function(rows, fit) split(rows, rows %/% ceiling(1e6 / nrow(as.matrix(fit))))

prediction_limits <- function(fit, tails) {
  check_simulates(fit$family)
  fit$sizes <- sizes_of(fit)
  limits <- lapply(batches_of(seq_along(fit$y), fit), function(rows) {
    values <- random_responses(fit, predicted_draws(fit, fit, "link", rows), rows) / fit$sizes[rows]
    t(apply(values, 1, stats::quantile, tails, na.rm = TRUE, type = 1))
  })
  do.call(rbind, limits)
}

predicted_moments <- function(fit, design, type, tails = NULL) {
  rows <- seq_len(nrow(design$x))
  centre <- spread <- stats::setNames(numeric(length(rows)), rownames(design$x))
  limits <- matrix(0, length(rows), 2, dimnames = list(NULL, c("lwr", "upr")))
  for (batch in batches_of(rows, fit)) {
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
  type <- match.arg(type)
  if (type %in% c("deviance", "pearson")) require_variance(family)
  fitted <- predicted_moments(object, object, "response")$fit
  miss <- object$y - fitted
  stats::naresid(object$na.action, switch(type,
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
  blaming(sys.call(), {
    check_simulates(object$family)
    nsim <- one_count(nsim, "nsim")
    object <- with_new_rows(object, newdata, offset)
  })
  if (is.null(random_state())) stats::runif(1)
  state <- random_state()
  if (!is.null(seed)) {
    on.exit(set_random_state(state))
    set.seed(seed)
  }
  draws <- as.matrix(object)
  chosen <- sample.int(nrow(draws), nsim, replace = nsim > nrow(draws))
  columns <- lapply(chosen, function(draw) {
    values <- random_responses(with_chosen_draws(object, draw), linear_predictors(object, draws[draw, ]))
    stats::naresid(object$na.action, in_form_of_response(object, values[, 1]))
  })
  rows <- stats::naresid(object$na.action, stats::setNames(object$y, rownames(object$x)))
  structure(
    columns, names = paste0("sim_", seq_len(nsim)), class = "data.frame",
    row.names = if (is.null(names(rows))) seq_along(rows) else make.unique(names(rows)),
    seed = if (is.null(seed)) state else structure(seed, kind = as.list(RNGkind()))
  )
}

in_form_of_response <- function(fit, values) {
  like <- fit$response
  sizes <- sizes_of(fit)
  if (is.factor(like)) return(factor(levels(like)[1 + values], levels(like)))
  if (NCOL(like) == 2) return(matrix(c(values, sizes - values), ncol = 2, dimnames = list(NULL, colnames(like))))
  if (fit$family$family == "binomial" || any(sizes != 1)) values / sizes else values
}
