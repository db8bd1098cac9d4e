#' Apply a function on a GPU
#'
#' These are [sapply()], [lapply()], [vapply()], [mapply()], [apply()] and [replicate()], run on an OpenCL device. The
#' function is compiled on its first use; later calls with data of the same types, in this or another R process, reuse
#' the build.
#'
#' Random draws follow [set.seed()] whatever the device or schedule, but they are not the ones that base R would draw.
#' Long jobs show a progress bar, and can be interrupted. Printing inside the function is skipped, with one message.
#' With no usable device the call runs in base R, and says so once.
#'
#' @section Conditions:
#' R that cannot be compiled is refused with an error of class `clstats_unsupported`, which lists every such
#' part; its `code` field holds the first. An error that the function does not catch raises a `clstats_error` with R's
#' message; its `element` field is the lowest failing index, and `code` the expression. Each kind of warning is raised
#' once, and says how many elements raised it. [cl_replay()] runs one element in base R.
#'
#' @section Options:
#' To compare ways of running a function, set `clstats.schedule` to `"item"`, `"group"`, `"vector"` or `"gang"`, and
#' `clstats.staging` to `"plain"`, `"tuned"` or `"spread"`. On a GPU, `clstats.lanes` is the size of a group, from 32,
#' 128, 256 and 512, and `clstats.arena` is `"global"` or `"local"`; both hold only where they fit. In vector code,
#' `clstats.lanes` is the width of a vector, from 4, 8 and 16. By default a cost model chooses them all.
#' `clstats.launch_steps` makes every loop pause after about that many instructions.
#'
#' @section Several devices:
#' With `.distribute = TRUE`, each worker of the current [future::plan()] runs one stretch of `X`, on a device of its
#' own if its machine has several. Draws, conditions and the shape of the result do not depend on the split. A worker
#' that dies or has no device raises an error of class `clstats_worker_error`, whose `elements` field holds the first
#' and last index of its stretch.
#'
#' @param X A vector, a factor, a list or a data frame. For `cl_apply()`, a matrix, a 3-d array or a data frame.
#' @param FUN A function, or its name. It may use local functions, closures and global variables, but cannot assign to
#'   anything outside itself.
#' @param ... Further arguments of `FUN`. For `cl_mapply()`, the arguments to map over.
#' @param simplify,USE.NAMES,FUN.VALUE,MoreArgs,SIMPLIFY,MARGIN As in base R.
#' @param .device The device for this call, as in [cl_use_device()].
#' @param .distribute Whether to split the elements over the workers of the current [future::plan()].
#' @param .on_error With `"na"`, an element that fails gives `NA` and the others go on. One warning counts them, and
#'   [cl_last_run()] has their indices and messages.
#' @param .fallback With `TRUE`, a function that is refused runs in base R, and one message says why. It uses the
#'   workers of the current [future::plan()], and gives each element a random stream of its own.
#' @return What base R's function returns.
#' @seealso [cl_loop()], [cl_check()], [cl_explain()], [cl_last_run()]
#' @examples
#' x <- rexp(100)
#' medians <- cl_sapply(1:1000, function(i) median(sample(x, replace = TRUE)))
#' quantile(medians, c(0.025, 0.975))
#'
#' mean(cl_replicate(1000, max(rnorm(10))))
#' cl_vapply(split(mtcars, mtcars$cyl), function(cars) cor(cars$wt, cars$mpg), numeric(1))
#' @export
cl_sapply <- function(X, FUN, ..., simplify = TRUE, USE.NAMES = TRUE, # nolint: object_name_linter.
                      .device = NULL, .distribute = FALSE, .on_error = "stop", .fallback = FALSE) {
  how <- run_options(sys.call(), .device, .distribute, .on_error, .fallback)
  fun <- match.fun(FUN)
  in_r <- function() sapply(X = X, FUN = fun, ..., simplify = simplify, USE.NAMES = USE.NAMES)
  labels <- labels_of(X, USE.NAMES)
  apply_on_device(list(X), fun, list(...), labels, simplify, how, in_r, parent.frame())
}

#' @rdname cl_sapply
#' @export
cl_lapply <- function(X, FUN, ..., # nolint: object_name_linter.
                      .device = NULL, .distribute = FALSE, .on_error = "stop", .fallback = FALSE) {
  how <- run_options(sys.call(), .device, .distribute, .on_error, .fallback)
  fun <- match.fun(FUN)
  in_r <- function() lapply(X = X, FUN = fun, ...)
  apply_on_device(list(X), fun, list(...), names(X), FALSE, how, in_r, parent.frame())
}

#' @rdname cl_sapply
#' @export
cl_vapply <- function(X, FUN, FUN.VALUE, ..., USE.NAMES = TRUE, # nolint: object_name_linter.
                      .device = NULL, .distribute = FALSE, .on_error = "stop", .fallback = FALSE) {
  how <- run_options(sys.call(), .device, .distribute, .on_error, .fallback)
  fun <- match.fun(FUN)
  check_truth(USE.NAMES)
  in_r <- function() vapply(X = X, FUN = fun, FUN.VALUE = FUN.VALUE, ..., USE.NAMES = USE.NAMES)
  task <- new_task(list(X), fun, list(...), parent.frame(), simplify = !is.list(FUN.VALUE))
  task$template <- FUN.VALUE
  run_task(task, how, in_r, function(outcome) {
    vapply_results(outcome, if (USE.NAMES) labels_of(X, TRUE), FUN.VALUE, USE.NAMES, how$call)
  })
}

