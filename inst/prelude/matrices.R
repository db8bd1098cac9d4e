nrow <- function(x) dim(x)[1L]
ncol <- function(x) dim(x)[2L]
NROW <- function(x) if (is.null(dim(x))) length(x) else dim(x)[[1L]]
NCOL <- function(x) if (is.null(dim(x))) 1L else dim(x)[[2L]]

matrix <- function(data = NA, nrow = 1L, ncol = 1L, byrow = FALSE) {
  n <- length(data)
  if (missing(nrow) && missing(ncol)) {
    nrow <- n
  } else if (missing(nrow)) {
    nrow <- if (n == 0L) 0 else ceiling(n / as.integer(ncol))
  } else if (missing(ncol)) {
    ncol <- if (n == 0L) 0 else ceiling(n / as.integer(nrow))
  }
  extents <- as.integer(c(nrow[[1L]], ncol[[1L]]))
  size <- extents[[1L]] * as.double(extents[[2L]])
  if (n > 1L && size %% n != 0) warning("data length is not a sub-multiple or multiple of the size of the matrix")
  values <- .recycle(as.vector(data), size)
  dim(values) <- if (byrow) rev(extents) else extents
  if (byrow) t(values) else values
}

as.matrix <- function(x) if (is.matrix(x)) x else t(t(x))
crossprod <- function(x, y = x) t(x) %*% y
tcrossprod <- function(x, y = x) as.matrix(x) %*% t(y)

outer <- function(X, Y, FUN = "*", ...) {
  if (is.matrix(X) || is.matrix(Y)) .refuse("outer() takes only vectors on the device")
  size <- length(X) * as.double(length(Y))
  x <- .recycle(as.vector(X), size)
  y <- .recycle(as.vector(Y), size, length(X))
  values <- if (is.character(FUN) && FUN == "*") as.double(x) * y else match.fun(FUN)(x, y, ...)
  dim(values) <- c(length(X), length(Y))
  rownames(values) <- names(X)
  colnames(values) <- names(Y)
  values
}

`%o%` <- function(X, Y) outer(X, Y)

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
