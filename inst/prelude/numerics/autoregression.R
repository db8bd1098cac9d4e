# Autoregressions of one series (Brockwell and Davis, 2002, Introduction to Time Series and Forecasting, section 5.1).

ar <- function(x, aic = TRUE, order.max = NULL, method = "yule-walker", ...) {
  switch(.known(.choice(method, "yule-walker", "burg", "ols", "mle", "yw"), "`method`"),
    burg = ar.burg(x, aic, order.max, ...), ols = ar.ols(x, aic, order.max, ...),
    mle = .refuse("ar() has no method \"mle\" on the device"), ar.yw(x, aic, order.max, ...)
  )
}

.largest_order <- function(given, n) {
  largest <- if (is.null(given)) min(n - 1L, floor(10 * log10(n))) else round(given)
  if (largest < 1L) stop("'order.max' must be >= 1")
  if (largest >= n) stop("'order.max' must be < 'n.obs'")
  largest
}

ar.yw <- function(x, aic = TRUE, order.max = NULL, ..., demean = TRUE) {
  .recursive_ar(x, aic, order.max, demean, "Yule-Walker", ...,
                .fits = function(values, covariances) .levinson(covariances))
}

ar.burg <- function(x, aic = TRUE, order.max = NULL, ..., demean = TRUE) {
  .recursive_ar(x, aic, order.max, demean, "Burg", ..., .fits = .burg)
}

# `.fits` gives those of every order, as .levinson() does.
.recursive_ar <- function(.x, .aic, .largest, .demean, .method, ..., .fits) {
  if (...length() > 0L) .refuse("ar() takes only `aic`, `order.max` and `demean` on the device")
  values <- .series(.x)
  n <- length(values)
  largest <- .largest_order(.largest, n)
  centre <- if (.demean) .mean(values) else 0
  covariances <- .autocovariances(values, as.integer(largest), .demean)
  if (covariances[[1L]] == 0) stop("zero-variance series")
  found <- .fits(values - centre, covariances)
  criteria <- n * log(found$variances) + 2 * (0:largest)
  order <- if (.aic) which.min(criteria) - 1L else largest
  coefficients <- found$fits[seq_len(order), order + 1L]
  variance <- found$variances[[order + 1L]] * if (.method == "Burg") 1 else n / (n - order - 1)
  toeplitz <- .as_columns(covariances[abs(.bare(outer(seq_len(order), seq_len(order), "-"))) + 1L], order, order)
  .record("ar",
    order = order, ar = coefficients, var.pred = variance, x.mean = centre,
    aic = setNames(criteria - min(criteria), .on_demand(largest + 1L, as.character(0:largest))), n.used = n, n.obs = n,
    order.max = largest, partialacf = array(found$partial, c(largest, 1L, 1L)),
    resid = .optional(.like_series(.convolved(values - centre, c(1, -coefficients), 0L, FALSE), .x)), method = .method,
    asy.var.coef = .optional(if (order > 0L) chol2inv(.cholesky(toeplitz)) * variance / n), .series = .x
  )
}

# Each partial correlation minimises the forward and the backward errors together.
.burg <- function(values, covariances) {
  largest <- length(covariances) - 1L
  n <- length(values)
  forward <- backward <- values
  fits <- matrix(0, largest, largest + 1L)
  partial <- numeric(largest)
  for (k in seq_len(largest)) {
    is_used <- seq_len(n) > k
    lagged <- .take(backward, pmax(seq_len(n) - 1L, 1L))
    partial[[k]] <- 2 * sum(forward * lagged * is_used) / sum((forward^2 + lagged^2) * is_used)
    backward <- lagged - partial[[k]] * forward
    forward <- forward - partial[[k]] * lagged
    before <- seq_len(k - 1L)
    fits[before, k + 1L] <- fits[before, k] - partial[[k]] * fits[k - before, k]
    fits[k, k + 1L] <- partial[[k]]
  }
  list(fits = fits, partial = partial, variances = covariances[[1L]] * cumprod(c(1, 1 - partial^2)))
}

ar.ols <- function(x, aic = TRUE, order.max = NULL, ..., demean = TRUE, intercept = demean) {
  if (...length() > 0L || aic) .refuse("least squares needs `aic = FALSE`, and takes only `demean` and `intercept`")
  values <- .series(x)
  n <- length(values)
  order <- .largest_order(order.max, n)
  centre <- if (demean) .mean(values) else 0
  lags <- embed(values - centre, order + 1L)
  has_intercept <- .known(intercept, "`intercept`")
  design <- if (has_intercept) cbind(1, .without_intercept(lags)) else .without_intercept(lags)
  fit <- .least_squares(design, lags[, 1L], 1e-7)
  if (!.likely(fit$qr$rank == ncol(design))) .refuse("the lags of this series are collinear")
  residuals <- lags[, 1L] - .combination(design, fit$coefficients)
  variance <- .mean(residuals^2)
  errors <- .optional(sqrt(.diagonal(.unscaled_covariance(fit$qr)) * variance))
  own <- has_intercept + seq_len(order)
  .record("ar",
    order = order, ar = array(fit$coefficients[own], c(order, 1L, 1L)), var.pred = variance, x.mean = centre,
    x.intercept = if (has_intercept) fit$coefficients[[1L]], n.used = n, n.obs = n, order.max = order,
    resid = .like_series(c(.recycle(NA_real_, order), residuals), x), method = "Unconstrained LS",
    asy.se.coef = .record(NULL, ar = errors[own]), .series = x
  )
}

predict.ar <- function(object, newdata = object$.series, n.ahead = 1L, se.fit = TRUE) {
  if (n.ahead < 1L) stop("'n.ahead' must be at least 1")
  values <- .series(newdata) - object$x.mean
  weights <- .bare(object$ar)
  if (!.likely(length(values) >= length(weights))) .refuse("`newdata` must be as long as the order")
  drift <- if (is.null(.parts(object)$x.intercept)) 0 else object$x.intercept
  times <- tsp(.as_series(values, newdata))
  ahead <- function(values) .time_series(values, times[[2L]] + 1 / times[[3L]], times[[3L]])
  pred <- ahead(.recursed(.recycle(drift, n.ahead), weights, rev(values)[seq_along(weights)]) + object$x.mean)
  if (!.known(se.fit, "`se.fit`")) return(pred)
  responses <- .recursed(as.double(seq_len(n.ahead) == 1L), weights, numeric(length(weights)))
  list(pred = pred, se = ahead(sqrt(object$var.pred * cumsum(responses^2))))
}
