#' Priors for a generalised linear model
#'
#' `cl_prior_normal()` is a multivariate normal prior on the coefficients, for any family. `cl_prior_normal_gamma()` is
#' the conjugate prior of a Gaussian model whose dispersion (the residual variance) is unknown: `1 / dispersion` is
#' gamma, and given that, the coefficients are normal with covariance `dispersion * covariance`.
#'
#' `cl_prior_independent_normal_gamma()` gives the coefficients the covariance `covariance`, whatever the dispersion is.
#' `cl_prior_gamma()` is the same with the default prior for the coefficients. Both are for Gaussian and Gamma models,
#' whose draws then come from Hamiltonian chains. For [cl_negative_binomial()], the gamma distribution is that of theta.
#'
#' `cl_prior_beta()` is the conjugate prior of one proportion: a binomial model with only an intercept. With
#' `binomial("identity")`, the draws are of the proportion itself.
#'
#' @section The default prior:
#' With `prior = NULL`, [cl_glm()] takes a weakly informative prior that does not depend on the predictors' units. Each
#' slope is normal with mean 0 and standard deviation `2.5 / sd(x)`. The linear predictor at the predictors' means is
#' normal around the link of the mean response, with standard deviation 2.5. Without an intercept, root mean squares
#' replace standard deviations.
#'
#' For a Gaussian model those standard deviations are multiplied by `sd(y)`. Unless `dispersion` is given, the prior is
#' then normal-gamma with shape 1, and with the rate that centres the dispersion's posterior on [lm()]'s estimate.
#'
#' A negative binomial's unknown theta is gamma with shape 1/2. Its mean is 10 times the mean response, and at least 10,
#' so that it allows for counts that are nearly Poisson.
#'
#' @param mean The coefficients' means, or one mean for all. Names, here and in `covariance`, are matched to the
#'   coefficients' if they are the same set. The name of a single number is ignored.
#' @param covariance A positive definite matrix, or the variances of independent coefficients, or one variance for all.
#' @param shape,rate The parameters of the gamma distribution, which is that of `1 / dispersion` or of theta.
#' @param shape1,shape2 The parameters of the beta distribution.
#' @return A list of the arguments, of class `clstats_prior`.
#' @examples
#' cl_glm(am ~ wt, binomial, mtcars, prior = cl_prior_normal(c(10, -3), diag(c(25, 4))))
#' cl_glm(mpg ~ wt, gaussian, mtcars, prior = cl_prior_normal_gamma(0, 1000, shape = 1, rate = 10))
#' @export
cl_prior_normal <- function(mean = 0, covariance) {
  blaming(match.call(), new_prior(mean, covariance))
}

#' @rdname cl_prior_normal
#' @export
cl_prior_normal_gamma <- function(mean = 0, covariance, shape, rate) {
  blaming(
    match.call(), new_prior(mean, covariance, shape = one_number(shape, "shape"), rate = one_number(rate, "rate"))
  )
}

#' @rdname cl_prior_normal
#' @export
cl_prior_independent_normal_gamma <- function(mean = 0, covariance, shape, rate) { # nolint: object_length_linter.
  blaming(match.call(), utils::modifyList(new_prior(mean, covariance), cl_prior_gamma(shape, rate)))
}

#' @rdname cl_prior_normal
#' @export
cl_prior_gamma <- function(shape, rate) {
  prior <- blaming(match.call(), list(shape = one_number(shape, "shape"), rate = one_number(rate, "rate")))
  structure(c(prior, is_independent = TRUE), class = "clstats_prior")
}

#' @rdname cl_prior_normal
#' @export
cl_prior_beta <- function(shape1, shape2) {
  shapes <- blaming(match.call(), c(one_number(shape1, "shape1"), one_number(shape2, "shape2")))
  if (any(shapes == Inf)) stop("`shape1` and `shape2` must be finite, not ", toString(shapes), ".")
  structure(list(beta = shapes), class = "clstats_prior")
}

is_conjugate <- function(prior) !is.null(prior$shape) && is.null(prior$is_independent)

