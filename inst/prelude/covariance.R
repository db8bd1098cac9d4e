var <- function(x, y = NULL, na.rm = FALSE, use = if (na.rm) "na.or.complete" else "everything") {
  if (is.null(x)) stop("'x' is NULL")
  .association(x, y, use, "pearson", FALSE)
}

sd <- function(x, na.rm = FALSE) sqrt(var(.numbers(x), na.rm = na.rm))
cov <- function(x, y = NULL, use = "everything", method = "pearson") .of_two(x, y, use, method, FALSE)
cor <- function(x, y = NULL, use = "everything", method = "pearson") .of_two(x, y, use, method, TRUE)

.of_two <- function(x, y, use, method, scaled) {
  if (is.null(y) && !.has_columns(x)) stop("supply both 'x' and 'y' or a matrix-like 'x'")
  .association(x, y, use, .choice(method, "pearson", "kendall", "spearman"), scaled)
}

# Covariances, or if `scaled` correlations, of the columns of x with those of y or with each other.
.association <- function(x, y, use, method, scaled) {
  use <- .choice(use, "everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs")
  pairwise <- use == "pairwise.complete.obs"
  if (pairwise && !scaled && method != "pearson") stop("cannot handle 'pairwise.complete.obs'")
  alone <- is.null(y)
  x <- .variables(x)
  y <- if (alone) x else .variables(y)
  if (NROW(x) != NROW(y)) stop("incompatible dimensions")
  if (use == "all.obs" && (anyNA(x) || anyNA(y))) stop("missing observations in cov/cor")
  if (!is.matrix(x) && !is.matrix(y)) return(.of_vectors(x, y, use, method, scaled))

  x <- as.matrix(x)
  y <- as.matrix(y)
  if (use == "complete.obs" || use == "na.or.complete") {
    complete <- .complete_rows(.bare(rowSums(is.na(x)) + rowSums(is.na(y)) == 0), use)
    x <- x[complete, , drop = FALSE]
    y <- y[complete, , drop = FALSE]
  }
  if (pairwise || method == "kendall") {
    values <- sapply(seq_len(ncol(x) * ncol(y)) - 1L, function(k) {
      .of_vectors(x[, k %% ncol(x) + 1L], y[, k %/% ncol(x) + 1L], if (pairwise) use else "everything", method, scaled)
    })
    dim(values) <- c(ncol(x), ncol(y))
  } else if (method == "spearman") {
    values <- .of_matrices(.column_ranks(x), .column_ranks(y), scaled)
  } else {
    values <- .of_matrices(unname(x), unname(y), scaled)
  }
  if (scaled && alone && !pairwise && nrow(x) > 1L) values <- .pick(row(values) == col(values), 1, values)
  rownames(values) <- colnames(x)
  colnames(values) <- colnames(y)
  values
}

.has_columns <- function(x) is.matrix(x) || is.data.frame(x)
.variables <- function(x) if (.has_columns(x)) as.matrix(x) + 0 else .numbers(x)

.complete_rows <- function(is_complete, use) {
  rows <- which(is_complete)
  if (use == "complete.obs" && length(rows) == 0L) stop("no complete element pairs")
  rows
}

.of_vectors <- function(x, y, use, method, scaled) {
  x <- .bare(x)
  y <- .bare(y)
  if (use != "everything" && use != "all.obs") {
    complete <- .complete_rows(!is.na(x) & !is.na(y), use)
    x <- .take(x, complete)
    y <- .take(y, complete)
  }
  if (method == "spearman") {
    x <- rank(x, na.last = "keep")
    y <- rank(y, na.last = "keep")
  }
  if (scaled && method == "pearson") {
    x <- .near_one(x)
    y <- .near_one(y)
  }
  together <- if (method == "kendall") .concordance else .covariance
  value <- together(x, y)
  if (length(x) < 2L || (is.na(value) && (anyNA(x) || anyNA(y)))) return(NA_real_)
  if (scaled) .standardised(value, sqrt(together(x, x)) * sqrt(together(y, y))) else value
}

# In units whose squares stay in range, as they do in R's extended precision. A matrix has one for each column.
.near_one <- function(x) {
  size_of <- function(values) max(abs(values), 0)
  size <- if (is.matrix(x)) .for_each_column(x, size_of) else size_of(x)
  is_extreme <- is.finite(size) & size > 0 & (size < 2^-200 | size > 2^200)
  if (.likely(!any(is_extreme))) return(x)
  unit <- .pick(is_extreme, 2^pmin(floor(log2(size)), 1023), 1)
  x / if (is.matrix(x)) .by_columns(unit, x) else unit
}

.covariance <- function(x, y) sum((x - .mean(x)) * (y - .mean(y))) / (length(x) - 1L)

.concordance <- function(x, y) {
  2 * sum(sapply(seq_along(x), function(i) {
    before <- seq_len(i - 1L)
    sum(sign(x[[i]] - .take(x, before)) * sign(y[[i]] - .take(y, before)))
  }))
}

.standardised <- function(covariance, scale) {
  is_flat <- !is.na(scale) & scale == 0
  if (any(is_flat)) warning("the standard deviation is zero")
  .pick(is_flat, NA_real_, pmax(pmin(covariance / scale, 1), -1))
}

.column_ranks <- function(x) {
  ranks <- matrix(0, nrow(x), ncol(x))
  for (j in seq_len(ncol(x))) ranks[, j] <- rank(.bare(x[, j]), na.last = "keep")
  ranks
}

.of_matrices <- function(x, y, scaled) {
  is_known <- outer(colSums(is.na(x)), colSums(is.na(y)), `+`) == 0 & nrow(x) > 1L
  if (scaled) {
    x <- .near_one(x)
    y <- .near_one(y)
  }
  x <- x - .by_columns(colMeans(x), x)
  y <- y - .by_columns(colMeans(y), y)
  products <- crossprod(x, y)
  if (!scaled) return(.pick(is_known, products / (nrow(x) - 1L), NA_real_))
  scale <- .pick(is_known, outer(sqrt(colSums(x^2)), sqrt(colSums(y^2))), 1)
  .pick(is_known, .standardised(products, scale), NA_real_)
}
