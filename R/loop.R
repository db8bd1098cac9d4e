#' Run a loop on a GPU
#'
#' `cl_loop()` goes around the loop that you already have, or at the end of its pipe, and gives what that would.
#'
#' | From | It takes |
#' |---|---|
#' | R | `for`; `sapply()`, `lapply()`, `vapply()`, `mapply()`, `Map()`, `apply()`, `replicate()`, `tapply()`, `by()` |
#' | parallel, future.apply, pbapply | Their forms of those. Settings for their workers have no effect |
#' | purrr, furrr | `map()`, `map2()`, `pmap()` and `imap()`, with `_dbl`, `_dfr` and the other endings |
#' | foreach | `%do%` and `%dopar%`, with `.combine`, `%:%` and `when()` |
#' | boot | `boot()` |
#'
#' Any other code in `expr` runs in R as usual, so `cl_loop(do.call(rbind, lapply(...)))` works.
#'
#' @section For loops:
#' Iterations run at the same time, so none may read what another writes. They may store at their own places, as in
#' `out[i] <-`, `m[i, ] <-`, `res[[i]] <-` and `d$x[i] <-`; append with `c()`, `rbind()` and their like; and add to sums
#' and counts. Anything else that passes from one iteration to the next is refused, and so is `break`.
#'
#' Afterwards the variables are as R would leave them. The body's temporaries are computed when they are first read, by
#' a [replay][cl_replay()] of the last iteration that set them. After an error or an interrupt no variable has changed.
#'
#' @param expr A loop, or code that holds some.
#' @inheritParams cl_sapply
#' @return The value of `expr`.
#' @seealso [cl_check()], [cl_replay()]
#' @examples
#' p <- numeric(1000)
#' cl_loop(for (i in seq_along(p)) {
#'   x <- rnorm(20, 0.5)
#'   p[i] <- t.test(x)$p.value
#' })
#' mean(p < 0.05)
#'
#' replicate(1000, max(rnorm(10))) |> mean() |> cl_loop()
#' @export
cl_loop <- function(expr, .device = NULL, .distribute = FALSE, .on_error = "stop", .fallback = FALSE) {
  how <- run_options(sys.call(), .device, .distribute, .on_error, .fallback)
  given <- loop_argument(substitute(expr), parent.frame(), "cl_loop")
  code <- redirect_loops(given$code, given$env, how)
  if (identical(code, given$code)) stop(no_loop_error(code, how$call))
  eval(code, given$env)
}

# The `code` and its `env`. magrittr passes only a dot, so the steps before ours are taken from its call.
loop_argument <- function(code, env, own_name) {
  if (!nzchar(deparse(code, nlines = 1))) stop(simpleError("`expr` is missing. Give the loop to run.", sys.call(-1)))
  for (frame in if (identical(code, quote(.))) rev(seq_len(sys.nframe()))) {
    pipe <- sys.call(frame)
    while (called_name(pipe) == "%>%") {
      if (own_name %in% all.names(if (is.call(pipe[[3]])) pipe[[3]][[1]] else pipe[[3]])) {
        return(list(code = pipe[[2]], env = do.call(parent.frame, list(), envir = sys.frame(frame))))
      }
      pipe <- pipe[[2]]
    }
  }
  list(code = code, env = env)
}

# "f" of `f(x)` or `package::f(x)`, and "" of anything else.
called_name <- function(code) {
  head <- if (is.call(code)) code[[1]]
  if (is.call(head) && identical(head[[1]], quote(`::`))) head <- head[[3]]
  if (is.symbol(head)) as.character(head) else ""
}

is_empty_argument <- function(call, k) identical(call[[k]], substitute())

no_loop_error <- function(code, call) {
  simpleError(paste0(
    quote_code(code), " holds no loop that runs on the device. Give a `for` loop, or a call of the apply family, ",
    "purrr's maps, `foreach()` or `boot()`; see `?cl_loop`. A pipe after `for (...) {...}` takes only the body."
  ), call)
}

# Gives each outermost loop another function to call, which runs it on the device. That one reads its own call, so it
# also serves as a step of a pipe.
redirect_loops <- function(code, env, how) {
  if (!is.call(code) || called_name(code) %in% c("function", "~", "quote", "cl_loop")) return(code)
  run <- loop_runner(code[[1]], env)
  has_body <- !is.null(run) && grepl("^for$|replicate$|^%", called_name(code))
  head <- code[[1]]
  for (k in if (!has_body) seq_along(code)[-1]) {
    if (!is_empty_argument(code, k) && is.call(code[[k]])) code[[k]] <- redirect_loops(code[[k]], env, how)
  }
  if (is.null(run)) return(code)
  code[[1]] <- function(...) {
    call <- sys.call()
    call[[1]] <- head
    run(call, parent.frame(), how)
  }
  code
}

# The function that takes a call with this head, if the name leads to the package that we know it from.
loop_runner <- function(head, env) {
  name <- called_name(as.call(list(head)))
  for (form in loop_forms()) {
    if (!grepl(form$names, name)) next
    fun <- if (is.call(head)) eval(head, env) else get0(name, env, mode = "function")
    package <- if (is.primitive(fun)) "base" else if (!is.null(fun)) environmentName(environment(fun))
    if (isTRUE(package %in% form$packages)) return(form$run)
  }
}

loop_forms <- function() {
  form <- function(names, packages, run) list(names = paste0("^(", names, ")$"), packages = packages, run = run)
  list(
    form("for", "base", run_for_loop),
    form("(future_|mc|pb|pbmc|par)?([slvmSL]?[aA]pply|Map|replicate)",
         c("base", "parallel", "future.apply", "pbapply", "pbmcapply"), run_apply_form),
    form("(future_|pb)?(tapply|by)", c("base", "future.apply", "pbapply"), run_by_group),
    form("(future_)?(map2?|[ip]map)(_(dbl|int|lgl|chr|vec|df[rc]?))?", c("purrr", "furrr"), run_purrr_form),
    form("%do(par|rng|future)?%", c("foreach", "doRNG", "doFuture"), run_foreach),
    form("boot", "boot", run_boot)
  )
}
