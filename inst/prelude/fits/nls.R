# Nonlinear least squares by Gauss-Newton steps, which stop by the relative offset (Bates and Watts, 1988, section 2.2).

nls <- function(formula, data = list(), start, control = list(), algorithm = "default", ..., weights) {
  if (algorithm != "default" || ...length() > 0L || missing(start)) {
    .refuse("nls() needs `start`, and takes only `control` and `weights` besides, on the device")
  }
  control <- .in_r("nls_control", control, .otherwise = "`control` must be known before the run")
  if (is.null(control)) .refuse("nls() takes neither `warnOnly` nor `nDcentral` on the device")
  start <- as.list(start)
  if (!.likely(all(lengths(start) == 1L))) .refuse("each parameter of nls() must be a single number")
  labels <- .known(names(start), "the names of `start`")
  sides <- .in_r("sides_of", formula, .otherwise = "the formula must be known before the run")
  mean_at <- function(values, data) {
    .numbers(.among(c(setNames(.unroll(length(labels), function(k) values[[k]]), labels), as.list(data)), sides$right))
  }
  y <- .numbers(.among(data, sides$left))
  root <- if (missing(weights)) 1 else sqrt(.numbers(.among(data, .quoted(weights))))
  if (!.likely(!anyNA(y * root))) .refuse("nls() needs complete data on the device")
  fit <- .gauss_newton(function(values) mean_at(values, data), y, root, .numbers(unlist(start)), control)
  .record("nls",
    convInfo = .record(NULL, isConv = TRUE, finIter = fit$steps), .estimate = setNames(fit$values, labels),
    .fitted = fit$mean, .residuals = y - fit$mean, .root = root, .qr = fit$qr, .right = sides$right
  )
}

# The mean and its forward differences come from one loop, so that `mean_at` is compiled once.
.gauss_newton <- function(mean_at, y, root, values, control) {
  p <- length(values)
  slopes <- matrix(0, length(y), p)
  mean <- y
  increment <- numeric(p)
  least <- Inf
  share <- 1
  steps <- -1L
  repeat {
    trial <- values + share * increment
    for (j in 0:p) {
      nudge <- if (j > 0L) 2^-26 * if (trial[[j]] == 0) 1 else abs(trial[[j]]) else 0
      at <- .recycle(mean_at(trial + nudge * (seq_len(p) == j)), length(y))
      if (!all(is.finite(at))) stop("Missing value or an infinity produced when evaluating the model")
      if (j == 0L) mean <- at else slopes[, j] <- (at - mean) / nudge
    }
    fit <- .least_squares(slopes * root, (y - mean) * root, 1e-7)
    if (fit$qr$rank < p) {
      if (steps < 0L) stop("singular gradient matrix at initial parameter estimates") else stop("singular gradient")
    }
    squares <- sum(((y - mean) * root)^2)
    if (squares > least) {
      share <- share / 2
      if (share >= control$minFactor) next
      stop("step factor ", signif(share, 6), " reduced below 'minFactor' of ", signif(control$minFactor, 6))
    }
    values <- trial
    least <- squares
    increment <- fit$coefficients
    share <- min(2 * share, 1)
    steps <- steps + 1L
    if (steps >= control$maxiter) stop("number of iterations exceeded maximum of ", control$maxiter)
    explained <- sum(fit$qr$effects^2)
    if (explained <= control$tol^2 * (squares - explained + (length(y) - p) * control$scaleOffset^2)) break
  }
  list(values = values, mean = mean, qr = fit$qr, steps = steps)
}

coef.nls <- function(object) object$.estimate
deviance.nls <- function(object) sum((object$.residuals * object$.root)^2)
nobs.nls <- function(object) sum(.recycle(object$.root != 0, length(object$.fitted)))
df.residual.nls <- function(object) nobs(object) - length(object$.estimate)
sigma.nls <- function(object) sqrt(deviance(object) / df.residual(object))
vcov.nls <- function(object) .covariance_of(object$.estimate, object$.qr) * sigma(object)^2
fitted.nls <- function(object) .unlabelled(object$.fitted)
residuals.nls <- function(object) .unlabelled(object$.residuals)

.unlabelled <- function(values) {
  .omits("label")
  values
}

predict.nls <- function(object, newdata = NULL) {
  if (is.null(newdata)) object$.fitted else .among(c(as.list(object$.estimate), as.list(newdata)), object$.right)
}

summary.nls <- function(object) {
  table <- .wald_table(object$.estimate, sqrt(.diagonal(vcov(object))), df.residual(object))
  .record("summary.nls",
    sigma = sigma(object), df = c(length(object$.estimate), df.residual(object)), coefficients = table,
    parameters = table, cov.unscaled = .covariance_of(object$.estimate, object$.qr)
  )
}

logLik.nls <- function(object) {
  n <- nobs(object)
  logs <- .recycle(log(object$.root + (object$.root == 0)), length(object$.fitted))
  value <- sum(logs) - n * (log(2 * pi) + 1 - log(n) + log(deviance(object))) / 2
  .object(value, list(df = length(object$.estimate) + 1L, nall = n, nobs = n), "logLik")
}
