#' Checking a GLM's prior
#'
#' `cl_prior_draws()` replaces a fit's draws with draws from its prior alone. `predict()`, `simulate()` and the like
#' then show what the prior expects of the data.
#'
#' `cl_prior_check()` looks for conflict between the prior and the data. It compares each maximum-likelihood estimate
#' with its normal approximation under the prior, whose variance is the prior's plus the estimate's own.
#'
#' @param fit A fit from [cl_glm()] or [cl_glm_fit()].
#' @param draws How many draws to make.
#' @return `cl_prior_draws()` gives a fit. `cl_prior_check()` gives a data frame with a row for each coefficient, in
#'   which a small `p.value` is a conflict.
#' @examples
#' fit <- cl_glm(am ~ wt, binomial, mtcars, cl_prior_normal(0, 1), draws = 1000)
#' cl_prior_check(fit)
#' predict(cl_prior_draws(fit), data.frame(wt = 3), "response", interval = "confidence")
#' @export
cl_prior_draws <- function(fit, draws = nrow(as.matrix(fit))) {
  check_glm_fit(fit)
  count <- blaming(sys.call(), one_count(draws, "draws"))
  prior <- fit$prior
  gammas <- if (!is.null(prior$shape)) stats::rgamma(count, prior$shape, prior$rate)
  dispersion <- if (fit$dispersion_is == "drawn") 1 / gammas else fit$dispersion[1]
  if (!is.null(fit$theta)) fit <- with_thetas(fit, pmax(gammas, .Machine$double.xmin))
  values <- if (is.null(prior$beta)) {
    normals <- matrix(stats::rnorm(count * length(prior$mean)), count)
    if (is_conjugate(prior)) normals <- normals * sqrt(dispersion)
    sweep(normals %*% chol(prior$covariance), 2, prior$mean, "+")
  } else {
    fit$family$linkfun(stats::rbeta(count, prior$beta[1], prior$beta[2]))
  }
  fit[c("format", "mode", "chains", "grid", "is_prior_only")] <- list(glm_format, prior$mean, NULL, integer(), TRUE)
  with_draws(fit, values, dispersion)
}

check_glm_fit <- function(fit) {
  if (!inherits(fit, "clstats_glm")) refuse_argument("fit", "a fit from cl_glm()", substitute(fit), sys.call(-1))
}

# For independent draws that R has made.
with_draws <- function(fit, values, dispersion) {
  fit$draws <- matrix(values, ncol = ncol(fit$x), dimnames = list(NULL, colnames(fit$x)))
  fit$dispersion <- rep_len(dispersion, nrow(fit$draws))
  fit$deviances <- vapply(seq_len(nrow(fit$draws)), function(draw) {
    sum(unit_deviances(at_draw(fit, draw), linear_predictors(fit, fit$draws[draw, ])))
  }, 0)
  fit$candidates <- rep(1, nrow(fit$draws))
  fit
}

#' @rdname cl_prior_draws
#' @export
cl_prior_check <- function(fit) {
  check_glm_fit(fit)
  require_variance(fit$family)
  likeliest <- likelihood_fit(fit, fit$family)
  if (!likeliest$converged || likeliest$rank < ncol(fit$x)) {
    stop("the data alone do not determine the coefficients. Compare them with `simulate(cl_prior_draws(fit))`.")
  }
  dispersion <- if (fit$dispersion_is == "drawn") pearson_dispersion(fit) else fit$dispersion[1]
  error <- sqrt(dispersion * diag(chol2inv(qr.R(likeliest$qr))))
  spread <- sqrt(diag(fit$prior$covariance) * if (is_conjugate(fit$prior)) dispersion else 1)
  z <- (likeliest$coefficients - fit$prior$mean) / sqrt(spread^2 + error^2)
  data.frame(
    prior.mean = fit$prior$mean, prior.sd = spread, estimate = likeliest$coefficients, std.error = error, z,
    p.value = 2 * stats::pnorm(-abs(z)), row.names = make.unique(colnames(fit$x))
  )
}
