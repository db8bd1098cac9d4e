# Time series of one variable, from Brockwell and Davis (1991), Time Series: Theory and Methods.

.series <- function(x) {
  if (!.likely(NCOL(x) == 1L) || is.list(x)) .refuse("a series must have one variable on the device")
  .numbers(.contents(x))
}

.frequency <- function(x) if (inherits(x, "ts")) attr(x, "tsp")[[3L]] else 1

.autocovariances <- function(x, largest, demean = TRUE) {
  if (anyNA(x)) stop("missing values in object")
  n <- length(x)
  if (demean) x <- x - .mean(x)
  vapply(seq_len(largest + 1L) - 1L,
         function(lag) sum(.take(x, seq_len(n - lag)) * .take(x, seq_len(n - lag) + lag)) / n, 0)
}

.largest_lag <- function(given, n) as.integer(min(if (is.null(given)) floor(10 * log10(n)) else given, n - 1L))

.correlogram <- function(values, first, type, x, name, plot) {
  if (plot) .refuse("the device cannot plot; give `plot = FALSE`")
  cube <- function(cells) array(cells, c(length(values), 1L, 1L))
  lags <- (seq_along(values) + first - 1) / .frequency(x)
  .record("acf", acf = cube(values), type = type, n.used = length(x), lag = cube(lags), series = name)
}

acf <- function(x, lag.max = NULL, type = "correlation", plot = TRUE, ..., demean = TRUE) {
  if (...length() > 0L) .refuse("acf() takes no `na.action` or arguments for plotting on the device")
  type <- .choice(type, "correlation", "covariance", "partial")
  if (type == "partial") return(pacf(x, lag.max, plot))
  largest <- .largest_lag(lag.max, length(x))
  if (is.na(largest) || largest < 0L) stop("'lag.max' must be at least 0")
  values <- .autocovariances(.series(x), largest, demean)
  if (type == "correlation") values <- if (length(x) == 1L) values * 0 + 1 else pmax(pmin(values / values[[1L]], 1), -1)
  .correlogram(values, 0, type, x, .data_name(.deparsed(x)), plot)
}

pacf <- function(x, lag.max = NULL, plot = TRUE) {
  largest <- .largest_lag(lag.max, length(x))
  if (is.na(largest) || largest < 1L) stop("'lag.max' must be at least 1")
  .correlogram(.levinson(.autocovariances(.series(x), largest))$partial, 1, "partial", x, .data_name(.deparsed(x)),
               plot)
}

# The autoregression of each order, as a column, with its last coefficient and the variance that it leaves.
.levinson <- function(covariances) {
  largest <- length(covariances) - 1L
  lags <- seq_len(largest)
  fits <- matrix(0, largest, largest + 1L)
  variances <- .recycle(covariances[[1L]], largest + 1L)
  partial <- numeric(largest)
  for (k in lags) {
    last <- fits[, k]
    back <- pmax(k - lags, 0L)
    partial[[k]] <- (covariances[[k + 1L]] - sum(last * .take(covariances, back + 1L))) / variances[[k]]
    fits[, k + 1L] <- last - partial[[k]] * .take(c(0, last), back + 1L) + partial[[k]] * (lags == k)
    variances[[k + 1L]] <- variances[[k]] * (1 - partial[[k]]^2)
  }
  list(fits = fits, variances = variances, partial = partial)
}

.like_series <- function(values, x) if (inherits(x, "ts")) .object(values, .other_attributes(x), "ts") else values
.as_series <- function(values, x = NULL) if (inherits(x, "ts")) .like_series(values, x) else .time_series(values, 1, 1)

.convolved <- function(x, weights, lead, is_circular) {
  .before_loops(weights, lead, is_circular)
  n <- length(x)
  vapply(seq_len(n), function(i) {
    at <- i + lead - seq_along(weights)
    if (!is_circular && (i + lead > n || i + lead < length(weights))) return(NA_real_)
    total <- sum(weights * .take(x, at %% n + 1L))
    if (is.na(total)) NA_real_ else total
  }, 0)
}

# `before` holds the values before the first, the latest first.
.recursed <- function(x, weights, before) {
  p <- length(weights)
  values <- c(rev(before), x)
  for (i in p + seq_along(x)) {
    total <- values[[i]]
    for (j in seq_len(p)) total <- total + weights[[j]] * values[[i - j]]
    values[[i]] <- if (is.na(total)) NA_real_ else total
  }
  .take(values, p + seq_along(x))
}

