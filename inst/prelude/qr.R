# The QR decomposition by Householder reflections, stored as LINPACK stores it (Dongarra, Bunch, Moler and Stewart,
# 1979, chapter 9): R on and above the diagonal, each reflection's vector below it, and its first entry in `qraux`.

qr <- function(x, tol = 1e-7, LAPACK = FALSE) {
  if (LAPACK) .refuse("qr() has only LINPACK's pivoting; leave out `LAPACK`")
  x <- as.matrix(x)
  if (!all(is.finite(x))) stop("NA/NaN/Inf in foreign function call (arg 1)")
  fit <- .pivoted_qr(x, numeric(nrow(x)), tol)
  if (!is.null(colnames(x))) colnames(fit$qr) <- .take(colnames(x), fit$pivot)
  structure(list(qr = fit$qr, rank = fit$rank, qraux = fit$qraux, pivot = fit$pivot), class = "qr")
}

qr.R <- function(qr, complete = FALSE) {
  r <- .decomposition(qr)$qr
  if (!complete) r <- r[seq_len(min(dim(r))), , drop = FALSE]
  r[lower.tri(r)] <- 0
  r
}

qr.Q <- function(qr, complete = FALSE) {
  extents <- dim(.decomposition(qr)$qr)
  qr.qy(qr, diag(1, extents[[1L]], if (complete) extents[[1L]] else min(extents)))
}

qr.qy <- function(qr, y) .filled_with(y, .reflected(qr, .responses(qr, y), TRUE))
qr.qty <- function(qr, y) .filled_with(y, .reflected(qr, .responses(qr, y), FALSE))
qr.resid <- function(qr, y) qr.qy(qr, qr.qty(qr, y) * (seq_len(NROW(y)) > qr$rank))
qr.fitted <- function(qr, y) qr.qy(qr, qr.qty(qr, y) * (seq_len(NROW(y)) <= qr$rank))

qr.coef <- function(qr, y) {
  effects <- .reflected(qr, .responses(qr, y), FALSE)
  place <- .inverse(qr$pivot)
  reduced <- .plain_matrix(qr$qr)[, place, drop = FALSE]
  fit <- .from_reflections(list(reduced = reduced, effects = effects, place = place, rank = qr$rank))
  .by_response(.coefficients(fit, NA_real_), if (!is.null(colnames(qr$qr))) colnames(qr$qr)[place], y)
}

.decomposition <- function(qr) if (inherits(qr, "qr")) qr else stop("argument is not a QR decomposition")

.responses <- function(qr, y) {
  if (NROW(y) != nrow(.decomposition(qr)$qr)) stop("'qr' and 'y' must have the same number of rows")
  if (!all(is.finite(y))) stop("NA/NaN/Inf in foreign function call (arg 6)")
  .plain_matrix(y)
}

# Q y, or with the reflections taken forwards, Q'y.
.reflected <- function(qr, y, backwards) {
  rows <- seq_len(nrow(y))
  reflections <- min(qr$rank, nrow(y) - 1L)
  for (step in seq_len(reflections)) {
    l <- if (backwards) reflections + 1L - step else step
    v <- .pick(rows > l, .bare(qr$qr[, l]), (rows == l) * qr$qraux[[l]])
    for (k in seq_len(ncol(y))) y[, k] <- .reflect(y[, k], v, qr$qraux[[l]])
  }
  y
}

.pivoted_qr <- function(x, y, tol) {
  fit <- .householder(x, y, tol)
  pivot <- .order(fit$place)
  qr <- .filled_with(x, .take(fit$reduced, .by_columns((pivot - 1) * nrow(x), x) + seq_len(nrow(x))))
  list(qr = qr, qraux = fit$qraux, pivot = pivot, rank = fit$rank, effects = fit$effects)
}

# Reduces x, and carries y along to make its `effects`. As in R, it takes the columns in order, and passes over one of
# which those before it leave less than `tol` of its length. So of collinear columns, the last gets no coefficient.
# Columns stay where they are; `place` is where LINPACK would have moved each.
.householder <- function(x, y, tol) {
  n <- nrow(x)
  p <- ncol(x)
  a <- .as_columns(c(.numbers(x), .numbers(y)), n, p + NCOL(y))
  rows <- seq_len(n)
  is_tame <- .likely(all(abs(x) < 1e100) && all(abs(x) + (x == 0) > 1e-100))
  length_of <- function(v) if (is_tame) sqrt(sum(v^2)) else .scaled_length(v)
  is_aliased <- logical(p)
  qraux <- numeric(p)
  rank <- 0L
  for (j in seq_len(p)) {
    if (rank == n) break
    column <- a[, j]
    size <- length_of(column * (rows > rank))
    is_aliased[[j]] <- size == 0 | size < tol * length_of(column)
    if (is_aliased[[j]]) next
    rank <- rank + 1L
    qraux[[rank]] <- size
    if (rank == n) break
    if (column[[rank]] < 0) size <- -size
    v <- column * (rows >= rank) / size + (rows == rank)
    qraux[[rank]] <- v[[rank]]
    a[, j] <- .pick(rows > rank, v, .pick(rows < rank, column, -size))
    for (k in seq_len(ncol(a))) if (k > j || is_aliased[[k]]) a[, k] <- .reflect(a[, k], v, v[[rank]])
  }
  passed_over <- cumsum(as.double(is_aliased))
  list(
    reduced = a, qraux = qraux, rank = rank,
    place = .pick(is_aliased, p - sum(is_aliased) + passed_over, seq_len(p) - passed_over),
    effects = .as_columns(.take(a, as.double(n) * p + seq_along(y)), n, NCOL(y))
  )
}

.reflect <- function(x, v, first) x - sum(v * x) / first * v

# For values whose squares may be out of range.
.scaled_length <- function(v) {
  largest <- max(abs(v))
  if (largest == 0) 0 else largest * sqrt(sum((v / largest)^2))
}

# The same as .triangular_form() gives.
.from_reflections <- function(fit) {
  is_aliased <- fit$place > fit$rank
  rows <- as.integer(pmin(fit$place, nrow(fit$reduced)))
  .triangular_system(.take_rows(fit$reduced, rows) * !is_aliased, .take_rows(fit$effects, rows) * !is_aliased,
                     is_aliased)
}
