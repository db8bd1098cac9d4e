# Generalised linear models by iteratively reweighted least squares (McCullagh and Nelder, 1989, section 2.5). The
# starting values, the stopping rule and the warnings are those of R, so that the same fits are kept and dropped.

glm <- function(formula, family = "gaussian", data = NULL, weights, subset, na.action, start = NULL, ..., offset,
                control = list(...), model, x, y) {
  unknown <- "`family` and `control` must be known before the run"
  family <- .in_r("describe_family", family, .otherwise = unknown)
  if (!family$is_standard) .refuse("glm() takes R's own gaussian, binomial, poisson, Gamma and quasi- families")
  has_control <- !missing(control)
  control <- .in_r("describe_control", control, .otherwise = unknown)
  if (!control$is_plain || (has_control && ...length() > 0L)) {
    .refuse("of glm()'s further arguments, only `offset`, `epsilon` and `maxit` are supported")
  }
  kind <- .known(family$distribution, "the family")
  link <- .known(family$link, "the link")
  na_action <- if (!missing(na.action)) list(na.action)
  frame <- .model(formula, data, .quoted(weights), .quoted(subset), .quoted(offset), na_action)
  if (!is.null(frame$weights) && any(frame$weights < 0)) stop("negative weights not allowed")
  if (!is.null(start) && length(start) != ncol(frame$x)) stop("length of 'start' should equal ", ncol(frame$x))
  observed <- .observations(kind, family$is_quasi, frame$response, frame$weights)
  shift <- if (is.null(frame$offset)) 0 else frame$offset
  fit <- .irls(frame$x, observed, shift, start, kind, link, control$epsilon, control$maxit)

  if (!fit$converged) warning("glm.fit: algorithm did not converge")
  if (fit$boundary) warning("glm.fit: algorithm stopped at boundary value")
  mu <- fit$mu
  if (kind == "binomial" && !family$is_quasi && any(mu > 1 - 10 * .epsilon | mu < 10 * .epsilon)) {
    warning("glm.fit: fitted probabilities numerically 0 or 1 occurred")
  }
  if (kind == "poisson" && !family$is_quasi) {
    if (any(mu < 10 * .epsilon)) warning("glm.fit: fitted rates numerically 0 occurred")
    if (any(abs(observed$y - round(observed$y)) > 1e-7 * pmax(observed$y, 1))) warning("non-integer x")
  }

  by_row <- function(values) setNames(values, frame$rows)
  n <- sum(observed$weights != 0)
  .record(c("glm", "lm"),
    coefficients = setNames(fit$coefficients, frame$names), fitted.values = by_row(mu), rank = fit$qr$rank,
    residuals = by_row(.optional((observed$y - mu) / .link_derivative(link, fit$eta))), family = family$object,
    linear.predictors = by_row(fit$eta), deviance = fit$deviance, iter = fit$iter, weights = by_row(fit$weights),
    aic = if (family$is_quasi) NA else .optional(.minus_twice_likelihood(kind, observed, fit) + 2 * fit$qr$rank),
    null.deviance = .optional(.null_deviance(frame, observed, kind, link, control, mu)),
    prior.weights = by_row(observed$weights), df.residual = n - fit$qr$rank,
    df.null = n - as.integer(frame$plan$has_intercept), y = by_row(observed$y), converged = fit$converged,
    boundary = fit$boundary, offset = frame$offset, .qr = fit$qr, .kind = kind, .link = link,
    .has_dispersion = family$is_quasi || (kind != "binomial" && kind != "poisson"),
    .model = frame[c("plan", "examples", "has_offset_argument", "padding")]
  )
}

