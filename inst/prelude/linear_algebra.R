# Factorisations of small matrices, one for each element, in scalar loops.

# Gaussian elimination with partial pivoting, on the n rows of `a`. Its columns past the nth are carried along.
.eliminate <- function(a, n) {
  force(a) # Or each use in the loops would hold the code that makes it.
  swaps <- 0L
  for (k in seq_len(n)) {
    pivot <- k
    for (i in k + seq_len(n - k)) if (isTRUE(abs(a[[i, k]]) > abs(a[[pivot, k]]))) pivot <- i
    if (pivot != k) {
      swaps <- swaps + 1L
      for (j in seq_len(ncol(a))) {
        held <- a[[k, j]]
        a[[k, j]] <- a[[pivot, j]]
        a[[pivot, j]] <- held
      }
    }
    if (isTRUE(a[[k, k]] == 0)) next
    for (i in k + seq_len(n - k)) {
      factor <- a[[i, k]] / a[[k, k]]
      for (j in k + seq_len(ncol(a) - k)) a[[i, j]] <- a[[i, j]] - factor * a[[k, j]]
    }
  }
  list(upper = a, swaps = swaps)
}

# Solves for each column of `x` against a triangle, whose cell (i, j) is `cell(i, j)`.
.substitute <- function(cell, x, upper) {
  force(upper)
  n <- nrow(x)
  for (column in seq_len(ncol(x))) {
    for (step in seq_len(n)) {
      i <- if (upper) n + 1L - step else step
      rest <- x[[i, column]]
      for (solved in seq_len(step - 1L)) {
        j <- if (upper) n + 1L - solved else solved
        rest <- rest - cell(i, j) * x[[j, column]]
      }
      x[[i, column]] <- rest / cell(i, i)
    }
  }
  x
}

.plain_matrix <- function(x) unname(as.matrix(x)) + 0

solve <- function(a, b, tol = 2^-52) {
  a <- as.matrix(a)
  n <- nrow(a)
  if (n == 0L) stop("'a' is 0-diml")
  if (ncol(a) != n) stop("'a' (", n, " x ", ncol(a), ") must be square")
  if (!missing(b) && NROW(b) != n) stop("'b' (", NROW(b), " x ", NCOL(b), ") must be compatible with 'a'")
  # The inverse is always found, for the condition number.
  given <- if (missing(b)) diag(1, n) else cbind(diag(1, n), .plain_matrix(b))
  reduced <- .eliminate(cbind(.plain_matrix(a), given), n)$upper
  for (k in seq_len(n)) {
    if (isTRUE(reduced[[k, k]] == 0)) stop("Lapack routine dgesv: system is exactly singular: U[", k, ",", k, "] = 0")
  }
  solved <- .substitute(function(i, j) reduced[[i, j]], reduced[, n + seq_len(ncol(given)), drop = FALSE], TRUE)
  inverse <- solved[, seq_len(n), drop = FALSE]
  rcond <- 1 / max(colSums(abs(a))) / max(colSums(abs(inverse)))
  if (isTRUE(rcond < tol)) stop("system is computationally singular: reciprocal condition number = ", rcond)

  x <- if (missing(b)) inverse else solved[, n + seq_len(NCOL(b)), drop = FALSE]
  if (!missing(b) && !is.matrix(b)) return(setNames(.bare(x), colnames(a)))
  rownames(x) <- colnames(a)
  colnames(x) <- if (missing(b)) rownames(a) else colnames(b)
  x
}

determinant <- function(x, logarithm = TRUE) {
  if (!is.matrix(x) || nrow(x) != ncol(x)) stop("'x' must be a square matrix")
  reduced <- .eliminate(.plain_matrix(x), nrow(x))
  pivots <- diag(reduced$upper)
  if (any(pivots == 0, na.rm = TRUE)) return(.record("det", modulus = if (logarithm) -Inf else 0, sign = 1L))
  .omits("logarithm")
  .record("det",
    modulus = if (logarithm) sum(log(abs(pivots))) else prod(abs(pivots)),
    sign = 1L - 2L * ((reduced$swaps + sum(pivots < 0, na.rm = TRUE)) %% 2L)
  )
}

det <- function(x) {
  parts <- determinant(x)
  parts$sign * exp(parts$modulus)
}

chol <- function(x) {
  u <- as.matrix(x) + 0
  n <- nrow(u)
  if (ncol(u) != n) stop("'a' must be a square matrix")
  for (j in seq_len(n)) {
    for (i in seq_len(j)) {
      rest <- u[[i, j]]
      for (k in seq_len(i - 1L)) rest <- rest - u[[k, i]] * u[[k, j]]
      if (i == j && !isTRUE(rest > 0)) stop("the leading minor of order ", j, " is not positive definite")
      u[[j, i]] <- 0
      u[[i, j]] <- if (i == j) sqrt(rest) else rest / u[[i, i]]
    }
  }
  u
}

backsolve <- function(r, x, k = ncol(r), upper.tri = TRUE, transpose = FALSE) {
  r <- .plain_matrix(r)
  if (k < 1L || k > min(dim(r), NROW(x))) stop("invalid 'k' argument")
  for (i in seq_len(k)) {
    if (isTRUE(r[[i, i]] == 0)) stop("singular matrix in 'backsolve'. First zero in diagonal [", i, "]")
  }
  cell <- function(i, j) if (transpose) r[[j, i]] else r[[i, j]]
  solved <- .substitute(cell, .plain_matrix(x)[seq_len(k), , drop = FALSE], upper.tri != transpose)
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
