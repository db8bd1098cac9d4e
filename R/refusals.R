# The error for R that cannot be compiled, and cl_check(), which asks for it beforehand.

#' Ask whether a loop would compile
#'
#' `cl_check()` compiles the first loop of `expr` as [cl_loop()] would, but builds and runs nothing, and needs no
#' device. `expr` may also call [cl_sapply()] or its kin. Code that comes before the loop is run, and its assignments
#' are undone.
#'
#' A few refusals depend on values that only the run meets, and come then.
#'
#' @param expr What [cl_loop()] takes.
#' @return `TRUE`; or `FALSE`, with the attribute `reasons`, a string for each part that is refused.
#' @examples
#' cl_check(sapply(1:10, function(i) mean(rnorm(i))))
#'
#' x <- numeric(10)
#' cl_check(for (i in 2:10) x[i] <- x[i - 1] + rnorm(1))
#' @export
cl_check <- function(expr) {
  given <- loop_argument(substitute(expr), parent.frame(), "cl_check")
  call <- sys.call()
  code <- redirect_loops(given$code, given$env, run_options(call))
  undo <- save_variables(assigned_in(given$code), given$env)
  was_checking <- the$is_checking
  on.exit({
    the$is_checking <- was_checking
    undo()
  })
  the$is_checking <- TRUE
  refusals <- keeping_random_state(withRestarts(clstats_end_check = identity, {
    tryCatch(eval(code, given$env), clstats_unsupported = function(error) {
      invokeRestart("clstats_end_check", error$refusals)
    })
    stop(no_loop_error(given$code, call))
  }))
  if (length(refusals) == 0) TRUE else structure(FALSE, reasons = describe_refusals(refusals))
}

end_check <- function(task, call) {
  refusals <- .Call(C_check_task, task)$refusal
  if (is.null(refusals)) invokeRestart("clstats_end_check", list())
  stop(task_refusal(task, refusals, call))
}

task_refusal <- function(task, refusals, call) {
  refusals <- lapply(refusals, function(refusal) {
    refusal["code"] <- list(original_code(task, refusal$code))
    write <- if (!is.null(refusal$variable)) task$writes[[refusal$variable]]
    if (!is.null(write)) refusal$reason <- paste0(refusal$reason, " by ", quote_code(write))
    refusal
  })
  is_dependence <- lengths(fields_of(refusals, "variable")) > 0
  refusal_condition(refusals, call, if (all(is_dependence)) dependence_remedy else task$remedy)
}

usual_remedy <- "Rewrite that, compute it before the call, or run in base R with `.fallback = TRUE`."

dependence_remedy <- paste(
  "Iterations run at the same time, so each must set what it reads. Keep a recurrence inside one iteration, or run it",
  "in plain R."
)

refusal_condition <- function(refusals, call, remedy = NULL) {
  most_shown <- 5
  problems <- paste0(describe_refusals(refusals), ".\n")
  if (length(problems) > 1) {
    others <- length(problems) - most_shown
    problems <- c(
      paste(length(problems), "parts of the function:\n"), paste("*", utils::head(problems, most_shown)),
      if (others > 0) paste("* and", others, "more, which `cl_check()` lists.\n")
    )
  }
  if (is.null(remedy)) remedy <- usual_remedy
  message <- paste0("cannot compile ", paste(problems, collapse = ""), remedy)
  new_error("clstats_unsupported", message, call, code = refusals[[1]]$code, refusals = refusals)
}

describe_refusals <- function(refusals) {
  unique(vapply(refusals, function(refusal) {
    what <- if (is.null(refusal$code)) "the call" else quote_code(refusal$code)
    advice <- substitutes[sub("^`(.*::)?([^`]*)\\(\\)` is (not among|written in).*", "\\2", refusal$reason)]
    paste0(what, describe_place(refusal$place), ": ", refusal$reason, if (!is.na(advice)) paste0("; use ", advice))
  }, ""))
}

# What does the job of a function that the device lacks, or the usual part of it.
substitutes <- local({
  each <- function(advice, ...) stats::setNames(rep(advice, ...length()), c(...))
  c(
    each("ar() for an autoregression", "arima", "Arima", "ar.mle"),
    each("lm() with poly()", "loess", "lowess", "smooth.spline", "gam"),
    each("lme(), or lm() on whitened data", "gls"),
    each("lm() or glm(), with sandwich::vcovHC()", "geeglm", "lm_robust"),
    each("glm()", "lrm", "bayesglm"),
    each("coxph()", "cph"),
    each("optim() on the likelihood", "survreg", "polr", "fitdistr", "mle", "optimx", "constrOptim"),
    each("glmer()", "glmmTMB", "glmmPQL"),
    each("solve() on crossprod()", "lm.ridge"),
    each("prcomp()", "princomp"),
    each("a for loop of Runge-Kutta steps", "ode", "lsoda"),
    each("approx()", "spline", "splinefun"),
    each("a product with sin() and cos()", "fft"),
    each("stats::filter()", "convolve"),
    each("t.test() or wilcox.test(), with p.adjust()", "pairwise.t.test", "pairwise.wilcox.test"),
    each("anova() or AIC() of two fits", "Anova", "drop1", "step", "stepAIC"),
    each("rgamma() over its sum", "rdirichlet"),
    each("a list", "new.env")
  )
})
