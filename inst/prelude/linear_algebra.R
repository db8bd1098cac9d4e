# Factorisations and the solutions of systems. The routines are in src/rlang/builtins/factorizations.cpp.

.plain_matrix <- function(x) .as_columns(.numbers(x), NROW(x), NCOL(x))

solve <- function(a, b, tol = 2^-52) {
  a <- as.matrix(a)
  n <- nrow(a)
  if (n == 0L) stop("'a' is 0-diml")
  if (ncol(a) != n) stop("'a' (", n, " x ", ncol(a), ") must be square")
  if (!missing(b) && NROW(b) != n) stop("'b' (", NROW(b), " x ", NCOL(b), ") must be compatible with 'a'")
  plain <- .plain_matrix(a)
  factors <- .lu(plain)
  k <- .first_zero_pivot(factors$lu)
  if (k > 0L) stop("Lapack routine dgesv: system is exactly singular: U[", k, ",", k, "] = 0")
  from_pivoted <- function(x) .substitute(factors$lu, .substitute(factors$lu, x, unit = TRUE), upper = TRUE)
  # The inverse is always found, for the condition number.
  rows <- .recycle(factors$rows, length(a))
  inverse <- from_pivoted(.as_columns(as.double(rows == .by_columns(seq_len(n), a)), n, n))
  rcond <- 1 / .one_norm(plain) / .one_norm(inverse)
  if (isTRUE(rcond < tol)) stop("system is computationally singular: reciprocal condition number = ", rcond)

  x <- if (missing(b)) inverse else from_pivoted(.take_rows(.plain_matrix(b), factors$rows))
  if (!missing(b) && !is.matrix(b)) return(setNames(.bare(x), colnames(a)))
  rownames(x) <- colnames(a)
  colnames(x) <- if (missing(b)) rownames(a) else colnames(b)
  x
}

.take_rows <- function(x, rows) {
  size <- length(rows) * as.double(ncol(x))
  starts <- .recycle((seq_len(ncol(x)) - 1L) * nrow(x), size, length(rows))
  .as_columns(.take(.bare(x), .recycle(rows, size) + starts), length(rows), ncol(x))
}

determinant <- function(x, logarithm = TRUE) {
  if (!is.matrix(x) || nrow(x) != ncol(x)) stop("'x' must be a square matrix")
  factors <- .lu(.plain_matrix(x))
  pivots <- diag(factors$lu)
  if (any(pivots == 0, na.rm = TRUE)) return(.record("det", modulus = if (logarithm) -Inf else 0, sign = 1L))
  .omits("logarithm")
  .record("det",
    modulus = if (logarithm) sum(log(abs(pivots))) else prod(abs(pivots)),
    sign = 1L - 2L * ((sum(factors$swaps != seq_along(pivots)) + sum(pivots < 0, na.rm = TRUE)) %% 2L)
  )
}

det <- function(x) {
  parts <- determinant(x)
  parts$sign * exp(parts$modulus)
}

chol <- function(x) {
  x <- as.matrix(x)
  if (ncol(x) != nrow(x)) stop("'a' must be a square matrix")
  u <- .cholesky(.plain_matrix(x))
  k <- .first_zero_pivot(u, or_missing = TRUE)
  if (k > 0L) stop("the leading minor of order ", k, " is not positive definite")
  .with_axes(u, dim(x), .labels(x))
}

backsolve <- function(r, x, k = ncol(r), upper.tri = TRUE, transpose = FALSE) {
  r <- .plain_matrix(r)
  if (k < 1L || k > min(dim(r), NROW(x))) stop("invalid 'k' argument")
  b <- .plain_matrix(x)
  if (!.likely(nrow(r) == k & ncol(r) == k & nrow(b) == k)) {
    r <- r[seq_len(k), seq_len(k), drop = FALSE]
    b <- b[seq_len(k), , drop = FALSE]
  }
  i <- .first_zero_pivot(r)
  if (i > 0L) stop("singular matrix in 'backsolve'. First zero in diagonal [", i, "]")
  solved <- .substitute(r, b, transpose, upper.tri != transpose)
  if (.has_columns(x)) solved else .bare(solved)
}

forwardsolve <- function(l, x, k = ncol(l), upper.tri = FALSE, transpose = FALSE) {
  backsolve(l, x, k, upper.tri, transpose)
}

chol2inv <- function(x, size = NCOL(x)) {
  if (!.likely(length(x) > 0L)) .refuse("chol2inv() needs a matrix that is not empty")
  if (!is.numeric(x)) stop("'a' must be a numeric matrix")
  tcrossprod(backsolve(x, diag(1, size), size))
}

crossprod <- function(x, y = NULL) t(if (is.matrix(x)) x else .bare(x)) %*% if (is.null(y)) x else y

# A vector counts as a column, except beside a matrix that R lets it be a row for. Its names play no part.
tcrossprod <- function(x, y = NULL) {
  if (is.null(y)) y <- x
  if (is.matrix(y)) return(x %*% t(y))
  if (!is.matrix(x)) return(t(t(.bare(x))) %*% t(.bare(y)))
  x %*% if (!.likely(nrow(x) != 1L) && nrow(x) == 1L) t(t(.bare(y))) else t(.bare(y))
}

upper.tri <- function(x, diag = FALSE) row(as.matrix(x)) < col(as.matrix(x)) + diag
lower.tri <- function(x, diag = FALSE) row(as.matrix(x)) + diag > col(as.matrix(x))
