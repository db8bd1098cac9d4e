#' Posterior draws for a generalised linear model
#'
#' `cl_glm()` draws from the posterior of a Bayesian GLM. [set.seed()] reproduces the draws. `cl_glm_fit()` takes a
#' design matrix, and suits a step of a Gibbs sampler.
#'
#' Exact draws come by rejection from a likelihood-subgradient envelope. They are independent, with no convergence to
#' check, but their cost grows exponentially with the number of coefficients: a CPU manages about 20, and a GPU nearly
#' 30. Gaussian models are conjugate, and have no such limit. Hamiltonian Monte Carlo takes any number. It runs many
#' short chains at once, and warns if R-hat is above 1.05, an effective size is poor or a trajectory diverges.
#'
#' @param formula,data,weights,subset,na.action,offset,contrasts As for [glm()]. A binomial response may be a
#'   proportion, a logical, a factor whose first level is failure, or two columns of successes and failures.
#' @param family A family, its function or its name: `binomial` (with the logit, probit or cloglog link), `poisson`,
#'   `Gamma("log")`, `gaussian`, a quasi form of one of these, [cl_negative_binomial()] or [cl_family()].
#' @param prior From [cl_prior_normal()] or another function on its page. `NULL` gives the weakly informative default
#'   that is described there, and the fit prints it.
#' @param draws How many draws to make.
#' @param dispersion The dispersion, taken as known. Left out, it is 1 for `binomial` and `poisson`, and is drawn with
#'   the coefficients if the prior covers it. Otherwise it is fixed at the estimate that [summary.glm()] gives.
#' @param points The number of tangent points on every axis of the envelope. `NULL` chooses the grid that costs least.
#' @param max_seconds The longest predicted time to accept. Beyond it comes an error of class `clstats_unsupported`.
#' @param method `"exact"`, `"hmc"`, or `"auto"`: exact draws where their counted cost is within about a fifth of
#'   `max_seconds`, and otherwise HMC, with a message.
#' @param .device As for [cl_use_device()]. Here `"host"` means threads in C++.
#' @param x A numeric matrix with a column for each coefficient, the intercept's included.
#' @param y The response, in any form that `formula` may give it.
#' @return A list of class `clstats_glm`, for which there are [methods][clstats_glm-methods]. It can be stored with
#'   [saveRDS()]. Among its elements are:
#'   * `draws`: a matrix with a row for each draw and a column for each coefficient.
#'   * `dispersion`, `deviances`, `candidates`: the dispersion, the deviance and the candidates tried, for each draw.
#'   * `theta`: for a negative binomial whose theta is drawn, its value in each draw.
#'   * `mode`: the coefficients' posterior mode.
#'   * `prior`: the prior, with a mean and a covariance of full size.
#'   * `grid`: the number of tangent points on each axis.
#'   * `chains`: `NULL` for exact draws. Otherwise their `count`, `warmup`, `iterations`, `steps`, `step_size`,
#'     `divergences` and `is_truncated`, and each parameter's `rhat` and `ess`. Successive draws come from successive
#'     chains.
#' @references Nygren, K. and Nygren, L. M. (2006). Likelihood subgradient densities. *Journal of the American
#'   Statistical Association*, 101, 1144-1156. \doi{10.1198/016214506000000357}
#' @examples
#' fit <- cl_glm(am ~ wt + hp, binomial, mtcars, draws = 1000)
#' summary(fit)
#'
#' # A hierarchical model by Gibbs steps: each spray's log rate is normal around `centre`.
#' groups <- model.matrix(~ 0 + spray, InsectSprays)
#' hyperprior <- cl_prior_normal_gamma(0, 100, shape = 1, rate = 1)
#' prior <- cl_prior_normal(0, 1)
#' centre <- numeric(200)
#' for (i in seq_along(centre)) {
#'   rates <- cl_glm_fit(groups, InsectSprays$count, poisson, prior, draws = 1, .device = "host")
#'   above <- cl_glm_fit(rep(1, 6), coef(rates), gaussian, hyperprior, draws = 1, .device = "host")
#'   prior <- cl_prior_normal(coef(above), above$dispersion)
#'   centre[i] <- coef(above)
#' }
#' quantile(centre[-(1:20)])
#' @export
cl_glm <- function(formula, family = stats::gaussian, data, prior = NULL, draws = 4000, weights, subset, na.action,
                   offset, contrasts = NULL, dispersion = NULL, points = NULL, max_seconds = 300, .device = NULL,
                   method = "auto") {
  call <- match.call()
  blaming(call, {
    if (!missing(na.action)) check_na_action(na.action)
    check_no_groups(formula, if (!missing(data)) data)
  })
  of_frame <- names(call) %in% c("formula", "data", "subset", "weights", "na.action", "offset")
  frame_call <- as.call(c(quote(stats::model.frame), as.list(call)[of_frame], drop.unused.levels = TRUE))
  frame <- eval(frame_call, parent.frame())
  terms <- attr(frame, "terms")
  x <- stats::model.matrix(terms, frame, contrasts)
  fit <- blaming(call, {
    if (attr(terms, "response") == 0) stop("`formula` needs a response on its left, as in `y ~ x`.")
    model <- glm_model(
      x, stats::model.response(frame), family, stats::model.weights(frame), stats::model.offset(frame), dispersion
    )
    sample_glm(model, prior, draws, points, max_seconds, method, .device, call)
  })
  fit[c("terms", "model", "xlevels", "contrasts", "na.action")] <- list(
    terms, frame, stats::.getXlevels(terms, frame), attr(x, "contrasts"), attr(frame, "na.action")
  )
  fit
}

