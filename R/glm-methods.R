#' Methods for a Bayesian GLM
#'
#' `as.matrix()` gives the draws, with a column for each coefficient. `coef()`, `vcov()` and `confint()` give their
#' means, their covariance and equal-tailed credible intervals. `plot()` shows each marginal posterior, with its
#' interval shaded and its prior dashed. `as.data.frame()` and `posterior::as_draws()` have any drawn dispersion or
#' theta too. So does `as.array()`, by iteration, chain and parameter, which lets bayesplot's `mcmc_` plots take a fit.
#'
#' `summary()` adds Monte Carlo errors, the probability that each coefficient is positive, the mean number of
#' candidates for a draw, and the deviance information criterion with its effective number of parameters, `pD`. Like
#' AIC, DIC is `NA` for a quasi-likelihood. For chains it gives each coefficient's R-hat and effective size.
#'
#' `sigma()` is the posterior mean of the dispersion's square root. `weights()`, `model.matrix()`, `df.residual()`,
#' `case.names()` and `variable.names()` are as for [glm()]. So are [influence()], `hatvalues()`, `cooks.distance()`,
#' `dfbeta()`, `dfbetas()`, `rstandard()` and `rstudent()`, at the posterior's mode and with the prior's precision.
#' [dffits()] is not generic, so call it as `dffits(fit, influence(fit))`.
#'
#' @param x,object A fit from [cl_glm()] or [cl_glm_fit()].
#' @param parm Names or numbers of coefficients; all by default.
#' @param level The probability that an interval holds.
#' @param digits The significant digits to print.
#' @param ... For `plot()`, graphical parameters. Otherwise an error, or in `print()` a warning.
#' @return For `summary()`, a list with the table `coefficients`, and `DIC`, `pD` and `candidates`.
#' @seealso [predict.clstats_glm()] for predictions, residuals and simulation, and [clstats_glm-checks].
#' @examples
#' fit <- cl_glm(breaks ~ wool + tension, poisson, warpbreaks, draws = 1000)
#' summary(fit)
#' confint(fit, level = 0.9)
#' plot(fit)
#' @importFrom stats coef confint family fitted formula nobs predict residuals simulate vcov
#' @importFrom stats case.names df.residual model.matrix sigma variable.names weights
#' @name clstats_glm-methods
NULL

#' @rdname clstats_glm-methods
#' @export
as.matrix.clstats_glm <- function(x, ...) {
  refuse_others(...)
  if (x$format > glm_format) {
    stop("this fit is in format ", x$format, ", but this clstats reads formats up to ", glm_format, ". Update clstats.")
  }
  x$draws
}

#' @rdname clstats_glm-methods
#' @export
coef.clstats_glm <- function(object, ...) {
  refuse_others(..., .harmless = "complete")
  colMeans(as.matrix(object))
}

#' @rdname clstats_glm-methods
#' @export
vcov.clstats_glm <- function(object, ...) {
  refuse_others(..., .harmless = "complete")
  stats::cov(as.matrix(object))
}

#' @rdname clstats_glm-methods
#' @export
confint.clstats_glm <- function(object, parm = TRUE, level = 0.95, ...) {
  refuse_others(...)
  tails <- blaming(sys.call(), tails_of(level))
  limits <- t(apply(as.matrix(object)[, parm, drop = FALSE], 2, stats::quantile, tails, names = FALSE))
  colnames(limits) <- paste(format(100 * tails, trim = TRUE, scientific = FALSE, digits = 3), "%")
  limits
}

tails_of <- function(level) {
  if (one_number(level, "level") >= 1) stop("`level` must be below 1, not ", level, ".")
  (1 + c(-1, 1) * level) / 2
}

#' @export
nobs.clstats_glm <- function(object, ...) {
  refuse_others(..., .harmless = "use.fallback")
  sum(object$prior.weights > 0)
}

#' @export
family.clstats_glm <- function(object, ...) {
  refuse_others(...)
  object$family
}

#' @export
formula.clstats_glm <- function(x, ...) {
  refuse_others(..., .harmless = "env")
  stats::formula(x$terms)
}

#' @export
sigma.clstats_glm <- function(object, ...) {
  refuse_others(..., .harmless = "use.fallback")
  mean(sqrt(object$dispersion))
}

#' @export
weights.clstats_glm <- function(object, type = c("prior", "working"), ...) {
  refuse_others(...)
  weights <- stats::setNames(object$prior.weights, rownames(object$x))
  if (match.arg(type) == "working") weights[] <- working_model(object)$weights
  stats::naresid(object$na.action, weights)
}

#' @export
model.matrix.clstats_glm <- function(object, ...) {
  # With `data`, it is the design of those rows.
  if (...length() == 0) object$x else NextMethod()
}

#' @export
df.residual.clstats_glm <- function(object, ...) {
  refuse_others(...)
  stats::nobs(object) - qr(object$x[object$prior.weights > 0, , drop = FALSE])$rank
}

#' @export
case.names.clstats_glm <- function(object, full = FALSE, ...) {
  refuse_others(...)
  rownames(object$x)[full | object$prior.weights > 0]
}

#' @export
variable.names.clstats_glm <- function(object, ...) {
  refuse_others(..., .harmless = "full")
  colnames(object$x)
}

# Those of a dispersion or a theta, or NULL.
other_draws <- function(fit) cbind(dispersion = if (fit$dispersion_is == "drawn") fit$dispersion, theta = fit$theta)

