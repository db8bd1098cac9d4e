# Least squares. A fit needs only the R of a QR decomposition, which takes two passes over the data. The reflections of
# qr.R are made only for the fields that hold them.

lm.fit <- function(x, y, offset = NULL, method = "qr", tol = 1e-7, singular.ok = TRUE) {
  if (method != "qr") .refuse("lm.fit() has only the method \"qr\"")
  if (NCOL(y) == 1L) y <- drop(y)
  if (!is.null(offset)) y <- y - offset
  fit <- .fit_linear(x, y, tol)
  if (!singular.ok && fit$rank < ncol(x)) stop("singular fit encountered")

  terms <- if (!is.null(colnames(x))) colnames(x) else if (ncol(x) == 1L) "x1" else .prefixed("x", NULL, ncol(x))
  full <- .optional(.reflection_fields(x, y, tol, terms))
  .record(NULL,
    coefficients = .by_response(.coefficients(fit, NA_real_), terms, y), residuals = fit$residuals,
    effects = full$effects, rank = fit$rank,
    fitted.values = if (is.null(offset)) y - fit$residuals else y - fit$residuals + offset, qr = full$qr,
    df.residual = nrow(x) - fit$rank
  )
}

.reflection_fields <- function(x, y, tol, terms) {
  full <- .pivoted_qr(x, y, tol)
  effect_names <- .pick(seq_len(nrow(x)) <= full$rank, .take(terms, full$pivot), "")
  if (!is.null(colnames(x))) colnames(full$qr) <- .take(terms, full$pivot)
  list(effects = .by_response(full$effects, effect_names, y),
       qr = .record("qr", qr = full$qr, qraux = full$qraux, pivot = full$pivot, tol = tol, rank = full$rank))
}

lm.wfit <- function(x, y, w, offset = 0, method = "qr", tol = 1e-7, singular.ok = TRUE) {
  if (NROW(y) != nrow(x) || length(w) != nrow(x)) stop("incompatible dimensions")
  if (anyNA(w) || any(w < 0)) stop("missing or negative weights not allowed")
  if (!.likely(NCOL(y) == 1L)) .refuse("lm.wfit() takes one response on the device")
  root <- sqrt(.numbers(w))
  fit <- lm.fit(x * root, (drop(y) - offset) * root, NULL, method, tol, singular.ok)
  residuals <- drop(y) - offset - .combination(x, .or_zero(fit$coefficients))
  .record(NULL,
    coefficients = fit$coefficients, residuals = residuals, fitted.values = drop(y) - residuals, weights = w,
    rank = fit$rank, df.residual = sum(w != 0) - fit$rank
  )
}

.lm.fit <- function(x, y, tol = 1e-7) {
  fit <- .fit_linear(x, y, tol)
  full <- .optional(.pivoted_qr(x, y, tol))
  pivot <- .order(as.double(fit$is_aliased))
  if (!.likely(nrow(x) >= ncol(x))) pivot <- full$pivot
  coefficients <- .take_rows(.coefficients(fit, 0), pivot)
  list(
    qr = full$qr, coefficients = if (NCOL(y) > 1L) coefficients else .bare(coefficients),
    residuals = fit$residuals, effects = .filled_with(y, full$effects), rank = fit$rank, pivot = pivot,
    qraux = full$qraux, tol = tol, pivoted = any(pivot != seq_len(ncol(x)))
  )
}

qr.solve <- function(a, b, tol = 1e-7) {
  a <- as.matrix(a)
  if (!all(is.finite(a))) stop("NA/NaN/Inf in foreign function call (arg 1)")
  if (missing(b) && nrow(a) != ncol(a)) stop("only square matrices can be inverted")
  y <- if (missing(b)) diag(1, nrow(a)) else b
  if (NROW(y) != nrow(a)) stop("'qr' and 'y' must have the same number of rows")
  if (!all(is.finite(y))) stop("NA/NaN/Inf in foreign function call (arg 5)")
  fit <- .triangular_form(a, y, tol)
  if (fit$rank < min(dim(a))) stop("singular matrix 'a' in solve")
  .by_response(.coefficients(fit, 0), colnames(a), y)
}

.fit_linear <- function(x, y, tol) {
  if (!is.matrix(x)) stop("'x' must be a matrix")
  if (nrow(x) == 0L) stop("0 (non-NA) cases")
  if (NROW(y) != nrow(x)) stop("incompatible dimensions")
  fit <- .triangular_form(x, y, tol)
  fitted <- .plain_matrix(x) %*% .coefficients(fit, 0)
  fit$residuals <- .filled_with(y, (.numbers(y) - .bare(fitted)) * (fit$rank < nrow(x)))
  fit
}

# Reduces the problem to a triangular system. As R does, it takes the columns in order, and passes over one of which
# those before it leave less than `tol` of its length. So of collinear columns, the last is aliased.
.triangular_form <- function(x, y, tol) {
  p <- ncol(x)
  both <- .as_columns(c(.numbers(x), .numbers(y)), nrow(x), p + NCOL(y))
  scales <- .column_scales(both)
  if (anyNA(.take(scales, seq_len(p)))) stop("NA/NaN/Inf in 'x'")
  if (anyNA(scales)) stop("NA/NaN/Inf in 'y'")
  # The Gram matrix has no derivative rule, and cannot tell a finer tolerance from its own rounding.
  if (.differentiating() || !.likely(tol >= 1e-12)) return(.from_reflections(.householder(x, y, tol)))
  factor <- .gram_factor(both, scales, p, tol)
  columns <- function(first, count) .as_columns(.take(.bare(factor$r), first * p + seq_len(p * count)), p, count)
  .triangular_system(columns(0L, p), columns(p, NCOL(y)), factor$is_aliased)
}

# An aliased column has a row of zeros. A one on its diagonal then gives it a coefficient of zero.
.triangular_system <- function(r, effects, is_aliased) {
  p <- length(is_aliased)
  on_diagonal <- .recycle(seq_len(p), length(r)) == .by_columns(seq_len(p), r)
  ones <- on_diagonal & .recycle(is_aliased, length(r))
  list(triangle = r + ones, effects = effects, is_aliased = is_aliased, rank = p - sum(is_aliased))
}

# A column for each response. Coefficients that the fit left out become `aliased`.
.coefficients <- function(fit, aliased) {
  solved <- .substitute(fit$triangle, fit$effects, upper = TRUE)
  .as_columns(.pick(.recycle(fit$is_aliased, length(solved)), aliased, .bare(solved)), nrow(solved), ncol(solved))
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
