#' gpuMagic's views, declarations and casts
#'
#' These mean the same in a compiled function and in plain R.
#'
#' `subRef()` gives a view of part of a variable. It shows the variable's present values, any function takes it for a
#' vector or matrix, and assigning to its items changes the variable. In plain R, a view keeps the type that its
#' variable had, so make it again after storing a fraction directly in a matrix of integers.
#'
#' `t_nocpy()` is [t()] and `return_nocpy()` is [return()], since the compiler avoids copies by itself. `Matrix()` and
#' `Scalar()` give zeros. Where a package that is attached already has a `Matrix()`, it is not masked.
#'
#' @param variable The name of a logical or numeric vector or matrix.
#' @param ... The subscripts `i` and `j`, either of which may be empty. With two, the view is a matrix.
#' @param x,y Vectors or matrices.
#' @param nrow,ncol The dimensions.
#' @param precision,constDef,shared,location Not needed: everything is computed in double precision.
#' @return `gpu_cast_float()` rounds to single precision, and the casts to whole types truncate. All give doubles.
#'   `isgreater()` is `x > y`, and `FALSE` where either is missing.
#' @examples
#' m <- matrix(0, 2, 2)
#' column <- subRef(m, , 2)
#' column[1] <- 5
#' m
#' gpu_cast_float(0.1) - 0.1
#' @export
subRef <- function(variable, ...) {
  name <- substitute(variable)
  if (!is.name(name)) stop("subRef() takes the name of a variable, not ", quote_code(name), ".")
  if (!is.numeric(variable) && !is.logical(variable)) {
    refuse_argument("variable", "a logical or numeric vector or matrix", variable, sys.call())
  }
  reference <- .Call(C_view_reference, variable)
  if (is.null(reference)) {
    reference <- list(name = name, frame = parent.frame(), positions = with_shape_of(seq_along(variable), variable))
  }
  reference$positions <- pick_positions(reference$positions, ...)
  view_of(reference)
}

pick_positions <- function(.all, i, j) {
  if (nargs() > 2 || !missing(j)) as.matrix(.all)[i, j, drop = FALSE] else .all[i]
}

view_of <- function(reference) {
  kind <- if (is.matrix(reference$positions)) c("matrix", "array") else "numeric"
  .Call(C_new_view, eval(reference$name, reference$frame), reference, c("subRef", kind))
}

with_shape_of <- function(values, x) {
  kept <- attributes(x)
  `attributes<-`(values, kept[names(kept) %in% c("dim", "dimnames", "names")])
}

# The present values of a view, or the host's copy of a gpuMatrix.
as_plain <- function(x) if (inherits(x, c("subRef", "gpuMatrix"))) with_shape_of(.subset(x, seq_along(x)), x) else x

#' @export
`[<-.subRef` <- function(x, ..., value) {
  reference <- .Call(C_view_reference, x)
  # R's own functions change their arguments freely.
  if (is.null(reference) || !identical(topenv(parent.frame()), topenv(reference$frame))) {
    return(`[<-`(as_plain(x), ..., value = value))
  }
  eval(call("<-", call("[", reference$name, as.vector(reference$positions[...])), as_plain(value)), reference$frame)
  view_of(reference)
}

#' @export
`[[<-.subRef` <- `[<-.subRef`

# These would otherwise pass the class on to their results.
#' @evalNamespace c(outer(plain_generics, c("subRef", "gpuMatrix"), sprintf, fmt = "S3method(%s, %s, on_plain)"))
on_plain <- function(...) do.call(.Generic, lapply(list(...), as_plain), quote = TRUE) # nolint: object_usage_linter.

#' @export
`dim<-.subRef` <- function(x, value) `dim<-`(as_plain(x), as_plain(value))

#' @export
`dim<-.gpuMatrix` <- `dim<-.subRef`

plain_generics <- c(
  "Ops", "Math", "t", "as.matrix", "as.vector", "as.double", "as.data.frame", "sort", "rep", "diff", "print"
)

#' @rdname subRef
#' @export
t_nocpy <- function(x) t(x)

#' @rdname subRef
#' @export
return_nocpy <- function(x) do.call("return", list(as_plain(x)), quote = TRUE, envir = parent.frame())

# The compiler knows the functions of our namespace only by name. Any other it compiles as it does the user's.
compilable <- function(fun) `environment<-`(fun, baseenv())

#' @rdname subRef
#' @export
Matrix <- compilable(function(nrow = 1, ncol = 1, precision, constDef, shared, location) matrix(0, nrow, ncol))

#' @rdname subRef
#' @export
Scalar <- compilable(function(precision, constDef) 0)

.onAttach <- function(libname, pkgname) {
  attached <- as.environment(paste0("package:", pkgname))
  if (exists("Matrix", parent.env(attached))) rm(list = intersect("Matrix", names(attached)), envir = attached)
}

#' @rdname subRef
#' @export
gpu_cast_double <- compilable(function(x) x + 0)

#' @rdname subRef
#' @export
gpu_cast_float <- compilable(function(x) {
  ulp <- 2^(pmin(pmax(floor(log2(abs(x))), -126), 127) - 23)
  rounded <- round(x / ulp) * ulp
  ifelse(is.na(x) | abs(rounded) < 2^128, rounded, rounded * Inf)
})

#' @rdname subRef
#' @export
gpu_cast_int <- compilable(function(x) trunc(x + 0))

#' @rdname subRef
#' @export
gpu_cast_uint <- gpu_cast_int

#' @rdname subRef
#' @export
gpu_cast_long <- gpu_cast_int

#' @rdname subRef
#' @export
gpu_cast_ulong <- gpu_cast_int

#' @rdname subRef
#' @export
isgreater <- compilable(function(x, y) !is.na(x > y) & x > y)
