#' Priors for a generalised linear model
#'
#' `cl_prior_normal()` is a multivariate normal prior on the coefficients, for any family. `cl_prior_normal_gamma()` is
#' the conjugate prior of a Gaussian model whose dispersion (the residual variance) is unknown: `1 / dispersion` is
#' gamma, and given that, the coefficients are normal with covariance `dispersion * covariance`.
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
#' @param mean The coefficients' means, or one mean for all. Names, here and in `covariance`, are matched to the
#'   coefficients' if they are the same set.
#' @param covariance A positive definite matrix, or the variances of independent coefficients, or one variance for all.
#' @param shape,rate The parameters of the gamma distribution.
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
  if (is.null(prior)) {
    prior <- default_prior(model)
  } else if (inherits(prior, "clstats_prior")) {
    prior$mean <- in_order_of(wanted, prior$mean)
    prior$covariance <- in_order_of(wanted, prior$covariance)
    prior <- full_size(prior, length(wanted))
  } else {
    stop(
      "`prior` must be NULL or come from `cl_prior_normal()` or `cl_prior_normal_gamma()`, not of class ",
      class(prior)[1], "."
    )
  }
  names(prior$mean) <- wanted
  dimnames(prior$covariance) <- list(wanted, wanted)
  prior
}

in_order_of <- function(wanted, values) {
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
  x <- model$x[used, , drop = FALSE]
  y <- model$y[used]
  weights <- model$prior.weights[used]
  offset <- model$offset[used]
  has_intercept <- all(x[, 1] == 1)
  spread <- function(values) {
    sizes <- c(if (has_intercept) stats::sd(values), sqrt(mean(values^2)), 1)
    sizes[which(sizes > 1e-12 * max(abs(values)))[1]]
  }
  is_gaussian <- model$family_name == "gaussian"
  scale <- 2.5 * if (is_gaussian) spread(y - offset) else 1

  # The root is built directly: a predictor far from 0 can make the covariance singular to within rounding.
  prior <- list(mean = numeric(ncol(x)), root = diag(scale / apply(x, 2, spread), ncol(x)), is_default = TRUE)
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
  prior$covariance <- tcrossprod(prior$root)
  structure(prior, class = "clstats_prior")
}

describe_prior <- function(prior, digits) {
  kind <- if (is.null(prior$shape)) "normal" else paste0(
    "normal-gamma with shape ", format(prior$shape, digits = digits), " and rate ", format(prior$rate, digits = digits)
  )
  paste0(kind, if (isTRUE(prior$is_default)) " (the weakly informative default: see ?cl_prior_normal)")
}

# Under a normal-gamma prior, the standard deviations are those at the dispersion rate / shape.
prior_table <- function(prior) {
  variances <- if (is.matrix(prior$covariance)) diag(prior$covariance) else prior$covariance
  cbind(
    "Prior mean" = prior$mean, "Prior SD" = sqrt(variances * if (is.null(prior$shape)) 1 else prior$rate / prior$shape)
  )
}

#' @export
print.clstats_prior <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  warn_of_others(...)
  cat("Prior: ", describe_prior(x, digits), "\n", sep = "")
  print(prior_table(x), digits = digits)
  invisible(x)
}
