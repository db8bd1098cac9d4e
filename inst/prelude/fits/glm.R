# Generalised linear models by iteratively reweighted least squares (McCullagh and Nelder, 1989, section 2.5). The
# starting values, the stopping rule and the warnings are those of R, so that the same fits are kept and dropped.

glm <- function(formula, family = "gaussian", data = NULL, weights, subset, na.action, start = NULL, ..., etastart,
                mustart, offset, control = list(...), model, x = FALSE, y, contrasts = NULL) {
  call <- .written_call("glm")
  if (!missing(control) && ...length() > 0L) .refuse("give glm() either `control` or its parts")
  family <- .family(family)
  control <- .glm_control(control)
  na_action <- if (!missing(na.action)) list(na.action)
  frame <- .model(formula, data, .quoted(weights), .quoted(subset), .quoted(offset), na_action, contrasts)
  observed <- .checked_observations(frame, family, start)
  if (!missing(etastart) || !missing(mustart)) {
    means <- if (missing(etastart)) .value_among(data, .quoted(mustart)) else
      .link_inverse(family$link, .value_among(data, .quoted(etastart)))
    if (!is.null(start) || !.likely(length(means) == NROW(frame$origin$columns[[1L]]) && !anyNA(means))) {
      .refuse("`mustart` and `etastart` need a value for each row, and no `start`")
    }
    observed$start <- .take(.numbers(means), frame$kept)
  }
  fit <- .glm_fit(frame$x, observed, .offset_of(frame), start, family, control)
  fit <- .extended(.glm_record(frame, observed, fit, family, control, call), c("glm", "lm"), .data = data)
  if (.known(x, "`x`")) fit$x <- model.matrix(fit)
  fit
}

glm.fit <- function(x, y, weights = NULL, start = NULL, ..., offset = NULL, family = "gaussian", control = list(),
                    intercept = TRUE) {
  if (...length() > 0L) .refuse("glm.fit() takes neither `etastart` nor `mustart` on the device")
  x <- as.matrix(x)
  if (NROW(y) != nrow(x)) stop("incompatible dimensions")
  frame <- list(
    x = .plain_matrix(x), response = y, weights = weights, offset = offset, names = colnames(x),
    rows = if (is.matrix(y)) rownames(y) else names(y), plan = list(has_intercept = intercept))
  family <- .family(family)
  observed <- .checked_observations(frame, family, start)
  fit <- .glm_fit(frame$x, observed, .offset_of(frame), start, family, .glm_control(control))
  .instance("record", .glm_fields(frame, observed, fit, family, .plain_null_deviance(frame, observed, family)))
}

.family <- function(family) {
  family <- .in_r("describe_family", family, .otherwise = "`family` must be known before the run")
  if (!family$is_standard) .refuse("the family must be one of R's own or MASS's negative.binomial(), with a named link")
  c(list(kind = .known(family$kind, "the family"), link = .known(family$link, "the link")),
    family[c("object", "recipe", "theta", "is_quasi", "is_bare", "has_dispersion")])
}

.glm_control <- function(control) {
  control <- .in_r("describe_control", control, .otherwise = "`control` must be known before the run")
  if (!control$is_plain) .refuse("of glm()'s further arguments, only `offset`, `epsilon` and `maxit` are supported")
  control[c("epsilon", "maxit")]
}

.offset_of <- function(frame) if (is.null(frame$offset)) 0 else .numbers(frame$offset)

.checked_observations <- function(frame, family, start) {
  if (!is.null(frame$weights) && any(frame$weights < 0)) stop("negative weights not allowed")
  if (!is.null(start) && length(start) != ncol(frame$x)) stop("length of 'start' should equal ", ncol(frame$x))
  .observations(family, frame$response, frame$weights)
}

.glm_record <- function(frame, observed, fit, family, control, call) {
  null_deviance <- .optional(if (frame$plan$has_intercept && !is.null(frame$offset)) {
    observed$start <- fit$mu
    .irls(matrix(1, length(fit$mu), 1L), observed, frame$offset, NULL, family, control)$deviance
  } else {
    .plain_null_deviance(frame, observed, family)
  })
  hidden <- list(.qr = fit$qr, .family = family, .control = control, .model = .kept_of(frame), .call = call,
                 .working = fit$working)
  fields <- .glm_fields(frame, observed, fit, family, null_deviance)
  .instance("record", c(fields, list(offset = frame$offset), hidden), c("glm", "lm"))
}