filter <- function(x, filter, method = "convolution", sides = 2L, circular = FALSE, init = numeric(length(filter))) {
  if (is.data.frame(x)) .refuse("this is the filter() of stats, and not dplyr's")
  if (anyNA(filter)) stop("missing values in 'filter'")
  if (.choice(method, "convolution", "recursive") == "recursive") {
    if (length(init) != length(filter)) stop("length of 'init' must equal length of 'filter'")
    return(.as_series(.recursed(.series(x), .numbers(filter), .numbers(init)), x))
  }
  if (length(filter) > length(x)) stop("'filter' is longer than time series")
  if (sides != 1 && sides != 2) stop("argument 'sides' must be 1 or 2")
  .as_series(.convolved(.series(x), .numbers(filter), if (sides == 2) length(filter) %/% 2L else 0L, circular), x)
}

arima.sim <- function(model, n, rand.gen = rnorm, innov = rand.gen(n, ...), n.start = NA,
                      start.innov = rand.gen(n.start, ...), ...) {
  if (!is.list(model)) stop("'model' must be list")
  if (n <= 0L) stop("'n' must be strictly positive")
  ar <- .numbers(model$ar)
  ma <- .numbers(model$ma)
  decay <- .slowest_decay(ar)
  if (decay >= 1) stop("'ar' part of model is not stationary")
  if (is.na(n.start)) n.start <- length(ar) + length(ma) + if (decay > 0) ceiling(-6 / log(decay)) else 0
  if (n.start < length(ar) + length(ma)) stop("burn-in 'n.start' must be as long as 'ar + ma'")
  differences <- if (is.null(model$order)) 0 else model$order[[2L]]
  if (!is.null(model$order) && model$order[[1L]] != length(ar)) stop("inconsistent specification of 'ar' order")
  if (!is.null(model$order) && model$order[[3L]] != length(ma)) stop("inconsistent specification of 'ma' order")
  if (length(start.innov) < n.start) stop("'start.innov' is too short: need ", n.start, " points")
  x <- c(.numbers(start.innov)[seq_len(n.start)], .numbers(innov)[seq_len(n)])
  if (length(ma) > 0L) x <- .pick(seq_along(x) <= length(ma), 0, .convolved(x, c(1, ma), 0L, FALSE))
  x <- .take(.recursed(x, ar, numeric(length(ar))), n.start + seq_len(n))
  for (k in seq_len(differences)) x <- cumsum(c(0, x))
  .as_series(x)
}

# The largest size of an inverse root of the autoregression. All are below r if the coefficients, each over its power of
# r, have partial correlations below 1.
.slowest_decay <- function(ar) {
  if (.likely(length(ar) <= 1L) && length(ar) <= 1L) return(max(abs(ar), 0))
  is_bound <- function(r) {
    phi <- ar / r^seq_along(ar)
    for (k in rev(seq_along(ar))) {
      if (!isTRUE(abs(phi[[k]]) < 1)) return(FALSE)
      phi <- (phi + phi[[k]] * .take(phi, pmax(k - seq_along(ar), 1L))) / (1 - phi[[k]]^2)
    }
    TRUE
  }
  ends <- c(0, 2)
  for (k in seq_len(45L)) ends[[1L + is_bound(sum(ends) / 2)]] <- sum(ends) / 2
  ends[[1L]]
}

Box.test <- function(x, lag = 1, type = "Box-Pierce", fitdf = 0) {
  n <- length(x)
  if (!.likely(lag < n && !anyNA(x))) .refuse("Box.test() needs a complete series that is longer than `lag`")
  covariances <- .autocovariances(.series(x), as.integer(lag))
  squares <- (covariances[-1L] / covariances[[1L]])^2
  is_pierce <- .choice(type, "Box-Pierce", "Ljung-Box") == "Box-Pierce"
  statistic <- n * if (is_pierce) sum(squares) else (n + 2) * sum(squares / (n - seq_along(squares)))
  .test(
    statistic = c(`X-squared` = statistic), parameter = c(df = lag - fitdf),
    p.value = 1 - pchisq(statistic, lag - fitdf), method = if (is_pierce) "Box-Pierce test" else "Box-Ljung test",
    data.name = .data_name(.deparsed(x))
  )
}
