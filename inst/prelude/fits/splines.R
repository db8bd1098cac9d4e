# Regression splines, by the recurrence of de Boor (1978), A Practical Guide to Splines, chapter 10.

bs <- function(x, df = NULL, knots = NULL, degree = 3, intercept = FALSE, Boundary.knots = range(x, na.rm = TRUE)) {
  degree <- .known(as.integer(degree), "`degree`")
  if (degree < 1L) stop("'degree' must be integer >= 1")
  .spline_columns(x, .spline_basis(x, df - degree - intercept, knots, degree, intercept, Boundary.knots), "bs")
}

ns <- function(x, df = NULL, knots = NULL, intercept = FALSE, Boundary.knots = range(x, na.rm = TRUE)) {
  .spline_columns(x, .spline_basis(x, df - 1 - intercept, knots, 3L, intercept, Boundary.knots), "ns")
}

# Unless the knots are given, there are `count` of them, at quantiles.
.spline_basis <- function(x, count, knots, degree, intercept, ends) {
  ends <- sort(ends)
  if (is.null(knots) && .known(length(count) > 0L, "`df`")) {
    if (!.likely(count >= 0)) .refuse("`df` is too small for this spline")
    x <- .numbers(x)
    knots <- quantile(.where(x, !is.na(x) & x >= ends[[1L]] & x <= ends[[2L]]), seq_len(count) / (count + 1))
  }
  if (!.likely(all(knots > ends[[1L]] & knots < ends[[2L]]))) .refuse("a spline's knots must be inside its boundary")
  list(degree = degree, knots = c(numeric(), knots), Boundary.knots = ends,
       intercept = .known(intercept, "`intercept`"))
}

# Past its boundary a B-spline goes on as the last polynomial, and a natural one as a line.
.spline_columns <- function(x, basis, class) {
  ends <- .numbers(basis$Boundary.knots)
  order <- basis$degree + 1L
  knots <- c(.recycle(ends[[1L]], order), sort(.numbers(basis$knots)), .recycle(ends[[2L]], order))
  at <- function(x, derivative) {
    values <- .b_splines(x, knots, .known(basis$degree), derivative)
    if (basis$intercept) values else .without_intercept(values)
  }
  values <- .numbers(x)
  inside <- pmin(pmax(values, ends[[1L]]), ends[[2L]])
  if (class == "bs") {
    if (any(values != inside, na.rm = TRUE)) {
      warning("some 'x' values beyond boundary knots may cause ill-conditioned bases")
    }
    columns <- at(values, 0L)
  } else {
    columns <- at(inside, 0L) + (values - inside) * at(inside, 1L)
    # What is left when the second derivatives at the ends are zero.
    columns <- columns %*% qr.Q(qr(t(at(ends, 2L))), TRUE)[, seq_len(ncol(columns) - 2L) + 2L, drop = FALSE]
  }
  labels <- list(names(x), .on_demand(ncol(columns), .row_labels(ncol(columns))))
  .object(.with_axes(.bare(columns), dim(columns), labels), basis, c(class, "basis", "matrix"))
}

.b_splines <- function(x, knots, degree, derivative) {
  count <- length(knots) - 1L
  piece <- pmin(pmax(.count_below(knots, .pick(is.na(x), 0, x), TRUE), degree + 1L), count - degree)
  values <- outer(piece, seq_len(count), "==") + 0 * x
  .unroll(degree, function(k) {
    j <- seq_len(count - k)
    scaled <- function(j) {
      width <- .take(knots, j + k) - .take(knots, j)
      values[, j, drop = FALSE] * .recycle(.pick(width > 0, 1 / width, 0), length(x) * length(j), length(x))
    }
    values <<- if (k > degree - derivative) k * (scaled(j) - scaled(j + 1L)) else
      outer(x, .take(knots, j), "-") * scaled(j) - outer(x, .take(knots, j + k + 1L), "-") * scaled(j + 1L)
  })
  values
}