.glm_fields <- function(frame, observed, fit, family, null_deviance) {
  by_row <- function(values) setNames(values, frame$rows)
  n <- sum(observed$weights != 0)
  list(
    coefficients = setNames(fit$coefficients, frame$names), fitted.values = by_row(fit$mu), rank = fit$qr$rank,
    residuals = by_row(.optional((observed$y - fit$mu) / .link_derivative(family$link, fit$eta))),
    family = family$object, linear.predictors = by_row(fit$eta), deviance = fit$deviance, iter = fit$iter,
    aic = if (family$is_quasi) NA_real_ else
      .optional(.minus_twice_likelihood(family, observed, fit) + 2 * fit$qr$rank),
    weights = by_row(fit$weights), null.deviance = null_deviance, prior.weights = by_row(observed$weights),
    df.residual = n - fit$qr$rank, df.null = n - as.integer(frame$plan$has_intercept), y = by_row(observed$y),
    converged = fit$converged, boundary = fit$boundary
  )
}

.glm_fit <- function(x, observed, offset, start, family, control) {
  fit <- .irls(x, observed, offset, start, family, control)
  if (!fit$converged) warning("glm.fit: algorithm did not converge")
  if (fit$boundary) warning("glm.fit: algorithm stopped at boundary value")
  if (family$kind == "binomial" && !family$is_quasi && any(fit$mu > 1 - 10 * .epsilon | fit$mu < 10 * .epsilon)) {
    warning("glm.fit: fitted probabilities numerically 0 or 1 occurred")
  }
  if (family$kind == "poisson" && !family$is_quasi) {
    if (any(fit$mu < 10 * .epsilon)) warning("glm.fit: fitted rates numerically 0 occurred")
    if (any(abs(observed$y - round(observed$y)) > 1e-7 * pmax(observed$y, 1))) warning("non-integer x")
  }
  fit
}

# A fit's data again, for a fit of other columns. A column of zeros is aliased, so masking columns leaves them out.
.refit <- function(object, is_kept, offset = 0, start = NULL) {
  x <- object$.model$x
  observed <- .observations(object$.family, .bare(object$y), .bare(object$prior.weights))
  if (!is.null(start)) observed$start <- start
  .glm_fit(x * .by_columns(is_kept, x), observed, .offset_of(.parts(object)) + offset, NULL, object$.family,
           object$.control)
}

.irls <- function(x, observed, offset, start, family, control) {
  .before_loops(offset, control)
  link <- family$link
  y <- observed$y
  if (length(y) == 0L) stop("0 (non-NA) cases")
  deviance_at <- .deviance_function(family, y, observed$weights)
  beta <- if (is.null(start)) numeric(ncol(x)) else .numbers(start)
  has_offset <- !.certain(identical(offset, 0))
  predictor <- function(beta) if (has_offset) .combination(x, beta) + offset else .combination(x, beta)
  eta <- if (is.null(start)) .link(link, observed$start) else predictor(beta)
  mu <- .link_inverse(link, eta)
  if (!.is_in_range(family, eta, mu)) stop("cannot find valid starting values: please specify some")
  deviance <- deviance_at(mu)
  boundary <- FALSE
  iter <- 0L
  repeat {
    iter <- iter + 1L
    derivative <- .link_derivative(link, eta)
    root <- suppressWarnings(sqrt(observed$weights * derivative^2 / .variance_function(family, mu)))
    working <- eta - offset + (y - mu) / derivative
    fit <- .scoring_step(x, working, root, .aliasing_tolerance(control))
    previous <- list(beta = beta, deviance = deviance)
    beta <- .or_zero(fit$coefficients)
    halvings <- 0L
    repeat {
      eta <- predictor(beta)
      mu <- .link_inverse(link, eta)
      deviance <- deviance_at(mu)
      if (.usually(is.finite(deviance) && .is_in_range(family, eta, mu))) break
      if (iter == 1L && is.null(start)) {
        stop("no valid set of coefficients has been found: please supply starting values")
      }
      if (halvings == 0L) {
        if (is.finite(deviance)) warning("step size truncated: out of bounds")
        if (!is.finite(deviance)) warning("step size truncated due to divergence")
      }
      if (halvings >= control$maxit) stop("inner loop 1; cannot correct step size")
      halvings <- halvings + 1L
      boundary <- TRUE
      beta <- (beta + previous$beta) / 2
    }
    converged <- abs(deviance - previous$deviance) / (0.1 + abs(deviance)) < control$epsilon
    if (converged || iter >= control$maxit) break
  }
  list(
    coefficients = .pick(is.na(fit$coefficients), NA_real_, beta) + 0, eta = eta, mu = mu, deviance = deviance,
    weights = root^2, working = working, qr = fit$qr, iter = iter, converged = converged, boundary = boundary
  )
}

