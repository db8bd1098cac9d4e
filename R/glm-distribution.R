# The distribution of a fit's response: its log-likelihood, and draws from it.
# Matrices of linear predictors have a row for each observation and a column for each draw.

is_whole <- function(values) all(abs(values - round(values)) <= 1e-3)

# A weighted Poisson response with fractions is a rate, and the weights are its exposures. With whole numbers they
# repeat observations.
is_rate_model <- function(fit) {
  used <- fit$prior.weights > 0
  fit$family$family == "poisson" && any(abs(fit$y - round(fit$y))[used] > 1e-12) && any(fit$prior.weights[used] != 1)
}

# What the response is multiplied by to make a count: the trials, the exposures or 1.
sizes_of <- function(fit) {
  if (!is.null(fit$sizes)) return(fit$sizes)
  if (NCOL(fit$response) == 2) return(unname(rowSums(fit$response)))
  is_share <- fit$family$family == "binomial" && !is.factor(fit$response) || is_rate_model(fit)
  if (is_share) fit$prior.weights else rep(1, length(fit$y))
}

has_likelihood <- function(fit) {
  fit$family$family %in% c("gaussian", "Gamma") || !startsWith(fit$family$family, "quasi") && fit$dispersion[1] == 1
}

# The log-likelihood of a perfect fit, for each observation. The scaled deviance is measured from it.
saturated_log_lik <- function(fit, dispersion) {
  y <- fit$y
  weights <- fit$prior.weights
  sizes <- sizes_of(fit)
  counts <- y * sizes
  values <- switch(fit$family$family,
    gaussian = log(weights / (2 * pi * dispersion)) / 2,
    Gamma = stats::dgamma(1, weights / dispersion, weights / dispersion, log = TRUE) - log(y),
    binomial = weights / sizes * (
      times_log(counts, y) + times_log(sizes - counts, 1 - y) - lbeta(counts + 1, sizes - counts + 1) - log1p(sizes)
    ),
    poisson = weights / sizes * (times_log(counts, counts) - counts - lgamma(counts + 1)),
    negative_binomial = weights * negative_binomial_log_lik(y, y, fit$family$theta),
    0 * y
  )
  replace(values, weights == 0, 0)
}

# For one linear predictor of each observation. A custom family's is measured from 0.
unit_deviances <- function(fit, eta) {
  values <- if (is_custom(fit$family)) {
    -2 * fit$prior.weights * mapply(fit$family$loglik, fit$y, eta, USE.NAMES = FALSE)
  } else {
    fit$family$dev.resids(fit$y, fit$family$linkinv(eta), fit$prior.weights)
  }
  replace(values, fit$prior.weights == 0, 0)
}

linear_predictors <- function(fit, coefficients = stats::coef(fit)) drop(fit$x %*% coefficients) + fit$offset

# With a row for each draw.
pointwise_log_lik <- function(fit) {
  if (!has_likelihood(fit)) {
    stop("a quasi-likelihood is not a distribution's. For overdispersed counts, use `cl_negative_binomial()`.")
  }
  draws <- as.matrix(fit)
  fit$sizes <- sizes_of(fit)
  fixed <- if (is.null(other_draws(fit))) saturated_log_lik(fit, fit$dispersion[1])
  values <- vapply(seq_len(nrow(draws)), function(draw) {
    fit <- at_draw(fit, draw)
    saturated <- if (is.null(fixed)) saturated_log_lik(fit, fit$dispersion[draw]) else fixed
    saturated - unit_deviances(fit, linear_predictors(fit, draws[draw, ])) / (2 * fit$dispersion[draw])
  }, numeric(length(fit$y)))
  matrix(values, nrow(draws), byrow = TRUE, dimnames = list(NULL, rownames(fit$x)))
}

check_simulates <- function(family) {
  if (startsWith(family$family, "quasi")) {
    stop("the ", family$family, " family has no distribution to simulate from. Use `predict(draws = TRUE)`.")
  }
  if (is_custom(family) && is.null(family$random)) stop("this family cannot simulate. Give `simulate` to cl_family().")
}

