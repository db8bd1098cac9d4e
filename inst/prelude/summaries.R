.present <- function(x, na.rm) if (na.rm) as.vector(x)[!is.na(as.vector(x))] else as.vector(x)

range <- function(..., na.rm = FALSE, finite = FALSE) {
  if (finite) .refuse("range() does not take `finite` on the device")
  c(min(..., na.rm = na.rm), max(..., na.rm = na.rm))
}

mean <- function(x, trim = 0, na.rm = FALSE) {
  x <- .present(x, na.rm)
  if (trim <= 0 || length(x) == 0L) return(.mean(x))
  if (anyNA(x)) return(NA_real_)
  if (trim >= 0.5) return(median(x))
  dropped <- as.integer(length(x) * trim)
  .mean(.take(x, .take(.order(x), dropped + seq_len(length(x) - 2L * dropped))))
}

weighted.mean <- function(x, w, na.rm = FALSE) {
  if (missing(w)) return(mean(x, na.rm = na.rm))
  if (length(w) != length(x)) stop("'x' and 'w' must have the same length")
  w <- .pick(na.rm & is.na(x), 0, as.double(w))
  sum(.pick(w != 0, x * w, 0)) / sum(w)
}

median <- function(x, na.rm = FALSE) {
  values <- .present(x, na.rm)
  n <- length(values)
  if (n == 0L || anyNA(values)) return(values[NA_integer_])
  middle <- .ranked(values, (n + 1L) %/% 2L)
  if (n %% 2L == 1L) middle[[1L]] else middle[[1L]] / 2 + middle[[2L]] / 2
}

var <- function(x, y = NULL, na.rm = FALSE) {
  if (is.matrix(x) || is.matrix(y)) .refuse("var(), cov() and cor() take only vectors on the device")
  if (is.null(y)) {
    x <- .present(x, na.rm)
    return(.covariance(x, x))
  }
  if (length(x) != length(y)) stop("incompatible dimensions")
  if (!na.rm) return(.covariance(as.vector(x), as.vector(y)))
  complete <- !is.na(x) & !is.na(y)
  .covariance(x[complete], y[complete])
}

sd <- function(x, na.rm = FALSE) sqrt(var(as.vector(x), na.rm = na.rm))
cov <- function(x, y = NULL) var(x, y)

.covariance <- function(x, y) {
  spread <- sum((x - .mean(x)) * (y - .mean(y))) / (length(x) - 1L)
  if (length(x) < 2L || (is.na(spread) && (anyNA(x) || anyNA(y)))) NA_real_ else spread
}

cor <- function(x, y, use = "everything", method = "pearson") {
  if (missing(y) || use != "everything") .refuse("cor() takes two vectors, and no `use`, on the device")
  if (is.matrix(x) || is.matrix(y)) .refuse("var(), cov() and cor() take only vectors on the device")
  if (method == "spearman") {
    if (anyNA(x) || anyNA(y)) return(NA_real_)
    x <- rank(x)
    y <- rank(y)
  } else if (method != "pearson") {
    .refuse("cor() takes the methods \"pearson\" and \"spearman\" on the device")
  }
  together <- cov(x, y)
  scale <- sd(x) * sd(y)
  if (is.na(scale) || scale > 0) return(max(min(together / scale, 1), -1))
  warning("the standard deviation is zero")
  NA_real_
}

quantile <- function(x, probs = c(0, 0.25, 0.5, 0.75, 1), na.rm = FALSE, names = TRUE) {
  x <- as.double(.present(x, na.rm))
  if (anyNA(x)) stop("missing values and NaN's not allowed if 'na.rm' is FALSE")
  if (any(probs < 0 | probs > 1, na.rm = TRUE)) stop("'probs' outside [0,1]")
  values <- sapply(as.vector(probs), function(p) {
    if (is.na(p) || length(x) == 0L) return(NA_real_)
    position <- 1 + (length(x) - 1L) * p
    around <- .ranked(x, floor(position))
    share <- position - floor(position)
    if (share > 0 && around[[2L]] != around[[1L]]) (1 - share) * around[[1L]] + share * around[[2L]] else around[[1L]]
  })
  if (names) setNames(values, .percentages(probs)) else values
}

IQR <- function(x, na.rm = FALSE) diff(quantile(x, c(0.25, 0.75), na.rm, names = FALSE))

mad <- function(x, center = median(x), constant = 1.4826, na.rm = FALSE) {
  x <- .present(x, na.rm)
  constant * median(abs(x - center))
}

diff <- function(x, lag = 1L) {
  if (is.matrix(x)) .refuse("diff() takes only vectors on the device")
  if (lag < 1) stop("'lag' and 'differences' must be integers >= 1")
  earlier <- seq_len(max(length(x) - as.integer(lag), 0L))
  .take(x, earlier + as.integer(lag)) - .take(x, earlier)
}

.by_row <- function(x, f) {
  if (!is.matrix(x)) stop("'x' must be an array of at least two dimensions")
  setNames(sapply(seq_len(nrow(x)), function(i) f(as.double(x[i, ]))), rownames(x))
}

.by_column <- function(x, f) {
  if (!is.matrix(x)) stop("'x' must be an array of at least two dimensions")
  setNames(sapply(seq_len(ncol(x)), function(j) f(as.double(x[, j]))), colnames(x))
}

rowSums <- function(x, na.rm = FALSE) .by_row(x, function(values) sum(values, na.rm = na.rm))
colSums <- function(x, na.rm = FALSE) .by_column(x, function(values) sum(values, na.rm = na.rm))
rowMeans <- function(x, na.rm = FALSE) .by_row(x, function(values) mean(values, na.rm = na.rm))
colMeans <- function(x, na.rm = FALSE) .by_column(x, function(values) mean(values, na.rm = na.rm))