.aliasing_tolerance <- function(control) min(1e-7, control$epsilon / 1000)

# Least squares with rows scaled by `root`. The normal equations in plain doubles take a tenth of the work, and lose as
# many digits as the sum of the columns' variance inflation factors has. So they serve where that is small.
.scoring_step <- function(x, z, root, tol) {
  exactly <- function() .least_squares(x * root, z * root, tol)
  if (.differentiating()) return(exactly())
  p <- ncol(x)
  inner <- seq_len(p)
  both <- c(.bare(x), z)
  products <- crossprod(.as_columns(both * .recycle(root, length(both)), nrow(x), p + 1L))
  squares <- .diagonal(products)
  triangle <- .cholesky(products[inner, inner, drop = FALSE])
  inverse <- .substitute(triangle, diag(1, p), upper = TRUE)
  # The tiny terms rule out products that underflow.
  inflation <- crossprod(.bare(inverse)^2, .recycle(squares[inner] + 1e-200, p * p))[[1L]] + 1e-200 / squares[[p + 1L]]
  if (.usually(isTRUE(inflation < 1e4) && is.finite(squares[[p + 1L]]))) {
    effects <- crossprod(inverse, products[inner, p + 1L, drop = FALSE])
    qr <- list(triangle = triangle, effects = effects, is_aliased = logical(p), rank = p)
    list(coefficients = .bare(inverse %*% effects), qr = qr)
  } else {
    exactly()
  }
}

.plain_null_deviance <- function(frame, observed, family) {
  mean <- if (frame$plan$has_intercept) sum(observed$weights * observed$y) / sum(observed$weights) else
    .link_inverse(family$link, .offset_of(frame))
  .optional(sum(.unit_deviances(family, observed$y, mean, observed$weights)))
}

.is_unscaled <- function(object) !object$.family$has_dispersion && object$.family$kind != "negbin"

.dispersion <- function(object) {
  if (!object$.family$has_dispersion) return(1)
  if (object$df.residual > 0L) sum(.bare(object$weights * object$residuals^2)) / object$df.residual else NaN
}

summary.glm <- function(object, dispersion = NULL) {
  is_estimated <- is.null(dispersion) && object$.family$has_dispersion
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
    null.deviance = object$null.deviance, df.null = object$df.null, iter = object$iter, .fit = object
  )
}

residuals.glm <- function(object, type = "deviance") {
  y <- object$y
  mu <- .bare(object$fitted.values)
  w <- .bare(object$prior.weights)
  values <- switch(.choice(type, "deviance", "pearson", "working", "response", "partial"),
    partial = .refuse("partial residuals are not supported on the device"),
    deviance = (2 * (y > mu) - 1) * sqrt(pmax(.unit_deviances(object$.family, .bare(y), mu, w), 0)) *
      (object$df.residual > 0L),
    pearson = (y - mu) * sqrt(w) / sqrt(.variance_function(object$.family, mu)),
    working = object$residuals,
    y - mu
  )
  .padded(object, values)
}

deviance.glm <- function(object) object$deviance
nobs.glm <- function(object) nobs.lm(object)
vcov.glm <- function(object) .covariance_of(object$coefficients, object$.qr) * .dispersion(object)
family.glm <- function(object) object$family

weights.glm <- function(object, type = "prior") {
  .padded(object, if (.choice(type, "prior", "working") == "prior") object$prior.weights else object$weights)
}

logLik.glm <- function(object) {
  df <- object$rank +
    switch(object$.family$kind, gaussian = , Gamma = , inverse.gaussian = if (object$.family$is_quasi) 0L else 1, 0L)
  .object(df - object$aic / 2, list(nobs = length(object$y), df = df), "logLik")
}
