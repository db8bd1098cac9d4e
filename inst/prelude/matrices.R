nrow <- function(x) dim(x)[1L]
ncol <- function(x) dim(x)[2L]
NROW <- function(x) if (is.null(dim(x))) length(x) else dim(x)[[1L]]
NCOL <- function(x) if (is.null(x)) .columns_of_null else if (is.null(dim(x))) 1L else dim(x)[[2L]]

matrix <- function(data = NA, nrow = 1L, ncol = 1L, byrow = FALSE, dimnames = NULL) {
  if (is.null(data)) stop("'data' must be of a vector type, was 'NULL'")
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
  if (byrow) values <- t(values)
  if (!is.null(dimnames)) dimnames(values) <- dimnames
  values
}

as.matrix <- function(x) if (is.matrix(x)) x else t(t(setNames(.bare(x), names(x))))

outer <- function(X, Y, FUN = "*", ...) {
  if (is.character(FUN) && FUN == "*" && (is.null(X) || is.null(Y))) {
    stop("requires numeric/complex matrix/vector arguments")
  }
  size <- length(X) * as.double(length(Y))
  x <- .recycle(as.vector(X), size)
  y <- .recycle(as.vector(Y), size, length(X))
  values <- if (is.character(FUN) && FUN == "*") as.double(x) * y else match.fun(FUN)(x, y, ...)
  .with_axes(values, c(.extents(X), .extents(Y)), c(.labels(X), .labels(Y)))
}

`%o%` <- function(X, Y) outer(X, Y)

diag <- function(x = 1, nrow, ncol) {
  if (is.matrix(x)) {
    if (!missing(nrow) || !missing(ncol)) stop("'nrow' or 'ncol' cannot be specified when 'x' is a matrix")
    at <- seq_len(min(dim(x)))
    values <- .take(as.vector(x), at + (at - 1L) * NROW(x))
    has_names <- !is.null(rownames(x)) && !is.null(colnames(x)) && isTRUE(all(rownames(x)[at] == colnames(x)[at]))
    return(setNames(values, if (has_names) rownames(x)[at]))
  }
  if (is.factor(x)) .refuse("diag() does not take a factor")
  if (is.array(x)) stop("'x' is an array, but not one-dimensional.")
  if (missing(nrow) && missing(ncol) && !missing(x) && !.likely(length(x) != 1L)) return(diag(1, x))
  rows <- as.integer(if (missing(nrow)) length(x) else nrow)
  columns <- if (missing(ncol)) rows else as.integer(ncol)
  row <- .recycle(seq_len(rows), rows * columns)
  values <- .recycle(.recycle(as.vector(x), rows), rows * columns)
  values[row != .recycle(seq_len(columns), rows * columns, rows)] <- FALSE
  dim(values) <- c(rows, columns)
  values
}

`diag<-` <- function(x, value) {
  if (is.data.frame(x)) .refuse("use as.matrix() to replace a diagonal")
  if (!is.matrix(x)) stop("only matrix diagonals can be replaced")
  at <- seq_len(min(dim(x)))
  if (length(value) != 1L && length(value) != length(at)) stop("replacement diagonal has wrong length")
  x[at + (at - 1L) * nrow(x)] <- value
  x
}

row <- function(x) matrix(seq_len(nrow(x)), nrow(x), ncol(x))
col <- function(x) matrix(seq_len(ncol(x)), nrow(x), ncol(x), byrow = TRUE)