new_prior <- function(mean, covariance, ...) {
  if (!is.numeric(mean) || !is.numeric(covariance) || length(mean) == 0 || length(covariance) == 0) {
    stop("`mean` and `covariance` must be numeric, not ", quote_code(mean), " and ", quote_code(covariance), ".")
  }
  prior <- structure(list(mean = drop(mean), covariance = covariance, ...), class = "clstats_prior")
  full_size(prior, max(length(mean), NROW(covariance)))
  prior
}

# The prior with `size` means, a matrix of covariances, and its root.
full_size <- function(prior, size) {
  if (!length(prior$mean) %in% c(1, size) || NROW(prior$covariance) != size && length(prior$covariance) != 1) {
    stop(
      "the prior must have one mean and one variance for all ", size, " coefficients or for each, but has ",
      length(prior$mean), " and ", NROW(prior$covariance), "."
    )
  }
  prior$mean <- rep_len(as.double(prior$mean), size)
  if (!is.matrix(prior$covariance) || length(prior$covariance) == 1) {
    prior$covariance <- diag(as.vector(prior$covariance), size)
  }
  storage.mode(prior$covariance) <- "double"
  prior$root <- .Call(C_glm_prior_root, prior$mean, prior$covariance)
  prior
}

prior_for <- function(model, prior) {
  wanted <- colnames(model$x)
  if (!is.null(prior) && !inherits(prior, "clstats_prior")) {
    stop("`prior` must be NULL or come from a `cl_prior_` function, not of class ", class(prior)[1], ".")
  }
  if (!is.null(prior$beta)) {
    prior <- beta_prior_for(model, prior)
  } else if (is.null(prior$mean)) {
    if (!is.null(prior)) model$dispersion_is <- "drawn"
    prior <- utils::modifyList(default_prior(model), as.list(prior))
  } else {
    prior$mean <- in_order_of(wanted, prior$mean)
    prior$covariance <- in_order_of(wanted, prior$covariance)
    prior <- full_size(prior, length(wanted))
  }
  names(prior$mean) <- wanted
  dimnames(prior$covariance) <- list(wanted, wanted)
  prior
}

# Adds the mean and the variance of the coefficient.
beta_prior_for <- function(model, prior) {
  if (!is_one_proportion(model)) {
    stop("a beta prior is for a binomial model with only an intercept, and no offset. Use `cl_prior_normal()`.")
  }
  quantiles <- model$family$linkfun(stats::qbeta(stats::ppoints(1e4), prior$beta[1], prior$beta[2]))
  quantiles <- quantiles[is.finite(quantiles)]
  utils::modifyList(prior, list(mean = mean(quantiles), covariance = stats::var(cbind(quantiles))))
}

# What C_glm_sample would give.
sample_proportion <- function(model, prior, draws) {
  family <- model$family
  shapes <- prior$beta + colSums(model$prior.weights * cbind(model$y, 1 - model$y)) / model$dispersion
  fit <- with_draws(model, family$linkfun(stats::rbeta(draws, shapes[1], shapes[2])), model$dispersion)
  bulk <- family$linkfun(pmin(pmax(stats::qbeta(c(1e-6, 1 - 1e-6), shapes[1], shapes[2]), 1e-300), 1 - 1e-15))
  mode <- stats::optimize(beta_density, bulk, shapes, family, maximum = TRUE, tol = 1e-10)$maximum
  c(fit, list(mode = mode, grid = integer(), run = list(device = "host")))
}

beta_density <- function(eta, shapes, family) {
  stats::dbeta(family$linkinv(eta), shapes[1], shapes[2]) * family$mu.eta(eta)
}

# One coefficient's, from its row of prior_table().
prior_density <- function(fit, at, mean, sd) {
  if (!is.null(fit$prior$beta)) return(beta_density(at, fit$prior$beta, fit$family))
  stats::dt((at - mean) / sd, if (is_conjugate(fit$prior)) 2 * fit$prior$shape else Inf) / sd
}

