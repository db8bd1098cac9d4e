# Summaries of a matrix's rows and columns, and sweeping them out.

rowSums <- function(x, na.rm = FALSE) .for_each_row(x, function(values) sum(values, na.rm = na.rm))
colSums <- function(x, na.rm = FALSE) .for_each_column(x, function(values) sum(values, na.rm = na.rm))
rowMeans <- function(x, na.rm = FALSE) .for_each_row(x, function(values) .mean(values, na.rm))
colMeans <- function(x, na.rm = FALSE) .for_each_column(x, function(values) .mean(values, na.rm))

.for_each_row <- function(x, f) {
  if (!is.matrix(x)) stop("'x' must be an array of at least two dimensions")
  setNames(sapply(seq_len(nrow(x)), function(i) f(as.double(x[i, ]))), rownames(x))
}

.for_each_column <- function(x, f) {
  if (!is.matrix(x)) stop("'x' must be an array of at least two dimensions")
  setNames(sapply(seq_len(ncol(x)), function(j) f(as.double(x[, j]))), colnames(x))
}

# One value for each column of x, repeated down it.
.by_columns <- function(values, x) .recycle(as.vector(values), length(x), nrow(x))

sweep <- function(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...) {
  if (!is.matrix(x)) stop("dim(x) must have a positive length")
  if (!.likely(is.numeric(MARGIN) && length(MARGIN) == 1L && (MARGIN == 1 || MARGIN == 2))) {
    .refuse("sweep() takes a MARGIN of 1 or 2")
  }
  extent <- dim(x)[[MARGIN]]
  if (check.margin && length(STATS) > extent) warning("STATS is longer than the extent of 'dim(x)[MARGIN]'")
  if (check.margin && isTRUE(extent %% length(STATS) != 0L) && length(STATS) < extent) {
    warning("STATS does not recycle exactly across MARGIN")
  }
  repeated <- .recycle(as.vector(STATS), length(x))
  dim(repeated) <- if (MARGIN == 1) dim(x) else rev(dim(x))
  match.fun(FUN)(x, if (MARGIN == 1) repeated else t(repeated), ...)
}

scale <- function(x, center = TRUE, scale = TRUE) {
  x <- as.matrix(x)
  if (!is.logical(center) && length(center) != ncol(x)) {
    stop("length of 'center' must equal the number of columns of 'x'")
  }
  if (!is.logical(scale) && length(scale) != ncol(x)) stop("length of 'scale' must equal the number of columns of 'x'")
  if (!is.logical(center) || center) x <- x - .by_columns(if (is.logical(center)) colMeans(x, TRUE) else center, x)
  if (is.logical(scale) && !scale) return(x)
  spread <- function(values) sqrt(sum(values^2, na.rm = TRUE) / max(sum(!is.na(values)) - 1L, 1L))
  x / .by_columns(if (is.logical(scale)) .for_each_column(x, spread) else scale, x)
}
