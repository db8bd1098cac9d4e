# M-estimates of regression by reweighting, with the scale from the median residual (Huber, 1981, chapter 7).

`MASS::rlm.formula` <- function(formula, data = NULL, ..., subset, na.action, contrasts = NULL) {
  call <- .written_call("MASS::rlm")
  frame <- .model(formula, data, NULL, .quoted(subset), NULL, if (!missing(na.action)) list(na.action), contrasts)
  .extended(.robust_fit(frame, ...), c("rlm", "lm"), .model = .kept_of(frame), .call = call)
}

`MASS::rlm.default` <- function(x, y, ...) {
  x <- as.matrix(x)
  labels <- if (is.null(colnames(x))) .on_demand(ncol(x), paste0("X", seq_len(ncol(x)))) else colnames(x)
  frame <- list(x = .plain_matrix(x), response = y, names = labels, rows = names(y))
  .extended(.robust_fit(frame, ...), c("rlm", "lm"), .model = frame["x"])
}

.robust_fit <- function(frame, ..., method = "M", scale.est = "MAD", psi = "psi.huber", k = 1.345, c = 4.685,
                        maxit = 20, acc = 1e-4) {
  kind <- .in_r("kind_of_psi", psi, .otherwise = "`psi` must be known before the run")
  if (...length() > 0L || method != "M" || scale.est != "MAD" || kind == "") {
    .refuse("rlm() has only the M-estimates of Huber and Tukey on the device, with `k`, `c`, `maxit` and `acc`")
  }
  psi <- list(is_huber = .known(kind == "psi.huber"), limit = if (kind == "psi.huber") k else c)
  x <- frame$x
  y <- .numbers(frame$response) - .offset_of(frame)
  w <- .recycle(1, length(y))
  residuals <- y
  scale <- NA_real_
  steps <- 0L
  repeat {
    fit <- .least_squares(x * sqrt(w), y * sqrt(w), 1e-7)
    if (steps == 0L && fit$qr$rank < ncol(x)) stop("'x' is singular: singular fits are not implemented in 'rlm'")
    before <- residuals
    residuals <- y - .combination(x, fit$coefficients)
    converged <- steps > 0L && sqrt(sum((before - residuals)^2) / max(sum(before^2), 1e-20)) <= acc
    if (converged || steps >= maxit) break
    scale <- median(abs(residuals)) / 0.6745
    converged <- scale == 0
    if (converged) break
    w <- .robust_weights(psi, residuals / scale)
    steps <- steps + 1L
  }
  if (!converged) warning("'rlm' failed to converge in ", maxit, " steps")
  .record(c("rlm", "lm"),
    coefficients = setNames(fit$coefficients, frame$names), residuals = setNames(residuals, frame$rows), w = w,
    s = scale, fitted.values = setNames(.numbers(frame$response) - residuals, frame$rows), rank = ncol(x),
    converged = converged, weights = .recycle(1, length(y)), .psi = psi, .qr = fit$qr
  )
}

.robust_weights <- function(psi, u) if (psi$is_huber) pmin(1, psi$limit / abs(u)) else pmax(1 - (u / psi$limit)^2, 0)^2

`MASS::summary.rlm` <- function(object) {
  u <- .bare(object$residuals) / object$s
  n <- length(u)
  p <- object$rank
  squares <- pmin((u / object$.psi$limit)^2, 1)
  slopes <- if (object$.psi$is_huber) as.double(abs(u) <= object$.psi$limit) else (1 - squares) * (1 - 5 * squares)
  spread <- object$s * sqrt(sum((u * .robust_weights(object$.psi, u))^2) / (n - p))
  stddev <- spread * (1 + p * var(slopes) / (n * mean(slopes)^2)) / mean(slopes)
  unscaled <- .covariance_of(object$coefficients, .least_squares(object$.model$x, u, 1e-7)$qr)
  errors <- sqrt(.diagonal(unscaled)) * stddev
  columns <- c("Value", "Std. Error", "t value")
  .record("summary.rlm",
    coefficients = .table_by_term(object$coefficients, columns, errors, .bare(object$coefficients) / errors),
    sigma = object$s, stddev = stddev, df = c(p, n - p, p), cov.unscaled = unscaled
  )
}

`MASS::vcov.rlm` <- function(object) summary(object)$stddev^2 * summary(object)$cov.unscaled
`MASS::predict.rlm` <- function(object, newdata = NULL) predict.lm(object, newdata)