#' @rdname cl_sapply
#' @export
cl_mapply <- function(FUN, ..., MoreArgs = NULL, SIMPLIFY = TRUE, USE.NAMES = TRUE, # nolint: object_name_linter.
                      .device = NULL, .distribute = FALSE, .on_error = "stop", .fallback = FALSE) {
  how <- run_options(sys.call(), .device, .distribute, .on_error, .fallback)
  fun <- match.fun(FUN)
  check_truth(USE.NAMES)
  has_warned <- FALSE
  in_r <- function() {
    has_warned <<- TRUE
    mapply(FUN = fun, ..., MoreArgs = MoreArgs, SIMPLIFY = SIMPLIFY, USE.NAMES = USE.NAMES)
  }
  mapped <- list(...)
  sizes <- lengths(mapped)
  if (length(sizes) == 0 || min(sizes) == 0) return(in_r())
  if (!is.null(MoreArgs) && !is.list(MoreArgs)) stop("`MoreArgs` must be a list, not ", quote_code(MoreArgs), ".")
  labels <- if (USE.NAMES) labels_of(mapped[[1]], TRUE)
  if (!is.null(labels)) length(labels) <- max(sizes)
  recycled <- lapply(mapped, function(x) if (length(x) == max(sizes)) x else x[rep_len(seq_along(x), max(sizes))])
  shared <- as.list(MoreArgs)
  results <- apply_on_device(recycled, fun, shared, labels, SIMPLIFY, how, in_r, parent.frame())
  if (any(max(sizes) %% sizes != 0) && !has_warned) {
    warning("longer argument not a multiple of length of shorter")
  }
  results
}

#' @rdname cl_sapply
#' @export
cl_apply <- function(X, MARGIN, FUN, ..., simplify = TRUE, # nolint: object_name_linter.
                     .device = NULL, .distribute = FALSE, .on_error = "stop", .fallback = FALSE) {
  how <- run_options(sys.call(), .device, .distribute, .on_error, .fallback)
  fun <- match.fun(FUN)
  in_r <- function() apply(X = X, MARGIN = MARGIN, FUN = fun, ..., simplify = simplify)
  values <- if (is.data.frame(X)) as.matrix(X) else X
  margins <- margins_of(values, MARGIN, sys.call())
  extents <- dim(values)[margins]
  arguments <- list(.x = values, .margins = as.list(margins), .f = fun, ...)
  task <- new_task(list(.k = seq_len(prod(extents))), prelude()$.apply_to_slice, arguments, parent.frame(), simplify)
  task$FUN_in_r <- apply_to_slice
  run_task(task, how, in_r, function(outcome) apply_results(outcome, extents, dimnames(values)[margins], simplify))
}

# What the prelude's .apply_to_slice() does, in base R.
apply_to_slice <- function(.k, .x, .margins, .f, ...) {
  subscripts <- rep(list(TRUE), length(dim(.x)))
  subscripts[unlist(.margins)] <- as.list(arrayInd(.k, dim(.x)[unlist(.margins)]))
  .f(apply(do.call(`[`, c(list(.x), subscripts, drop = FALSE)), unlist(.margins), identity, simplify = FALSE)[[1]], ...)
}

#' @rdname cl_sapply
#' @param n The number of replications.
#' @param expr The expression to evaluate each time.
#' @export
cl_replicate <- function(n, expr, simplify = "array",
                         .device = NULL, .distribute = FALSE, .on_error = "stop", .fallback = FALSE) {
  how <- run_options(sys.call(), .device, .distribute, .on_error, .fallback)
  check_expression(substitute(expr))
  fun <- eval.parent(substitute(function(...) expr))
  # Its values are never read, so the vector stays in R's compact form.
  turns <- seq_len(replication_count(n, sys.call()))
  in_r <- function() sapply(turns, fun, simplify = simplify)
  apply_on_device(list(turns), fun, list(), NULL, simplify, how, in_r, parent.frame())
}

replication_count <- function(n, call) {
  if (!is.numeric(n) || length(n) != 1 || !is.finite(n) || n < 0) {
    stop(simpleError(paste0("`n` must be one non-negative number, not ", quote_code(n), "."), call))
  }
  floor(n)
}

labels_of <- function(x, use_names) {
  if (use_names && is.character(x) && is.null(names(x))) as.vector(x) else names(x)
}

margins_of <- function(x, margin, call) {
  if (length(dim(x)) == 0) stop(simpleError("dim(X) must have a positive length", call))
  margins <- if (is.character(margin)) match(margin, names(dimnames(x))) else seq_along(dim(x))[margin]
  if (length(margins) == 0 || anyNA(margins) || anyDuplicated(margins)) {
    stop(simpleError(paste0(
      "`MARGIN` must name some of the ", length(dim(x)), " dimensions of `X`, not ", quote_code(margin), "."
    ), call))
  }
  margins
}

apply_on_device <- function(mapped, fun, arguments, labels, simplify, how, in_r, caller) {
  simplify <- if (identical(simplify, "array")) simplify else !isFALSE(simplify)
  task <- new_task(mapped, fun, arguments, caller, simplify, labelled = !is.null(labels))
  run_task(task, how, in_r, function(outcome) sapply_results(outcome, labels, simplify))
}
