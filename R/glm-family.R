#' More families for a Bayesian GLM
#'
#' `cl_negative_binomial()` is for counts whose variance is `mean + mean^2 / theta`, with the log link.
#'
#' Left out, `theta` is drawn with the coefficients if the prior covers it, as the default and [cl_prior_gamma()] do.
#' That takes Hamiltonian chains. With [cl_prior_normal()], it is fixed at its maximum-likelihood estimate.
#'
#' `cl_family()` makes a family of your own log-likelihood. clstats compiles it and takes its derivative, so it may use
#' what [cl_gradient()] accepts. Exact draws need it concave in the linear predictor. That is checked on a grid which
#' covers the prior, and a draw that shows otherwise is an error. Hamiltonian chains take any other; but they all start
#' near one mode, and may miss another. Where the log-likelihood has kinks, the fit's `mode` is only approximate.
#'
#' @param theta A positive number, or `NULL` if it is unknown.
#' @param loglik A function of one response and its linear predictor, in that order, that gives one number.
#' @param link The name of a link, as for [make.link()]. It relates the linear predictor to `fitted()`, and the default
#'   prior to the response.
#' @param simulate `NULL`, or a function that gives a random response for each of a vector of linear predictors.
#' @return A family for [cl_glm()].
#' @examples
#' cl_glm(breaks ~ wool + tension, cl_negative_binomial(), warpbreaks, draws = 1000)
#'
#' robust <- cl_family(function(y, eta) -2.5 * log1p(((y - eta) / 3)^2 / 4))
#' prior <- cl_prior_normal(0, 1e4)
#' if (any(cl_devices()$usable)) cl_glm(mpg ~ wt, robust, mtcars, prior, draws = 1000)
#' @export
cl_negative_binomial <- function(theta = NULL) {
  if (!is.null(theta)) theta <- blaming(match.call(), one_number(theta, "theta"))
  with_known_theta(stats::poisson(), theta)
}

with_known_theta <- function(family, theta) {
  force(theta)
  family[c("family", "variance", "dev.resids", "aic", "simulate")] <- list(
    "negative_binomial", function(mu) mu + mu^2 / theta,
    function(y, mu, wt) 2 * wt * (times_log(y, y / mu) - (y + theta) * log1p((y - mu) / (mu + theta))),
    function(y, n, mu, wt, dev) -2 * sum(wt * negative_binomial_log_lik(y, mu, theta)), NULL
  )
  family$theta <- theta
  family
}

times_log <- function(x, y) ifelse(x > 0, x * log(y), 0)

# Unlike dnbinom(), it takes counts that are not whole.
negative_binomial_log_lik <- function(y, mean, theta) {
  times_log(y, mean / (mean + theta)) - theta * log1p(mean / theta) - lbeta(theta, y + 1) - log(y + theta)
}

is_negative_binomial <- function(family) family$family == "negative_binomial"

lacks_theta <- function(family) is_negative_binomial(family) && is.null(family$theta)

# Settles a theta that the user left open. One that is drawn needs only a first guess.
with_theta <- function(model, prior) {
  if (is_negative_binomial(model$family) && !is.null(prior$shape)) {
    if (!lacks_theta(model$family)) {
      stop("this prior makes theta unknown. Leave out `theta`, or use `cl_prior_normal()`.")
    }
    model$family <- cl_negative_binomial(1)
  }
  if (lacks_theta(model$family)) with_estimated_theta(model) else model
}

# The family has their mean, for what needs one value.
with_thetas <- function(fit, theta) {
  fit$theta <- theta
  fit$family <- cl_negative_binomial(mean(theta))
  fit
}

# The fit with the family of one draw.
at_draw <- function(fit, draw) {
  if (!is.null(fit$theta)) fit$family <- with_known_theta(fit$family, fit$theta[draw])
  fit
}

# Alternates between the coefficients and theta, which are nearly uncorrelated.
with_estimated_theta <- function(model) {
  family <- stats::poisson()
  for (round in 1:4) {
    fit <- likelihood_fit(model, family)
    if (!fit$converged) stop("`theta` cannot be estimated, since the maximum-likelihood fit fails. Give `theta`.")
    total <- function(log) sum(model$prior.weights * negative_binomial_log_lik(model$y, fit$fitted.values, exp(log)))
    family <- cl_negative_binomial(exp(stats::optimize(total, c(-12, 16), maximum = TRUE, tol = 1e-7)$maximum))
  }
  model$family <- family
  model$family$is_estimated <- TRUE
  model
}

#' @rdname cl_negative_binomial
#' @export
cl_family <- function(loglik, link = "identity", simulate = NULL) {
  if (!is.function(loglik) || is.primitive(loglik) || length(formals(loglik)) < 2) {
    refuse_argument("loglik", "a function of a response and its linear predictor", loglik, sys.call())
  }
  if (names(formals(loglik))[1] == "eta" || names(formals(loglik))[2] == "y") {
    stop("`loglik` must take the response first, as in `function(y, eta)`. Swap its arguments.")
  }
  if (!is.null(simulate) && !is.function(simulate)) {
    refuse_argument("simulate", "NULL or a function of linear predictors", simulate, sys.call())
  }
  check_string(link)
  links <- stats::make.link(link)[c("linkfun", "linkinv", "mu.eta")]
  structure(c(list(family = "custom", link = link, loglik = loglik, random = simulate), links), class = "family")
}

is_custom <- function(family) !is.null(family[["loglik"]])

# The core's LossFunction.
compiled_loss <- function(loglik, device) {
  slope <- cl_gradient(function(eta, y) -loglik(y, eta), .device = device)
  both <- function(eta, y) c(-loglik(y, eta), slope(eta, y))
  function(eta, y) {
    # A trajectory may stray to where the function gives NaN, and is then rejected. The function is not given one.
    is_lost <- !is.finite(eta)
    at <- replace(as.vector(eta), is_lost, 0)
    losses <- suppressWarnings(cl_mapply(both, at, rep(y, each = nrow(eta)), .device = device))
    losses[, is_lost] <- NaN
    list(value = losses[1, ], slope = losses[2, ])
  }
}

as_family <- function(family) {
  given <- family
  if (identical(family, "negative_binomial")) family <- cl_negative_binomial
  if (is.character(family) && length(family) == 1) family <- get0(family, asNamespace("stats"), "function")
  if (is.function(family)) family <- family()
  if (!inherits(family, "family")) {
    refuse_argument("family", "a family such as `binomial()`, its function or its name", given, NULL)
  }
  is_from_rstanarm <- family$family == "neg_binomial_2" && family$link == "log"
  if (is_from_rstanarm) return(cl_negative_binomial())
  is_from_mass <- startsWith(family$family, "Negative Binomial(") && family$link == "log"
  if (is_from_mass) cl_negative_binomial(2^40 / (family$variance(2^20) - 2^20)) else family
}

# The core's name for a family. quasi() is known by its variance.
family_name <- function(family) {
  if (family$family != "quasi") return(family$family)
  switch(family$varfun,
    "constant" = "gaussian", "mu(1-mu)" = "quasibinomial", "mu" = "quasipoisson", "mu^2" = "Gamma",
    paste0("quasi(variance = \"", family$varfun, "\")")
  )
}

family_in_words <- function(fit, digits) {
  family <- fit$family
  theta <- if (!is.null(family$theta) && is.null(fit$theta)) format(family$theta, digits = digits)
  paste0(
    family$family, " with the ", family$link, " link",
    if (!is.null(theta)) paste0(", and theta ", if (isTRUE(family$is_estimated)) "fixed at its estimate, ", theta)
  )
}
