# R's functions, in the R that clstats compiles. They are inlined like the user's own, so they cost nothing extra.
# Names that start with a dot are primitives in src/rlang, or helpers of these files.
# lintr neither checks their names, which are R's, nor looks for the primitives.

identity <- function(x) x
invisible <- function(x = NULL) x
force <- function(x) x
isTRUE <- function(x) is.logical(x) && length(x) == 1L && !is.na(x) && x
isFALSE <- function(x) is.logical(x) && length(x) == 1L && !is.na(x) && !x
xor <- function(x, y) (x | y) & !(x & y)
anyNA <- function(x) if (is.list(x)) .refuse("anyNA() takes a vector; use unlist()") else any(is.na(x))

# With several tests, both choices are evaluated whether or not any test picks them, so that they fuse.
ifelse <- function(test, yes, no) {
  if (is.list(test)) .refuse("the test of ifelse() must be a vector or a matrix")
  if (.likely(length(test) != 1L)) return(.pick(test, .or_na(yes, test), .or_na(no, test)))
  chosen <- if (!.likely(!is.na(test)) && is.na(test)) NA else if (test) yes else no
  .pick(test, chosen[1L], chosen[1L])
}

.or_na <- function(choice, test) {
  if (.likely(length(choice) > 0L || length(test) == 0L)) choice else choice[1L]
}

unname <- function(obj) {
  names(obj) <- NULL
  if (is.array(obj)) dimnames(obj) <- NULL
  obj
}

setNames <- function(object, nm) {
  names(object) <- nm
  object
}

is.function <- function(x) .representation(x) == "function"
is.factor <- function(x) .representation(x) == "factor"
is.data.frame <- function(x) .representation(x) == "data.frame"
is.atomic <- function(x) {
  switch(.representation(x), atomic = .null_is_atomic || !is.null(x), factor = , text = TRUE, FALSE)
}
is.list <- function(x) switch(.representation(x), list = , dynamic = , picked = , data.frame = , record = TRUE, FALSE)
is.array <- function(x) .representation(x) == "atomic" && !is.null(dim(x))
is.vector <- function(x) {
  if (.representation(x) == "atomic") return(!is.null(x) && is.null(dim(x)))
  switch(.representation(x), list = , dynamic = , picked = , text = TRUE, FALSE)
}

identical <- function(x, y) {
  if (.representation(x) == "text") x <- .bare(x)
  if (.representation(y) == "text") y <- .bare(y)
  if (is.list(x) != is.list(y) || is.function(x) != is.function(y)) return(FALSE)
  if (.representation(x) != "atomic" || .representation(y) != "atomic") {
    if (!.same_items(oldClass(x), oldClass(y))) return(FALSE)
    if (is.factor(x) && is.factor(y)) return(identical(.parts(x), .parts(y)))
    if (is.data.frame(x) && is.data.frame(y) && length(.other_attributes(x)) + length(.other_attributes(y)) == 0L) {
      return(identical(.columns(x), .columns(y)) && identical(.typed_row_ids(x), .typed_row_ids(y)))
    }
    if (.representation(x) != "list" || .representation(y) != "list") {
      .refuse("identical() takes two vectors, or two plain lists")
    }
    if (!.known(length(x) == length(y))) return(FALSE)
    return(.same_items(names(x), names(y)) && all(unlist(.unroll(length(x), function(k) identical(x[[k]], y[[k]])))))
  }
  .same_items(x, y) && .same_items(names(x), names(y)) && .same_items(dim(x), dim(y)) &&
    .same_items(rownames(x), rownames(y)) && .same_items(colnames(x), colnames(y)) &&
    .same_items(.layernames(x), .layernames(y))
}

.same_items <- function(x, y) {
  if (is.character(x) != is.character(y) || is.double(x) != is.double(y)) return(FALSE)
  if (is.integer(x) != is.integer(y) || is.null(x) != is.null(y) || length(x) != length(y)) return(FALSE)
  x <- .bare(x)
  y <- .bare(y)
  may_be_nan <- !.holds_strings(x) && !.holds_strings(y) && is.double(x)
  all(is.na(x) == is.na(y)) && all(x == y, na.rm = TRUE) && (!may_be_nan || all(is.nan(x) == is.nan(y)))
}

# gpuMagic's declarations, which R itself does not know.
.declare_Matrix <- function(nrow = 1, ncol = 1, precision, constDef, shared, location) matrix(0, nrow, ncol)
.declare_Scalar <- function(precision, constDef) 0
t_nocpy <- function(x) t(x)

# An argument that a loop is the first to need would be evaluated inside it, and carried through it.
.before_loops <- function(...) list(...)
