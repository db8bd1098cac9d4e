#' Apply a function on a GPU
#'
#' `cl_sapply()` and `cl_replicate()` are [sapply()] and [replicate()], run on an OpenCL device. The function is
#' compiled on its first use; later calls with data of the same types, in this or another R process, reuse the build.
#'
#' Random draws follow [set.seed()] whatever the device or schedule, but they are not the ones that base R would draw.
#' Long jobs show a progress bar, and can be interrupted. With no usable device the call runs in base R, and says so
#' once.
#'
#' @section Conditions:
#' R that cannot be compiled is refused with an error of class `clstats_unsupported`, whose `code` field holds the
#' expression. An element that fails raises a `clstats_error` with R's message; its `element` field is the lowest
#' failing index, and `code` the expression. Each kind of warning is raised once.
#'
#' @section Options:
#' To compare ways of running a function, set `clstats.schedule` to `"item"`, `"group"` or `"vector"`, and
#' `clstats.staging` to `"plain"`, `"tuned"` or `"spread"`. By default a cost model chooses both.
#'
#' @param X A logical, integer, double or character vector or matrix.
#' @param FUN A function, or its name. It may use local functions, closures and global variables, but cannot assign to
#'   anything outside itself.
#' @param ... Further arguments of `FUN`.
#' @param simplify,USE.NAMES As in [sapply()].
#' @param .device The device for this call, as in [cl_use_device()].
#' @return What [sapply()] or [replicate()] returns.
#' @seealso [cl_explain()], [cl_last_run()]
#' @examples
#' x <- rexp(100)
#' medians <- cl_sapply(1:1000, function(i) median(sample(x, replace = TRUE)))
#' quantile(medians, c(0.025, 0.975))
#'
#' mean(cl_replicate(1000, max(rnorm(10))))
#' @export
cl_sapply <- function(X, FUN, ..., simplify = TRUE, USE.NAMES = TRUE, .device = NULL) { # nolint: object_name_linter.
  fun <- match.fun(FUN)
  in_r <- function() sapply(X = X, FUN = fun, ..., simplify = simplify, USE.NAMES = USE.NAMES)
  labels <- if (USE.NAMES && is.character(X) && is.null(names(X))) as.vector(X) else names(X)
  apply_on_device(X, fun, list(...), labels, simplify, .device, in_r, parent.frame(), sys.call())
}

#' @rdname cl_sapply
#' @param n The number of replications.
#' @param expr The expression to evaluate each time.
#' @export
cl_replicate <- function(n, expr, simplify = "array", .device = NULL) {
  fun <- eval.parent(substitute(function(...) expr))
  # Its values are never read, so the vector stays in R's compact form.
  turns <- seq_len(replication_count(n, sys.call()))
  in_r <- function() sapply(turns, fun, simplify = simplify)
  apply_on_device(turns, fun, list(), NULL, simplify, .device, in_r, parent.frame(), sys.call())
}

replication_count <- function(n, call) {
  if (!is.numeric(n) || length(n) != 1 || !is.finite(n) || n < 0) {
    stop(simpleError(paste0("`n` must be one non-negative number, not ", quote_code(n), "."), call))
  }
  floor(n)
}

apply_on_device <- function(x, fun, arguments, labels, simplify, device, in_r, caller, call) {
  task <- new_task(x, fun, arguments, caller, keep_dimensions = isFALSE(simplify) || identical(simplify, "array"))
  run_task(task, device, call, in_r, function(outcome) assemble_results(outcome, length(x), labels, simplify))
}
