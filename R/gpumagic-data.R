#' gpuMagic's matrices and views
#'
#' `gpuMatrix()` makes a [cl_array()]. It is an ordinary matrix to R, and after a change `upload()` puts it back on the
#' device. `subRef()` gives a view of part of a variable: it shows the variable's present values, and assigning to its
#' items changes the variable. `t_nocpy()` is [t()] and `return_nocpy()` is [return()], since the compiler avoids copies
#' by itself. These three work in plain R too.
#'
#' @param data,obj,x A vector or matrix.
#' @param type Accepted with a message, and not needed: the values keep their type.
#' @param device A row of [getDeviceList()].
#' @param variable The name of a vector or matrix.
#' @param ... The subscripts `i` and `j`, either of which may be empty. With two, the view is a matrix.
#' @aliases %*%,subRef,ANY-method %*%,ANY,subRef-method %*%,subRef,subRef-method
#' @return `gpuMatrix()` and `upload()` return a matrix on the device, and `download()` a plain one.
#' @examples
#' m <- matrix(0, 2, 2)
#' column <- subRef(m, , 2)
#' column[1] <- 5
#' download(gpuMatrix(m))
#' @export
gpuMatrix <- function(data, type = "auto", device = "auto") {
  data <- as.matrix(data)
  if (!type %in% c("auto", typeof(data))) note_unneeded(match.call(), "type")
  cl_array(data, numbered_device(device))
}

#' @rdname gpuMatrix
#' @export
upload <- function(obj) cl_array(obj)

#' @rdname gpuMatrix
#' @export
download <- function(obj) `attributes<-`(obj[seq_along(obj)], attributes(obj))

#' @rdname gpuMatrix
#' @export
t_nocpy <- function(x) t(shown(x))

#' @rdname gpuMatrix
#' @export
return_nocpy <- function(x) do.call("return", list(shown(x)), quote = TRUE, envir = parent.frame())

#' @rdname gpuMatrix
#' @export
subRef <- function(variable, ...) {
  name <- substitute(variable)
  if (!is.name(name)) stop("subRef() takes the name of a variable, not ", quote_code(name), ".")
  whole <- shown(variable)
  all <- `attributes<-`(seq_along(whole), attributes(whole))
  pick <- function(i, j) if (nargs() > 1 || !missing(j)) as.matrix(all)[i, j, drop = FALSE] else all[i]
  new("subRef", name = name, frame = parent.frame(), positions = pick(...))
}

# S4, since R 4.2 has no other way to give `%*%` a method.
#' @importFrom methods new
methods::setClass("subRef", slots = c(name = "name", frame = "environment", positions = "ANY"))
methods::setMethod("%*%", c("subRef", "ANY"), function(x, y) shown(x) %*% shown(y))
methods::setMethod("%*%", c("ANY", "subRef"), function(x, y) shown(x) %*% shown(y))
methods::setMethod("%*%", c("subRef", "subRef"), function(x, y) shown(x) %*% shown(y))

shown <- function(x) {
  if (!inherits(x, "subRef")) return(x)
  `attributes<-`(shown(eval(x@name, x@frame))[as.vector(x@positions)], attributes(x@positions))
}

#' @export
`[<-.subRef` <- function(x, ..., value) {
  eval(bquote(.(x@name)[.(as.vector(x@positions[...]))] <- .(shown(value))), x@frame)
  x
}

#' @export
`[[<-.subRef` <- `[<-.subRef`

#' @export
`[.subRef` <- function(x, ...) shown(x)[...]

# Every other method is the generic itself, on what the views show.
#' @evalNamespace sprintf("S3method(%s, subRef, on_shown)", view_generics)
on_shown <- function(...) do.call(.Generic, lapply(list(...), shown)) # nolint: object_usage_linter.

view_generics <- c(
  "Ops", "Math", "Summary", "\"[[\"", "length", "dim", "c", "t", "mean", "stats::median", "sort", "rev", "is.na",
  "as.vector", "as.matrix", "as.double", "as.integer", "print"
)