# The fit with only the draws `chosen`.
with_chosen_draws <- function(fit, chosen) {
  fit[c("draws", "dispersion")] <- list(fit$draws[chosen, , drop = FALSE], fit$dispersion[chosen])
  fit$theta <- fit$theta[chosen]
  fit
}

# New responses for `rows`, with a column for each draw, as counts where sizes_of() makes counts. A continuous one of
# weight 0 has no distribution.
random_responses <- function(fit, eta, rows = seq_along(fit$y)) {
  count <- length(eta)
  mean <- fit$family$linkinv(eta)
  sizes <- sizes_of(fit)[rows]
  theta <- if (is.null(fit$theta)) fit$family$theta else fit$theta
  is_unweighted <- fit$prior.weights[rows] == 0
  shape <- ifelse(is_unweighted, 1, fit$prior.weights[rows]) / rep(fit$dispersion, each = length(rows))
  if (fit$family$family == "binomial" && any(sizes != round(sizes))) {
    stop("binomial trials must be whole numbers to simulate from. Check `weights`.")
  }
  values <- switch(fit$family$family,
    binomial = stats::rbinom(count, sizes, mean),
    poisson = stats::rpois(count, sizes * mean),
    negative_binomial = stats::rnbinom(count, rep(theta, each = length(rows)), mu = mean),
    gaussian = replace(stats::rnorm(count, mean, sqrt(1 / shape)), is_unweighted, NA),
    Gamma = replace(stats::rgamma(count, shape, scale = mean / shape), is_unweighted, NA),
    fit$family$random(as.vector(eta))
  )
  if (length(values) != count) stop("`simulate` gave ", length(values), " responses for ", count, " linear predictors.")
  matrix(values, length(rows), length(fit$dispersion))
}

# The fit, as if it had been made on `newdata`. That must have the response if it is wanted or gives the trials, and
# the weights' variables if there are weights.
with_new_rows <- function(fit, newdata, offset, needs_response = FALSE) {
  if (is.null(newdata) && is.null(offset)) return(fit)
  design <- design_for(fit, newdata, offset, stats::na.exclude)
  rows <- setdiff(seq_len(NROW(newdata)), design$na.action)
  from_newdata <- function(code, problem) {
    if (is.null(fit$terms) || !any(all.vars(code) %in% names(newdata))) stop(problem)
    values <- eval(code, newdata, environment(fit$terms))
    if (NROW(values) != NROW(newdata) || anyNA(cbind(values)[rows, ])) stop(problem)
    if (is.matrix(values)) values[rows, , drop = FALSE] else values[rows]
  }
  no_sizes <- "the fit has weights or numbers of trials, which `newdata` must give too, for each of its rows."
  is_rate <- is_rate_model(fit)
  trials <- if (NCOL(fit$response) == 2) rowSums(fit$response) else 1
  weights <- if (any(fit$prior.weights != trials)) from_newdata(fit$call$weights, no_sizes)
  like <- fit$response
  response <- if (needs_response || any(trials != 1)) {
    from_newdata(fit$terms[[2]], if (needs_response) "`newdata` must give the response of each row." else no_sizes)
  } else if (NCOL(like) == 2) {
    like[rep(1, length(rows)), , drop = FALSE]
  } else {
    like[rep(1, length(rows))]
  }
  if (is.factor(like)) response <- factor(response, levels(like))
  numbers <- numeric_response(response, fit$family)
  weights <- for_each_row(weights, "weights", length(rows), 1) * numbers$trials
  fit[c("x", "offset", "na.action")] <- design[c("x", "offset", "na.action")]
  fit[c("response", "y", "prior.weights")] <- list(response, numbers$y, weights)
  if (fit$family$family == "poisson") fit$sizes <- if (is_rate) weights else rep(1, length(rows))
  fit
}
