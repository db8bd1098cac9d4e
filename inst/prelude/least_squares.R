# Least squares by Householder reflections, stored as LINPACK stores them (Dongarra, Bunch, Moler and Stewart, 1979,
# chapter 9): R on and above the diagonal, each reflection's vector below it, and that vector's first entry in `qraux`.
# A checked subscript stays in the kernel even if its value is not used, so .take() makes the fields of lm.fit().

lm.fit <- function(x, y, offset = NULL, method = "qr", tol = 1e-7, singular.ok = TRUE) {
  if (method != "qr") .refuse("lm.fit() has only the method \"qr\"")
  if (NCOL(y) == 1L) y <- drop(y)
  if (!is.null(offset)) y <- y - offset
  fit <- .fit_linear(x, y, tol)
  if (!singular.ok && fit$rank < ncol(x)) stop("singular fit encountered")

  terms <- if (!is.null(colnames(x))) colnames(x) else if (ncol(x) == 1L) "x1" else .prefixed("x", NULL, ncol(x))
  effect_names <- .pick(seq_len(nrow(x)) <= fit$rank, .take(terms, fit$pivot), "")
  if (!is.null(colnames(x))) colnames(fit$qr) <- .take(terms, fit$pivot)
  .record(NULL,
    coefficients = .by_response(.coefficients(fit, NA_real_), terms, y), residuals = fit$residuals,
    effects = .by_response(fit$effects, effect_names, y), rank = fit$rank,
    fitted.values = if (is.null(offset)) y - fit$residuals else y - fit$residuals + offset,
    qr = .record("qr", qr = fit$qr, qraux = fit$qraux, pivot = fit$pivot, tol = tol, rank = fit$rank),
    df.residual = nrow(x) - fit$rank
  )
}

.lm.fit <- function(x, y, tol = 1e-7) {
  fit <- .fit_linear(x, y, tol)
  coefficients <- .coefficients(fit, 0)[fit$pivot, , drop = FALSE]
  list(
    qr = fit$qr, coefficients = if (NCOL(y) > 1L) coefficients else .bare(coefficients),
    residuals = fit$residuals, effects = .filled_with(y, fit$effects), rank = fit$rank, pivot = fit$pivot,
    qraux = fit$qraux, tol = tol, pivoted = any(fit$pivot != seq_len(ncol(x)))
  )
}

qr.solve <- function(a, b, tol = 1e-7) {
  a <- as.matrix(a)
  if (!all(is.finite(a))) stop("NA/NaN/Inf in foreign function call (arg 1)")
  if (missing(b) && nrow(a) != ncol(a)) stop("only square matrices can be inverted")
  y <- if (missing(b)) diag(1, nrow(a)) else b
  if (NROW(y) != nrow(a)) stop("'qr' and 'y' must have the same number of rows")
  if (!all(is.finite(y))) stop("NA/NaN/Inf in foreign function call (arg 5)")
  fit <- .householder(a, y, tol)
  if (fit$rank < min(dim(a))) stop("singular matrix 'a' in solve")
  .by_response(.coefficients(fit, 0), colnames(a), y)
}

.fit_linear <- function(x, y, tol) {
  if (!is.matrix(x)) stop("'x' must be a matrix")
  if (nrow(x) == 0L) stop("0 (non-NA) cases")
  if (NROW(y) != nrow(x)) stop("incompatible dimensions")
  if (!all(is.finite(x))) stop("NA/NaN/Inf in 'x'")
  if (!all(is.finite(y))) stop("NA/NaN/Inf in 'y'")
  fit <- .householder(x, y, tol)
  fit$pivot <- .order(fit$place)
  fit$qr <- .filled_with(x, .take(fit$reduced, .by_columns((fit$pivot - 1) * nrow(x), x) + seq_len(nrow(x))))
  fit$residuals <- .filled_with(y, .residuals(fit))
  fit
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

# A column for each response. Coefficients that the fit left out become `aliased`.
.coefficients <- function(fit, aliased) {
  p <- length(fit$place)
  rest <- fit$effects
  coefficients <- .as_columns(.recycle(aliased, p * ncol(rest)), p, ncol(rest))
  for (step in seq_len(p)) {
    j <- p + 1L - step
    l <- as.integer(fit$place[[j]])
    if (l > fit$rank) next
    for (k in seq_len(ncol(rest))) {
      coefficients[[j, k]] <- solved <- rest[[l, k]] / fit$reduced[[l, j]]
      for (i in seq_len(l)) rest[[i, k]] <- rest[[i, k]] - solved * fit$reduced[[i, j]]
    }
  }
  coefficients
}

# The effects past the rank, reflected back.
.residuals <- function(fit) {
  rows <- seq_len(nrow(fit$qr))
  residuals <- fit$effects * (rows > fit$rank)
  reflections <- min(fit$rank, length(rows) - 1L)
  for (step in seq_len(reflections)) {
    l <- reflections + 1L - step
    v <- .pick(rows > l, .bare(fit$qr[, l]), (rows == l) * fit$qraux[[l]])
    for (k in seq_len(ncol(residuals))) residuals[, k] <- .reflect(residuals[, k], v, fit$qraux[[l]])
  }
  residuals
}

.as_columns <- function(values, nrow, ncol) {
  dim(values) <- c(nrow, ncol)
  values
}

# A column for each response, or a vector if y is one.
.by_response <- function(values, labels, y) {
  if (!is.matrix(y)) return(setNames(.bare(values), labels))
  rownames(values) <- labels
  colnames(values) <- colnames(y)
  values
}

# The values, with the attributes of x.
.filled_with <- function(x, values) .pick(is.na(x) | TRUE, .bare(values), 0) + 0