#' @rdname cl_glm
#' @export
cl_glm_fit <- function(x, y, family = stats::gaussian, prior = NULL, draws = 4000, weights = NULL, offset = NULL,
                       dispersion = NULL, points = NULL, max_seconds = 300, .device = NULL, method = "auto") {
  call <- match.call()
  blaming(call, sample_glm(
    glm_model(x, y, family, weights, offset, dispersion), prior, draws, points, max_seconds, method, .device, call
  ))
}

#' The negative log posterior of a generalised linear model
#'
#' Evaluates a GLM's negative log posterior density, and its gradient, at many points at once. There is no limit on the
#' number of coefficients. Terms that do not depend on the coefficients are left out: the value is
#' `sum(weights * loss) / dispersion` plus half the squared Mahalanobis distance from the prior's mean, where `loss` is
#' minus the Bernoulli log-likelihood for a binomial, `exp(eta) - y * eta` for a Poisson, `eta + y * exp(-eta)` for a
#' Gamma and `(y - eta)^2 / 2` for a Gaussian model.
#'
#' @param at A matrix of coefficients with a row for each point, or a vector for one point.
#' @param prior From [cl_prior_normal()], or `NULL` for the default.
#' @param weights,offset A value for each observation, one for all, or `NULL`.
#' @param dispersion The dispersion.
#' @inheritParams cl_glm
#' @return A list of `value`, a vector, and `gradient`, a matrix with a row for each point.
#' @examples
#' x <- cbind(1, mtcars$wt)
#' cl_glm_objective(rbind(c(0, 0), c(12, -4)), x, mtcars$am, binomial, cl_prior_normal(0, 100))
#' @export
cl_glm_objective <- function(at, x, y, family = stats::gaussian, prior = NULL, weights = NULL, offset = NULL,
                             dispersion = 1, .device = NULL) {
  blaming(match.call(), {
    model <- glm_model(x, y, family, weights, offset, one_number(dispersion, "dispersion"))
    at <- double_matrix(if (is.null(dim(at))) t(at) else at, "at")
    model <- with_theta(model, NULL)
    prior <- prior_for(model, prior)
    if (!is.null(prior$beta)) stop("the objective is for a normal prior. Use `cl_prior_normal()`.")
    outcome <- run_glm(model, .device, function(model, request, progress) {
      .Call(C_glm_objective, model, prior, at, request, progress)
    })
    dimnames(outcome$gradient) <- list(rownames(at), colnames(model$x))
    outcome[c("value", "gradient")]
  })
}

# The layout of a stored fit. Raise it when an element changes its meaning, and have as.matrix() read both.
# Format 2 may have `chains`, and families and priors that format 1 lacks. Format 3 may have `theta`, and its
# prior's `shape` and `rate` are then theta's.
glm_format <- 3L

sample_glm <- function(model, prior, draws, points, max_seconds, method, device, call) {
  methods <- c("exact", "hmc", "auto") # in the order of glm::Method
  if (!isTRUE(method %in% methods)) refuse_argument("method", "\"auto\", \"exact\" or \"hmc\"", method, NULL)
  sampling <- list(
    draws = one_count(draws, "draws"), points = if (is.null(points)) 0L else one_count(points, "points"),
    max_seconds = one_number(max_seconds, "max_seconds"), method = match(method, methods) - 1L,
    names = colnames(model$x)
  )
  prior <- prior_for(model, prior)
  model <- with_dispersion(with_theta(model, prior), prior)
  outcome <- if (is.null(prior$beta)) {
    run_glm(model, device, function(model, request, progress) {
      .Call(C_glm_sample, model, prior, sampling, request, progress)
    })
  } else {
    if (method == "hmc") stop("a beta prior is conjugate, and needs no chains. Leave out `method`.")
    sample_proportion(model, prior, sampling$draws)
  }
  names(outcome$mode) <- colnames(model$x)
  prior$root <- NULL
  fit <- c(
    list(format = glm_format, call = call, prior = prior, device = outcome$run$device),
    outcome[c("draws", "dispersion", "deviances", "candidates", "mode", "grid")],
    model[c("family", "x", "y", "response", "prior.weights", "offset", "dispersion_is")]
  )
  if (length(outcome$theta) > 0) fit <- with_thetas(fit, outcome$theta)
  if (!is.null(outcome$chains)) {
    fit$chains <- outcome$chains[names(outcome$chains) != "reason"]
    names(fit$chains$rhat) <- names(fit$chains$ess) <- c(colnames(model$x), colnames(other_draws(fit)))
    if (method == "auto") {
      message("These draws are from Hamiltonian chains. Exact ones are out of reach, as ", outcome$chains$reason, ".")
    }
    warn_of_poor_chains(fit$chains, call)
  }
  structure(fit, class = "clstats_glm")
}

run_glm <- function(model, device, run) {
  request <- device_request(device)
  if (device_name(request) == "host") request <- "host"
  if (is_custom(model$family)) model$loss <- compiled_loss(model$family$loglik, device)
  outcome <- run(model, request, progress_reporter(environment()))
  if (!is.null(outcome$refusal)) stop(new_error("clstats_unsupported", outcome$refusal, NULL))
  record_run(outcome$run$device, outcome$run)
  outcome
}

# Errors in `code` name the user's call.
blaming <- function(call, code) {
  withCallingHandlers(code, error = function(error) {
    error$call <- call
    stop(error)
  })
}
