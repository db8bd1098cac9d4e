#' The gradient of an R function
#'
#' `cl_gradient(f)` gives a function with `f`'s arguments, which computes the gradient of `f` in its first argument on a
#' GPU. The gradient is exact, by reverse-mode differentiation of the compiled function, and costs a few times as much
#' as `f` however many parameters there are. It suits the `gr` of [optim()] and the `gradient` of [nlminb()].
#'
#' `f` takes the same R as [cl_sapply()], loops and branches included, and must return one number. Its large vector
#' operations are spread over the whole device. Long vectors that it reads stay there from one call to the next, until
#' R changes them. The gradient function may also be called, or made, inside the function of [cl_sapply()], to work on
#' many starting points at once.
#'
#' A function that has no derivative in an argument that depends on the parameters, such as [pgamma()] in `shape`, is
#' refused with a condition of class `clstats_unsupported`. Where `f` is not finite, neither is the gradient. A
#' gradient follows the path that `f` takes, so it warns when a value that depends on the parameters passes a test for
#' equality, as in `if (lambda == 0)`. Base R has no such derivatives, so calling the result without a device is an
#' error.
#'
#' @param f A function, or its name, whose first argument is a numeric vector or matrix.
#' @param value Whether to give the value of `f` too.
#' @inheritParams cl_sapply
#' @return A function. It returns doubles with the names and dimensions of its first argument; or, with `value = TRUE`,
#'   a list of the `value` and that `gradient`.
#' @examples
#' x <- cbind(1, mtcars$wt)
#' deviance <- function(beta, y) -2 * sum(dbinom(y, 1, plogis(x %*% beta), log = TRUE))
#' slope <- cl_gradient(deviance)
#' if (any(cl_devices()$usable)) {
#'   optim(c(intercept = 0, weight = 0), deviance, slope, y = mtcars$am, method = "BFGS")$par
#' }
#' @export
cl_gradient <- function(f, value = FALSE, .device = NULL) {
  f <- match.fun(f)
  check_flag(value)
  arguments <- if (!is.null(args(f))) formals(args(f))
  if (length(arguments) == 0) stop("`f` must have an argument to take the gradient in, but it has none.")
  settings <- list(.objective = f, .gives_value = value, .on_device = .device, .store = new.env(parent = emptyenv()))
  as.function(c(arguments, quote(.gradient(.objective, .gives_value))), list2env(settings, parent = topenv()))
}

# The body of a gradient function, when R calls it. The compiler has a builtin of this name.
.gradient <- function(f, value) {
  frame <- parent.frame()
  settings <- parent.env(frame)
  call <- sys.call(sys.parent())
  arguments <- given_arguments(frame, names(formals(sys.function(sys.parent()))))
  first <- names(formals(args(f)))[1]
  position <- if (first == "...") match("", names(arguments), nomatch = 1L) else 1L
  if (length(arguments) == 0 || (first != "..." && !identical(names(arguments)[1], first))) {
    stop(simpleError(paste0("argument `", first, "` is missing, and the gradient is taken in it."), call))
  }
  x <- arguments[[position]]
  if (is.object(x) || !is.numeric(x)) {
    problem <- paste0("`", first, "` must be a plain numeric vector or matrix, not of class ", class(x)[1], ".")
    stop(simpleError(problem, call))
  }
  # A fresh copy, since optimisers written in C change theirs in place.
  arguments[[position]] <- x + 0

  fun <- plain_gradient
  environment(fun) <- settings
  task <- new_task(list(), fun, arguments, frame)
  task$store <- settings$.store
  task$remedy <- "Rewrite that, compute it before the call, or let the optimiser use finite differences."
  in_r <- function() stop(no_gradient_on_host(call))
  found <- run_task(task, run_options(call, settings$.on_device), in_r, sole_result)
  attributes(found$gradient) <- attributes(x)
  if (value) found else found$gradient
}

# What the device runs, in a gradient function's environment. The result is a list, since each item of a vector could
# get a task of its own and repeat the work.
plain_gradient <- function(...) {
  both <- .gradient(.objective, TRUE)
  list(value = both$value, gradient = as.vector(both$gradient))
}

utils::globalVariables(".objective")

# By `missing` itself and not by its name, which may be that of an argument.
is_given <- function(name, frame) !eval(as.call(list(missing, as.name(name))), frame)

# The arguments that the caller of a function gave, in the order of its formals.
given_arguments <- function(frame, formal_names) {
  one <- function(name) {
    if (name == "...") return(eval(quote(base::list(...)), frame))
    if (is_given(name, frame)) mget(name, frame)
  }
  do.call(c, lapply(formal_names, one))
}

no_gradient_on_host <- function(call) {
  simpleError(paste(
    "a gradient needs an OpenCL device, since base R cannot differentiate a function, but this call would run on the",
    "host.\nSee `cl_devices()` and `cl_doctor()`; PoCL makes any CPU a device. Without a gradient, optim() and",
    "nlminb() use finite differences."
  ), call)
}
