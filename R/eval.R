#' Evaluate a vector expression on a GPU
#'
#' `cl_eval()` compiles an expression in the caller's variables, fuses it, and spreads its items over the whole device.
#' It takes the same R as [cl_sapply()], and raises the same conditions. Assignments in it stay inside it.
#'
#' `cl_array()` copies a vector or matrix to the device once, so that later calls of `cl_eval()` and [cl_sapply()] need
#' no upload. An elementwise expression that reads such data leaves its result there too. To R these are ordinary
#' vectors: their values are fetched when R first reads them, and changing one gives a copy on the host. Their device
#' memory is freed by the garbage collector, which runs early when that memory is short.
#'
#' @param expr An expression that gives a vector or matrix.
#' @param x A logical, integer or double vector or matrix.
#' @inheritParams cl_sapply
#' @return The value of `expr`, or one that is identical to `x`.
#' @examples
#' x <- cl_array(runif(1e4, 0, 10))
#' log_p <- cl_eval(pgamma(x * 2, shape = 3, log.p = TRUE))
#' cl_eval(sum(log_p))
#' @export
cl_eval <- function(expr, .device = NULL) {
  check_expression(substitute(expr))
  fun <- as.function(list(substitute(expr)), parent.frame())
  task <- new_task(list(), fun, list(), parent.frame())
  run_task(task, run_options(sys.call(), .device), in_r = fun, assemble = sole_result)
}

#' @rdname cl_eval
#' @export
cl_array <- function(x, .device = NULL) {
  x <- as_plain(x)
  if (is.object(x) || !(is.numeric(x) || is.logical(x))) {
    stop("`x` must be a plain logical, integer or double vector or matrix, not of class ", class(x)[1], ".")
  }
  request <- device_request(.device)
  if (device_name(request) == "host") x else .Call(C_copy_to_device, x, request)
}
