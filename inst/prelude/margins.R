# Summaries of a matrix's rows and columns, and sweeping them out.

rowSums <- function(x, na.rm = FALSE, dims = 1L) .margin(x, dims, TRUE, function(values) sum(values, na.rm = na.rm))
colSums <- function(x, na.rm = FALSE, dims = 1L) .margin(x, dims, FALSE, function(values) sum(values, na.rm = na.rm))
rowMeans <- function(x, na.rm = FALSE, dims = 1L) .margin(x, dims, TRUE, function(values) .mean(values, na.rm))
colMeans <- function(x, na.rm = FALSE, dims = 1L) .margin(x, dims, FALSE, function(values) .mean(values, na.rm))

# The first `dims` axes of an array count as its rows, and the others as its columns.
.margin <- function(x, dims, of_rows, f) {
  if (is.data.frame(x)) x <- as.matrix(x)
  if (!is.array(x)) stop("'x' must be an array of at least two dimensions")
  if (dims < 1 || dims >= length(dim(x))) stop("invalid 'dims'")
  summarise <- function(m) if (of_rows) .for_each_row(m, f) else .for_each_column(m, f)
  if (is.matrix(x)) return(summarise(x))
  leading <- seq_len(.known(dims, "`dims`"))
  trailing <- length(leading) + seq_len(3L - length(leading))
  kept <- if (of_rows) leading else trailing
  values <- summarise(.as_columns(.bare(x), prod(.take(dim(x), leading)), prod(.take(dim(x), trailing))))
  .with_axes(values, .take(dim(x), kept), .labels(x)[kept])
}

.for_each_row <- function(x, f) setNames(sapply(seq_len(nrow(x)), function(i) f(as.double(x[i, ]))), rownames(x))
.for_each_column <- function(x, f) setNames(sapply(seq_len(ncol(x)), function(j) f(as.double(x[, j]))), colnames(x))

# One value for each column of x, repeated down it.
.by_columns <- function(values, x) .recycle(.bare(values), length(x), nrow(x))

sweep <- function(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...) {
  if (is.data.frame(x)) .refuse("sweep() cannot make a data frame; use as.matrix()")
  if (!is.array(x)) stop("dim(x) must have a positive length")
  margins <- .known(as.integer(MARGIN), "`MARGIN`")
  if (any(margins < 1L | margins > .rank(x))) stop("'MARGIN' does not match dim(X)")
  extent <- prod(.take(dim(x), margins))
  if (check.margin && length(STATS) > extent) warning("STATS is longer than the extent of 'dim(x)[MARGIN]'")
  if (check.margin && length(STATS) < extent && isTRUE(extent %% length(STATS) != 0L)) {
    warning("STATS does not recycle exactly across MARGIN")
  }
  axes <- c(margins, unlist(as.list(seq_len(.rank(x)))[-margins]))
  repeated <- .recycle(.bare(STATS), length(x))
  dim(repeated) <- .take(dim(x), axes)
  if (.known(any(axes != seq_along(axes)))) {
    repeated <- aperm(repeated, unlist(.unroll(length(axes), function(k) sum((axes == k) * seq_along(axes)))))
  }
  match.fun(FUN)(x, repeated, ...)
}

scale <- function(x, center = TRUE, scale = TRUE) {
  .omits(c("scaled:center", "scaled:scale"))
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