#' @exportS3Method posterior::as_draws
as_draws.clstats_glm <- function(x, ...) { # nolint: object_name_linter. The generic is in a suggested package.
  refuse_others(...)
  posterior::as_draws_matrix(as.array(x))
}

#' @export
as.array.clstats_glm <- function(x, ...) {
  refuse_others(...)
  draws <- cbind(as.matrix(x), other_draws(x))
  chain <- chain_of_draws(x)
  array(draws[order(chain), ], c(nrow(draws) / max(chain), max(chain), ncol(draws)), list(NULL, NULL, colnames(draws)))
}

#' @export
as.data.frame.clstats_glm <- function(x, ...) as.data.frame(cbind(as.matrix(x), other_draws(x)), ...)

#' @rdname clstats_glm-methods
#' @export
print.clstats_glm <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  warn_of_others(...)
  print_glm_header(x, digits)
  print(cbind(Mean = stats::coef(x), SD = sqrt(diag(stats::vcov(x))), prior_table(x$prior)), digits = digits)
  invisible(x)
}

print_glm_header <- function(fit, digits) {
  dispersion <- format(mean(fit$dispersion), digits = digits)
  cat(
    "Call: ", paste(deparse(fit$call, nlines = 5), collapse = "\n"), "\n",
    "Family: ", family_in_words(fit, digits), "\n",
    "Prior: ", describe_prior(fit$prior, digits), "\n",
    switch(fit$dispersion_is,
      given = c("Dispersion: given as ", dispersion, "\n"),
      estimated = c("Dispersion: fixed at its Pearson estimate, ", dispersion, "\n"),
      drawn = c("Dispersion: ", if (is.null(fit$is_prior_only)) "posterior" else "prior", " mean ", dispersion, "\n")
    ),
    if (!is.null(fit$theta)) c(
      "Theta: drawn under that gamma prior, with mean ", format(mean(fit$theta), digits = digits), " and SD ",
      format(stats::sd(fit$theta), digits = digits), "\n"
    ),
    "Draws: ", length(fit$candidates), describe_draws(fit), "\n",
    if (!is.null(fit$na.action)) c("  (", stats::naprint(fit$na.action), ")\n"), "\n",
    sep = ""
  )
}

#' @rdname clstats_glm-methods
#' @export
summary.clstats_glm <- function(object, level = 0.95, ..., digits = NULL) {
  refuse_others(...)
  draws <- as.matrix(object)
  spread <- apply(draws, 2, stats::sd)
  chains <- object$chains
  # Very short chains run on for their diagnostics' sake, so those may count draws that the fit does not have.
  size <- nrow(draws) * if (is.null(chains)) 1 else chains$ess[seq_along(spread)] / (chains$count * chains$iterations)
  coefficients <- cbind(
    Mean = colMeans(draws), SD = spread, "MC error" = spread / sqrt(size), Mode = object$mode,
    Median = apply(draws, 2, stats::median), stats::confint(object, level = level), "Pr(>0)" = colMeans(draws > 0)
  )
  if (!is.null(chains)) coefficients <- cbind(coefficients, "R-hat" = chains$rhat[seq_along(size)], ESS = size)
  about <- list(fit = object, coefficients = coefficients, candidates = mean(object$candidates))
  structure(c(about, glm_dic(object)), class = "summary.clstats_glm", digits = digits)
}

#' @export
print.summary.clstats_glm <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  warn_of_others(...)
  if (missing(digits) && !is.null(attr(x, "digits"))) digits <- attr(x, "digits")
  print_glm_header(x$fit, digits)
  print(x$coefficients, digits = digits)
  cat(
    "\nDIC: ", format(x$DIC, digits = digits + 1), ", with pD = ", format(x$pD, digits = digits), "\n",
    if (is.null(x$fit$chains)) c("Candidates per draw: ", format(x$candidates, digits = digits), "\n"), sep = ""
  )
  invisible(x)
}

#' @rdname clstats_glm-methods
#' @export
plot.clstats_glm <- function(x, parm = TRUE, level = 0.95, ...) {
  draws <- as.matrix(x)[, parm, drop = FALSE]
  if (nrow(draws) < 2) stop("a density needs at least 2 draws, but this fit has 1. Raise `draws`.")
  limits <- stats::confint(x, parm, level)
  prior <- prior_table(x$prior)[parm, , drop = FALSE]
  panels <- min(ncol(draws), 16)
  across <- ceiling(sqrt(panels))
  before <- graphics::par(mfrow = c(ceiling(panels / across), across), mar = c(2.5, 1, 2, 1))
  on.exit(graphics::par(before))
  for (j in seq_len(ncol(draws))) {
    curve <- stats::density(draws[, j])
    frame <- list(
      x = curve$x, y = curve$y, type = "l", main = colnames(draws)[j], xlab = "", ylab = "", yaxt = "n", bty = "n"
    )
    do.call(graphics::plot, utils::modifyList(frame, list(...)))
    inside <- curve$x >= limits[j, 1] & curve$x <= limits[j, 2]
    graphics::polygon(
      c(limits[j, 1], curve$x[inside], limits[j, 2]), c(0, curve$y[inside], 0), col = "#4682B455", border = NA
    )
    graphics::lines(curve$x, prior_density(x, curve$x, prior[j, 1], prior[j, 2]), lty = "dashed")
  }
  invisible(x)
}
