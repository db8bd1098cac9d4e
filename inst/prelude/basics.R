# R's functions, in the R that clstats compiles. They are inlined like the user's own, so they cost nothing extra.
# Names that start with a dot are primitives in src/rlang, or helpers of these files.
# lintr neither checks their names, which are R's, nor looks for the primitives.

identity <- function(x) x
invisible <- function(x = NULL) x
force <- function(x) x
isTRUE <- function(x) is.logical(x) && length(x) == 1L && !is.na(x) && x
isFALSE <- function(x) is.logical(x) && length(x) == 1L && !is.na(x) && !x
xor <- function(x, y) (x | y) & !(x & y)
anyNA <- function(x) any(is.na(x))

# With several tests, both choices are evaluated whether or not any test picks them, so that they fuse.
ifelse <- function(test, yes, no) {
  if (.likely(length(test) != 1L)) return(.pick(test, yes, no))
  .pick(test, if (any(test, na.rm = TRUE)) yes else NA, if (all(test, na.rm = TRUE)) NA else no)
}

unname <- function(obj) {
  names(obj) <- NULL
  rownames(obj) <- NULL
  colnames(obj) <- NULL
  obj
}

setNames <- function(object, nm) {
  names(object) <- nm
  object
}

vapply <- function(X, FUN, FUN.VALUE, ..., USE.NAMES = TRUE) {
  f <- match.fun(FUN)
  checked <- function(x) {
    value <- f(x, ...)
    if (length(value) != length(FUN.VALUE)) {
      stop("values must be length ", length(FUN.VALUE), ", but a result is length ", length(value))
    }
    if (is.double(value) > is.double(FUN.VALUE) || is.numeric(value) > is.numeric(FUN.VALUE)) {
      stop("values must be of the type of FUN.VALUE")
    }
    if (is.double(FUN.VALUE)) value <- value + 0 else if (is.integer(FUN.VALUE)) value <- value + 0L
    if (length(value) == 1L) value[[1L]] else value
  }
  if (is.matrix(FUN.VALUE) || !is.null(names(FUN.VALUE))) .refuse("FUN.VALUE can have no names or dimensions")
  results <- sapply(X, checked)
  if (USE.NAMES) results else unname(results)
}
