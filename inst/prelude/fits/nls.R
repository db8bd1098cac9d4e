# Nonlinear least squares by Gauss-Newton steps, which stop by the relative offset (Bates and Watts, 1988, section 2.2).

nls <- function(formula, data = list(), start, control = list(), algorithm = "default", ..., weights, lower = -Inf,
                upper = Inf, trace) {
  call <- .written_call("nls")
  if ((algorithm != "default" && algorithm != "port") || ...length() > 0L || missing(start)) {
    .refuse("nls() needs `start`, and takes neither \"plinear\" nor `subset` on the device")
  }
  control <- .in_r("nls_control", control, .otherwise = "`control` must be known before the run")
  if (is.null(control)) .refuse("nls() takes no `nDcentral` on the device")
  if (algorithm != "port" && !(missing(lower) && missing(upper))) {
    warning("upper and lower bounds ignored unless algorithm = \"port\"")
  }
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
  mean_of <- function(values) .recycle(mean_at(values, data), length(y))
  values <- .numbers(unlist(start))
  fit <- if (algorithm == "default") .gauss_newton(mean_of, y, root, values, control) else
    .bounded_fit(mean_of, y, root, values, .numbers(unlist(lower)), .numbers(unlist(upper)))
  .record("nls",
    convInfo = .record(NULL, isConv = fit$converged, finIter = fit$steps), .estimate = setNames(fit$values, labels),
    .fitted = fit$mean, .residuals = y - fit$mean, .root = root, .qr = fit$qr, .right = sides$right,
    .call = call, .model = list(plan = list(whole = formula))
  )
}

# The mean, and the least squares of its residuals on its forward differences, which step `away` from any bound. They
# come from one loop, so that `mean_at` is compiled once.
.linearised <- function(mean_at, y, root, values, away = 1) {
  p <- length(values)
  nudges <- 2^-26 * away * .pick(values == 0, 1, abs(values))
  slopes <- matrix(0, length(y), p)
  mean <- y
  for (j in 0:p) {
    at <- mean_at(values + nudges * (seq_len(p) == j))
    if (!all(is.finite(at))) stop("Missing value or an infinity produced when evaluating the model")
    if (j == 0L) mean <- at else slopes[, j] <- (at - mean) / nudges[[j]]
  }
  c(.least_squares(slopes * root, (y - mean) * root, 1e-7), list(mean = mean, slopes = slopes * root))
}

.singular_start <- "singular gradient matrix at initial parameter estimates"

.gauss_newton <- function(mean_at, y, root, values, control) {
  p <- length(values)
  increment <- numeric(p)
  least <- Inf
  share <- 1
  steps <- -1L
  give_up <- function(...) if (control$warnOnly) warning(...) else stop(...)
  repeat {
    trial <- values + share * increment
    fit <- .linearised(mean_at, y, root, trial)
    converged <- FALSE
    if (fit$qr$rank < p) {
      if (steps < 0L) stop(.singular_start)
      give_up("singular gradient")
      break
    }
    squares <- sum(((y - fit$mean) * root)^2)
    if (squares > least) {
      share <- share / 2
      if (share >= control$minFactor) next
      give_up("step factor ", signif(share, 6), " reduced below 'minFactor' of ", signif(control$minFactor, 6))
      break
    }
    values <- trial
    least <- squares
    increment <- fit$coefficients
    share <- min(2 * share, 1)
    steps <- steps + 1L
    if (steps >= control$maxiter) {
      give_up("number of iterations exceeded maximum of ", control$maxiter)
      break
    }
    explained <- sum(fit$qr$effects^2)
    converged <- explained <= control$tol^2 * (squares - explained + (length(y) - p) * control$scaleOffset^2)
    if (converged) break
  }
  list(values = trial, mean = fit$mean, qr = fit$qr, steps = steps, converged = converged)
}

# Marquardt's (1963) steps, in the parameters that no bound holds.
.bounded_fit <- function(mean_at, y, root, values, lower, upper) {
  if (any(values < lower | values > upper)) stop("Convergence failure: initial par violates constraints")
  .before_loops(root)
  p <- length(values)
  trial <- values
  products <- diag(1, p)
  pull <- numeric(p)
  least <- Inf
  damping <- 1e-3
  steps <- 0L
  repeat {
    fit <- .linearised(mean_at, y, root, trial, 1 - 2 * (trial >= upper))
    if (steps == 0L && fit$qr$rank < p) stop(.singular_start)
    residuals <- (y - fit$mean) * root
    squares <- sum(residuals^2)
    if (abs(squares - least) <= 1e-13 * least && steps > 0L) break
    if (steps >= 500L) stop("Convergence failure: iteration limit reached without convergence (10)")
    steps <- steps + 1L
    damping <- if (squares < least) damping / 5 else max(damping * 10, 1e-6)
    if (squares < least) {
      values <- trial
      least <- squares
      products <- crossprod(fit$slopes)
      pull <- .combination(t(fit$slopes), residuals)
    }
    is_free <- !(values <= lower & pull < 0) & !(values >= upper & pull > 0)
    scales <- sqrt(.diagonal(products)) + !is_free
    inverse <- .swept_inverse(products / outer(scales, scales) * outer(is_free, is_free) + diag(damping, p) * is_free)
    trial <- pmin(pmax(values + .combination(inverse, pull / scales) / scales, lower), upper)
  }
  list(values = trial, mean = fit$mean, qr = fit$qr, steps = .unknown_number("\"port\" takes other steps than R's"),
       converged = TRUE)
}

formula.nls <- function(x) x$.model$plan$whole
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
  if (is.null(newdata)) object$.fitted else .among(c(as.list(newdata), as.list(object$.estimate)), object$.right)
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