.irls <- function(x, observed, offset, start, kind, link, epsilon, maxit) {
  y <- observed$y
  if (length(y) == 0L) stop("0 (non-NA) cases")
  beta <- if (is.null(start)) numeric(ncol(x)) else .numbers(start)
  eta <- if (is.null(start)) .link(link, observed$start) else .combination(x, beta) + offset
  mu <- .link_inverse(link, eta)
  if (!.is_in_range(kind, link, eta, mu)) stop("cannot find valid starting values: please specify some")
  deviance <- sum(.unit_deviances(kind, y, mu, observed$weights))
  boundary <- FALSE
  iter <- 0L
  repeat {
    iter <- iter + 1L
    derivative <- .link_derivative(link, eta)
    root <- sqrt(observed$weights * derivative^2 / .variance_function(kind, mu))
    fit <- .least_squares(x * root, (eta - offset + (y - mu) / derivative) * root, min(1e-7, epsilon / 1000))
    previous <- list(beta = beta, deviance = deviance)
    beta <- .or_zero(fit$coefficients)
    halvings <- 0L
    repeat {
      eta <- .combination(x, beta) + offset
      mu <- .link_inverse(link, eta)
      deviance <- sum(.unit_deviances(kind, y, mu, observed$weights))
      if (is.finite(deviance) && .is_in_range(kind, link, eta, mu)) break
      if (iter == 1L && is.null(start)) {
        stop("no valid set of coefficients has been found: please supply starting values")
      }
      if (halvings == 0L) {
        if (is.finite(deviance)) warning("step size truncated: out of bounds")
        if (!is.finite(deviance)) warning("step size truncated due to divergence")
      }
      if (halvings >= maxit) stop("inner loop 1; cannot correct step size")
      halvings <- halvings + 1L
      boundary <- TRUE
      beta <- (beta + previous$beta) / 2
    }
    converged <- abs(deviance - previous$deviance) / (0.1 + abs(deviance)) < epsilon
    if (converged || iter >= maxit) break
  }
  list(
    coefficients = .pick(is.na(fit$coefficients), NA_real_, beta) + 0, eta = eta, mu = mu, deviance = deviance,
    weights = root^2, qr = fit$qr, iter = iter, converged = converged, boundary = boundary
  )
}

.null_deviance <- function(frame, observed, kind, link, control, mu) {
  has_offset <- !is.null(frame$offset)
  if (frame$plan$has_intercept && has_offset) {
    observed$start <- mu
    ones <- matrix(1, length(mu), 1L)
    return(.irls(ones, observed, frame$offset, NULL, kind, link, control$epsilon, control$maxit)$deviance)
  }
  mean <- if (frame$plan$has_intercept) sum(observed$weights * observed$y) / sum(observed$weights) else
    .link_inverse(link, if (has_offset) frame$offset else 0)
  sum(.unit_deviances(kind, observed$y, mean, observed$weights))
}

.dispersion <- function(object) {
  if (!object$.has_dispersion) return(1)
  if (object$df.residual > 0L) sum(.bare(object$weights * object$residuals^2)) / object$df.residual else NaN
}

summary.glm <- function(object, dispersion = NULL) {
  is_estimated <- is.null(dispersion) && object$.has_dispersion
  if (is_estimated && any(object$weights == 0)) {
    warning("observations with zero weight not used for calculating dispersion")
  }
  if (is.null(dispersion)) dispersion <- .optional(.dispersion(object))
  inference <- .optional(.inference(object$coefficients, object$.qr, dispersion, if (is_estimated) object$df.residual))
  .record("summary.glm",
    coefficients = inference$table, cov.unscaled = inference$unscaled, cov.scaled = inference$unscaled * dispersion,
    dispersion = dispersion, df = c(object$rank, object$df.residual, length(object$coefficients)),
    aliased = is.na(object$coefficients), deviance.resid = .optional(residuals(object)), family = object$family,
    deviance = object$deviance, aic = object$aic, df.residual = object$df.residual,
    null.deviance = object$null.deviance, df.null = object$df.null, iter = object$iter
  )
}

residuals.glm <- function(object, type = "deviance") {
  y <- object$y
  mu <- .bare(object$fitted.values)
  w <- .bare(object$prior.weights)
  values <- switch(.choice(type, "deviance", "pearson", "working", "response"),
    deviance = (2 * (y > mu) - 1) * sqrt(pmax(.unit_deviances(object$.kind, .bare(y), mu, w), 0)) *
      (object$df.residual > 0L),
    pearson = (y - mu) * sqrt(w) / sqrt(.variance_function(object$.kind, mu)),
    working = object$residuals,
    y - mu
  )
  .padded(object, values)
}

deviance.glm <- function(object) object$deviance
nobs.glm <- function(object) nobs.lm(object)
vcov.glm <- function(object) .covariance_of(object$coefficients, object$.qr) * .dispersion(object)
family.glm <- function(object) object$family

logLik.glm <- function(object) {
  df <- object$rank + if (object$.kind == "gaussian" || object$.kind == "Gamma") 1 else 0L
  .object(df - object$aic / 2, list(nobs = length(object$y), df = df), "logLik")
}

predict.glm <- function(object, newdata = NULL, type = "link") {
  is_link <- .choice(type, "link", "response") == "link"
  if (is.null(newdata)) return(.padded(object, if (is_link) object$linear.predictors else object$fitted.values))
  eta <- .predictor(object, newdata)
  if (is_link) eta else setNames(.link_inverse(object$.link, .bare(eta)), names(eta))
}