in_order_of <- function(wanted, values) {
  if (length(values) == 1) return(values)
  given <- if (is.matrix(values)) rownames(values) else names(values)
  places <- match(given, wanted)
  if (all(is.na(places))) return(values)
  if (length(given) == length(wanted) && all(is.na(places) | given == wanted)) return(values)
  if (!identical(sort(given), sort(unique(wanted)))) {
    stop(
      "the prior names ", toString(given), ", but the coefficients are ", toString(wanted),
      ". Name all of them, or none."
    )
  }
  order <- match(wanted, given)
  if (is.matrix(values)) values[order, order] else values[order]
}

default_prior <- function(model) {
  used <- model$prior.weights > 0
  x <- if (all(used)) model$x else model$x[used, , drop = FALSE]
  dimnames(x) <- NULL
  y <- model$y[used]
  weights <- model$prior.weights[used]
  offset <- model$offset[used]
  has_intercept <- all(x[, 1] == 1)
  spread <- function(values) {
    sizes <- c(if (has_intercept) stats::sd(values), sqrt(mean(values^2)), 1)
    sizes[which(sizes > 1e-12 * max(abs(range(values))))[1]]
  }
  is_gaussian <- model$family_name == "gaussian" || is_custom(model$family) && model$family$link == "identity"
  scale <- 2.5 * if (is_gaussian) spread(y - offset) else 1
  spreads <- vapply(seq_len(ncol(x)), function(j) spread(x[, j]), 0)

  # The root is built directly: a predictor far from 0 can make the covariance singular to within rounding.
  prior <- list(mean = numeric(ncol(x)), root = diag(scale / spreads, ncol(x)), is_default = TRUE)
  if (has_intercept) {
    prior$root[1, -1] <- -(colMeans(x) * diag(prior$root))[-1]
    # Half an observation keeps a response that is all 0, or all 1, off the boundary.
    half <- if (is_gaussian || model$family_name == "Gamma") 0 else 0.5
    typical <- (sum(weights * y) + half / 2) / (sum(weights) + half)
    prior$mean[1] <- model$family$linkfun(typical) - stats::weighted.mean(offset, weights)
  }
  if (is_gaussian && model$dispersion_is == "unknown") {
    variance <- pearson_dispersion(model)
    if (is.na(variance)) variance <- mean(weights) * spread(y - offset)^2
    prior$root <- prior$root / sqrt(variance)
    prior[c("shape", "rate")] <- list(1, variance * (1 + min(dim(x)) / 2))
  }
  if (lacks_theta(model$family)) {
    prior[c("shape", "rate", "is_independent")] <- list(0.5, 0.05 / max(stats::weighted.mean(y, weights), 1), TRUE)
  }
  prior$covariance <- tcrossprod(prior$root)
  structure(prior, class = "clstats_prior")
}

describe_prior <- function(prior, digits) {
  shown <- lapply(c(prior$beta, prior$shape, prior$rate), format, digits = digits)
  if (!is.null(prior$beta)) return(paste("beta with shapes", shown[[1]], "and", shown[[2]]))
  kind <- if (is.null(prior$shape)) "normal" else paste0(
    if (!is_conjugate(prior)) "independent ", "normal-gamma with shape ", shown[[1]], " and rate ", shown[[2]]
  )
  paste0(kind, if (isTRUE(prior$is_default)) " (the weakly informative default: see ?cl_prior_normal)")
}

# Under a normal-gamma prior, the standard deviations are those at the dispersion rate / shape.
prior_table <- function(prior) {
  variances <- if (is.matrix(prior$covariance)) diag(prior$covariance) else prior$covariance
  cbind(
    "Prior mean" = prior$mean, "Prior SD" = sqrt(variances * if (is_conjugate(prior)) prior$rate / prior$shape else 1)
  )
}

#' @export
print.clstats_prior <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  warn_of_others(...)
  cat("Prior: ", describe_prior(x, digits), "\n", sep = "")
  if (!is.null(x$mean)) print(prior_table(x), digits = digits)
  invisible(x)
}
